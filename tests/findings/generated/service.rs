//! What a random service consists of. Times are milliseconds.

use std::ops::Range;

use fastrand::Rng;

const STEPS: [&str; 10] = [
    "auth", "users", "orders", "search", "prices", "stock", "geo", "mail", "rates", "blobs",
];

pub struct Service {
    pub routes: Vec<Route>,
    pub requests: usize,
    /// The share of all requests that fail for no planted reason.
    pub stray_failures: f64,
    pub troubles: Vec<Trouble>,
}

pub struct Route {
    pub steps: Vec<Step>,
    /// The share of its requests that return at once, as health probes do.
    pub probes: f64,
}

pub struct Step {
    pub name: &'static str,
    pub median: f64,
    /// The standard deviation of the logarithm of its latency.
    pub noise: f64,
    /// The share of the requests that take it.
    pub frequency: f64,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Leaf,
    /// It waits in a child with a name that other steps use too.
    Wrapper,
    /// It is joined with a call of about half its length.
    Joined,
}

/// A `share` is one of the requests that it can strike.
#[derive(Debug)]
pub enum Trouble {
    CacheMiss {
        route: usize,
        share: f64,
        takes: f64,
        queries: u32,
    },
    /// On every route that has the step.
    SlowStep {
        step: &'static str,
        share: f64,
        takes: f64,
    },
    /// The step waits in none of its children.
    Lock {
        step: &'static str,
        share: f64,
        takes: f64,
    },
    /// These calls of the step on that route, counted from 0.
    Stalls {
        route: usize,
        step: &'static str,
        at: Vec<usize>,
        takes: f64,
    },
    Failures {
        route: usize,
        share: f64,
    },
    HangUps {
        route: usize,
        share: f64,
        after: f64,
    },
    ColdStart {
        requests: usize,
        takes: f64,
    },
    Loop {
        route: usize,
        calls: u32,
        takes: f64,
    },
}

pub fn route_name(route: usize) -> String {
    format!(
        "GET /{}",
        ["feed", "cart/{id}", "users/{id}/orders", "search"][route]
    )
}

fn within(rng: &mut Rng, range: Range<f64>) -> f64 {
    range.start * (range.end / range.start).powf(rng.f64())
}

impl Service {
    /// Every fourth is healthy, and the others have one to three troubles.
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let routes: Vec<_> = (0..rng.usize(1..=4)).map(|_| Route::random(rng)).collect();
        let mut service = Self {
            requests: routes.len() * rng.usize(200..300),
            routes,
            stray_failures: rng.f64() * 0.004,
            troubles: Vec::new(),
        };
        let mut kinds: Vec<u8> = (0..8).collect();
        rng.shuffle(&mut kinds);
        let mut used = Vec::new();
        for kind in kinds {
            if (service.troubles.len() as u64) < seed % 4 {
                let trouble = service.trouble(kind, &mut used, rng);
                service.troubles.extend(trouble);
            }
        }
        service
    }

    /// No step gets two troubles, since one finding would then be right for both.
    fn trouble(&self, kind: u8, used: &mut Vec<&'static str>, rng: &mut Rng) -> Option<Trouble> {
        let route = rng.usize(..self.routes.len());
        let latency = self.routes[route].latency();
        let mut step = |shape: Option<Shape>| {
            let fits =
                |step: &&Step| shape.map_or(step.shape != Shape::Wrapper, |it| it == step.shape);
            let mut steps = self.routes[route].steps.iter().filter(fits);
            let name = steps
                .find(|step| step.frequency == 1.0 && !used.contains(&step.name))?
                .name;
            used.push(name);
            Some(name)
        };
        let (share, takes) = (within(rng, 0.03..0.15), latency * within(rng, 4.0..20.0));
        Some(match kind {
            0 => Trouble::CacheMiss {
                route,
                share,
                takes,
                queries: rng.u32(..4),
            },
            1 => Trouble::SlowStep {
                step: step(None)?,
                share,
                takes,
            },
            2 => Trouble::Lock {
                step: step(Some(Shape::Wrapper))?,
                share,
                takes,
            },
            3 => Trouble::Stalls {
                route,
                step: step(None)?,
                at: (0..rng.usize(1..=3)).map(|_| rng.usize(10..40)).collect(),
                takes: (latency * within(rng, 20.0..100.0)).clamp(200.0, 8_000.0),
            },
            4 => Trouble::Failures {
                route,
                share: within(rng, 0.05..0.7),
            },
            5 => Trouble::HangUps {
                route,
                share: within(rng, 0.06..0.3),
                after: latency / 2.0,
            },
            6 => Trouble::ColdStart {
                requests: rng.usize(1..=10),
                takes: within(rng, 1_000.0..4_000.0),
            },
            _ => {
                let calls = rng.u32(12..30);
                Trouble::Loop {
                    route,
                    calls,
                    takes: latency * within(rng, 1.0..4.0) / f64::from(calls),
                }
            }
        })
    }
}

impl Route {
    fn random(rng: &mut Rng) -> Self {
        let mut names = STEPS;
        rng.shuffle(&mut names);
        let count = rng.usize(2..=4);
        let steps = names[..count]
            .iter()
            .enumerate()
            .map(|(position, &name)| Step {
                name,
                median: within(rng, 2.0..20.0),
                noise: within(rng, 0.1..0.6),
                frequency: if position > 0 && rng.u8(..5) == 0 {
                    within(rng, 0.35..0.9)
                } else {
                    1.0
                },
                // A step has one shape on all routes.
                shape: [Shape::Leaf, Shape::Wrapper, Shape::Joined, Shape::Leaf]
                    [STEPS.iter().position(|&it| it == name).unwrap() % 4],
            });
        Self {
            steps: steps.collect(),
            probes: if rng.u8(..8) == 0 {
                within(rng, 0.2..0.6)
            } else {
                0.0
            },
        }
    }

    fn latency(&self) -> f64 {
        self.steps.iter().map(|step| step.median).sum()
    }
}
