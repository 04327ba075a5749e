//! Serves a random service's requests, one after the other.

use std::{
    cell::{Cell, RefCell},
    f64::consts::TAU,
    time::Duration,
};

use fastrand::Rng;
use tracing::{Instrument, Span, error, info_span};
use tracing_timetree::Profile;

use super::{
    clock::Timers,
    service::{Service, Shape, Step, Trouble, route_name},
};

pub fn profile_of(service: &Service, seed: u64) -> Profile {
    crate::common::profile_of("field=name", |stage| {
        let server = Server {
            service,
            timers: Timers::new(stage.clock.clone()),
            rng: RefCell::new(Rng::with_seed(!seed)),
            calls: Cell::new(0),
        };
        for overall in 0..service.requests {
            let route = server.rng.borrow_mut().usize(..service.routes.len());
            server.serve(Request { route, overall });
            stage.pass(5);
        }
    })
}

#[derive(Clone, Copy)]
struct Request {
    route: usize,
    overall: usize,
}

struct Server<'a> {
    service: &'a Service,
    timers: Timers,
    rng: RefCell<Rng>,
    /// Of the step that stalls.
    calls: Cell<usize>,
}

fn step_span(name: &str) -> Span {
    info_span!("step", name)
}

impl Server<'_> {
    fn chance(&self, share: f64) -> bool {
        self.rng.borrow_mut().f64() < share
    }

    /// Log-normal.
    fn around(&self, median: f64, noise: f64) -> f64 {
        let rng = &mut self.rng.borrow_mut();
        let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos();
        median * (noise * normal).exp()
    }

    async fn wait_in(&self, name: &str, takes: f64) {
        self.timers.wait(takes).instrument(step_span(name)).await;
    }

    fn serve(&self, request: Request) {
        let patience = self
            .service
            .troubles
            .iter()
            .find_map(|trouble| match *trouble {
                Trouble::HangUps {
                    route,
                    share,
                    after,
                } if route == request.route && self.chance(share) => Some(after),
                _ => None,
            });
        let span = info_span!("request", name = route_name(request.route));
        self.timers
            .run(self.handle(request).instrument(span), patience);
    }

    async fn handle(&self, request: Request) {
        let route = &self.service.routes[request.route];
        self.timers
            .clock
            .advance(Duration::from_secs_f64(self.around(50e-6, 0.3)));
        if self.chance(route.probes) {
            return;
        }
        for trouble in &self.service.troubles {
            match *trouble {
                Trouble::ColdStart { requests, takes } if request.overall < requests => {
                    self.wait_in("connect", self.around(takes, 0.2)).await;
                }
                Trouble::Failures { route, share }
                    if route == request.route && self.chance(share) =>
                {
                    self.timers.wait(self.around(1.5, 0.2)).await;
                    return error!("refused");
                }
                _ => {}
            }
        }
        for step in route
            .steps
            .iter()
            .filter(|step| self.chance(step.frequency))
        {
            self.take(step, request).await;
        }
        self.do_extra_work(request).await;
        if self.chance(self.service.stray_failures) {
            error!("a stray failure");
        }
    }

    async fn take(&self, step: &Step, request: Request) {
        let (mut takes, mut locked) =
            (self.around(step.median, step.noise), self.around(0.05, 0.5));
        for trouble in &self.service.troubles {
            match trouble {
                &Trouble::SlowStep {
                    step: name,
                    share,
                    takes: more,
                } if name == step.name && self.chance(share) => {
                    takes += self.around(more, 0.3);
                }
                &Trouble::Lock {
                    step: name,
                    share,
                    takes: more,
                } if name == step.name && self.chance(share) => {
                    locked += self.around(more, 0.3);
                }
                Trouble::Stalls {
                    route,
                    step: name,
                    at,
                    takes: more,
                } if (*route, *name) == (request.route, step.name)
                    && at.contains(&self.calls.replace(self.calls.get() + 1)) =>
                {
                    takes += more;
                }
                _ => {}
            }
        }
        match step.shape {
            Shape::Leaf => self.wait_in(step.name, takes).await,
            Shape::Wrapper => {
                let wrapper = async {
                    self.timers.wait(locked).await;
                    self.wait_in("query", takes).await;
                };
                wrapper.instrument(step_span(step.name)).await;
            }
            Shape::Joined => {
                let beside = self.wait_in("prefetch", self.around(step.median / 2.0, step.noise));
                tokio::join!(self.wait_in(step.name, takes), beside);
            }
        }
    }

    async fn do_extra_work(&self, request: Request) {
        for trouble in &self.service.troubles {
            match *trouble {
                Trouble::CacheMiss {
                    route,
                    share,
                    takes,
                    queries,
                } if route == request.route && self.chance(share) => {
                    let rebuild = async {
                        for query in 0..queries {
                            let takes = self.around(takes / f64::from(queries), 0.3);
                            self.wait_in(["scan", "rank", "store"][query as usize], takes)
                                .await;
                        }
                        if queries == 0 {
                            self.timers.wait(self.around(takes, 0.3)).await;
                        }
                    };
                    rebuild.instrument(step_span("rebuild")).await;
                }
                Trouble::Loop {
                    route,
                    calls,
                    takes,
                } if route == request.route => {
                    for _ in 0..calls {
                        self.wait_in("load_item", self.around(takes, 0.3)).await;
                    }
                }
                _ => {}
            }
        }
    }
}
