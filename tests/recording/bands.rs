//! Latency bands, against an oracle that keeps every call.

use std::{collections::BTreeMap, ops::Range, sync::Arc, time::Duration};

use fastrand::Rng;
use tokio::sync::Mutex;
use tracing::{Instrument, Span, info_span};
use tracing_timetree::{Profile, Wait};

use crate::{
    causes::spawn,
    common::{Front, Stage, ms, on_both, path_of, profile_of, row},
    paused::{on_paused_tokio, wait},
    poll_at,
};

const ROUTES: &str = "field=n";

/// Calls, critical time, own latency and own waiting by path, in milliseconds.
type Parts = BTreeMap<String, [u64; 4]>;

#[derive(Debug, Default, PartialEq)]
struct Sums {
    calls: u64,
    errors: u64,
    latency: u64,
    parts: Parts,
}

/// By request and by the start of the band.
type Bands = BTreeMap<(String, Duration), Sums>;

struct Request {
    name: String,
    latency: u64,
    failed: bool,
    parts: Parts,
}

fn oracle(requests: &[Request]) -> Bands {
    let mut bands = Bands::new();
    for request in requests {
        let power = 10u64.pow(request.latency.ilog10());
        let start = [5, 2, 1]
            .into_iter()
            .find(|first| first * power <= request.latency);
        let key = (request.name.clone(), ms(start.unwrap() * power));
        let band = bands.entry(key).or_default();
        band.calls += 1;
        band.errors += u64::from(request.failed);
        band.latency += request.latency;
        for (path, figures) in &request.parts {
            add(&mut band.parts, path, *figures);
        }
    }
    bands
}

fn add(parts: &mut Parts, path: &str, figures: [u64; 4]) {
    let sums = parts.entry(path.to_owned()).or_default();
    for (sum, figure) in sums.iter_mut().zip(figures) {
        *sum += figure;
    }
}

fn recorded(profile: &Profile) -> Bands {
    let mut bands = Bands::new();
    for request in profile.rows() {
        for band in request.bands() {
            let parts = band.parts().map(|part| {
                let times = [part.critical(), part.own_latency(), part.own_waiting()];
                let [critical, own, waiting] = times.map(crate::millis);
                (path_of(part.row()), [part.calls(), critical, own, waiting])
            });
            let sums = Sums {
                calls: band.calls(),
                errors: band.errors(),
                latency: crate::millis(band.latency()),
                parts: parts.collect(),
            };
            bands.insert((path_of(request), band.range().start), sums);
        }
    }
    bands
}

/// Plays random futures, and notes what each did.
struct Player<'a> {
    stage: &'a Stage,
    rng: Rng,
    parts: Parts,
}

impl Player<'_> {
    fn now(&self) -> u64 {
        self.stage.clock.now().as_millis() as u64
    }

    fn requests(&mut self, count: usize) -> Vec<Request> {
        (0..count).map(|_| self.request()).collect()
    }

    fn request(&mut self) -> Request {
        let (n, failed) = (self.rng.u8(..12), self.rng.u8(..10) == 0);
        let name = format!("request{{n={n}}}");
        let span = info_span!("request", n);
        let latency = self.call(&[&span], &name);
        if failed {
            span.in_scope(|| tracing::error!("no"));
        }
        Request {
            name,
            latency,
            failed,
            parts: std::mem::take(&mut self.parts),
        }
    }

    /// Runs the last of `spans`, and returns its latency.
    fn call(&mut self, spans: &[&Span], path: &str) -> u64 {
        let (start, work) = (self.now(), self.rng.u64(..3));
        let entered: Vec<_> = spans.iter().map(|span| span.enter()).collect();
        self.stage.pass(work);
        entered.into_iter().rev().for_each(drop);
        let longest = if self.rng.u8(..20) == 0 { 3_000 } else { 9 };
        let wait = self.rng.u64(1..longest);
        poll_at(self.stage, self.now() + wait, spans);
        let children = match spans.len() {
            // More than are listed one by one.
            1 if self.rng.u8(..40) == 0 => 150,
            1..4 => self.rng.usize(..4),
            _ => 0,
        };
        for _ in 0..children {
            self.child(spans, path);
        }
        let latency = self.now() - start;
        add(&mut self.parts, path, [1, latency, work + wait, wait]);
        latency
    }

    fn child(&mut self, spans: &[&Span], path: &str) {
        let (parent, n) = (spans[spans.len() - 1], self.rng.u8(..3));
        let child = info_span!(parent: parent, "step", n);
        let within = [spans, &[&child]].concat();
        poll_at(self.stage, self.now(), &within);
        // It is joined with the step, and ends first, so nothing in it is waited for.
        if self.rng.u8(..4) == 0 {
            let beside = info_span!(parent: parent, "beside");
            let inner = info_span!(parent: &beside, "inner");
            let all = [spans, &[&beside, &inner]].concat();
            poll_at(self.stage, self.now(), &all);
            poll_at(self.stage, self.now() + 1, &all);
            add(&mut self.parts, &format!("{path}/beside"), [1, 0, 0, 0]);
            add(
                &mut self.parts,
                &format!("{path}/beside/inner"),
                [1, 0, 0, 0],
            );
            add(
                &mut self.parts,
                &format!("{path}/step{{n={n}}}"),
                [0, 1, 1, 1],
            );
        }
        self.call(&within, &format!("{path}/step{{n={n}}}"));
    }
}

fn play(stage: &Stage, seed: u64, count: usize) -> Vec<Request> {
    let (rng, parts) = (Rng::with_seed(seed), Parts::new());
    Player { stage, rng, parts }.requests(count)
}

#[test]
fn they_hold_what_the_calls_did() {
    on_both(ROUTES, |stage| {
        let mut requests = play(stage, 1, 200);
        requests.extend(stage.on_thread("worker", || play(stage, 2, 200)));
        let profile = stage.snapshot();
        assert_eq!(recorded(&profile), oracle(&requests));
        assert!(
            requests
                .iter()
                .any(|it| it.parts.values().map(|it| it[0]).sum::<u64>() > 256)
        );
    });
}

#[test]
fn they_subtract_and_add_up() {
    let stage = Stage::new(Front::Subscriber, ROUTES);
    let mut requests = stage.run(|| play(&stage, 3, 150));
    let earlier = stage.snapshot();
    let later_requests = stage.run(|| play(&stage, 4, 150));
    let interval = stage.snapshot().since(&earlier);
    assert_eq!(recorded(&interval), oracle(&later_requests));

    requests.extend(later_requests);
    let other = profile_of(ROUTES, |stage| requests.extend(play(stage, 5, 50)));
    let merged = Profile::merge_all([&other, &interval, &earlier]).unwrap();
    assert_eq!(recorded(&merged), oracle(&requests));
}

#[cfg(feature = "json")]
fn saved_and_read(profile: &Profile) -> Profile {
    let mut file = Vec::new();
    profile
        .write(tracing_timetree::Format::Json, &mut file)
        .unwrap();
    Profile::read(&file[..]).unwrap()
}

#[cfg(feature = "json")]
#[test]
fn they_are_saved() {
    let mut requests = Vec::new();
    let profile = profile_of(ROUTES, |stage| requests = play(stage, 6, 100));
    assert_eq!(recorded(&saved_and_read(&profile)), oracle(&requests));
}

#[test]
fn a_reset_empties_them() {
    on_both(ROUTES, |stage| {
        play(stage, 7, 100);
        stage.handle.reset();
        let requests = play(stage, 8, 20);
        assert_eq!(recorded(&stage.snapshot()), oracle(&requests));
    });
}

fn ranges(profile: &Profile, path: &[&str]) -> Vec<(Range<Duration>, u64)> {
    let bands = row(profile, path).bands();
    bands.map(|band| (band.range(), band.calls())).collect()
}

#[test]
fn a_call_without_children_counts_once_its_row_has_bands() {
    on_both("", |stage| {
        info_span!("request").in_scope(|| stage.spend(&info_span!("query"), 30));
        for _ in 0..2 {
            (0..50).for_each(|_| stage.spend(&info_span!("request"), 1));
            stage.snapshot();
        }
        let expected = [(ms(1)..ms(2), 100), (ms(20)..ms(50), 1)];
        assert_eq!(ranges(&stage.snapshot(), &["request"]), expected);
    });
}

#[test]
fn only_requests_have_them() {
    let program = |stage: &Stage| {
        stage.spend(&info_span!("leaf"), 1);
        let main = info_span!("main");
        let nested = |span: Span| span.in_scope(|| stage.spend(&info_span!("query"), 1));
        main.in_scope(|| nested(info_span!("phase")));
        nested(info_span!(parent: &main, "task"));
    };
    let banded = |settings| {
        let profile = profile_of(settings, program);
        let rows = profile.rows().filter(|row| row.bands().next().is_some());
        rows.map(path_of).collect::<Vec<_>>()
    };
    assert_eq!(banded(""), ["main", "main/task"]);
    assert_eq!(banded("explain=off"), [""; 0]);
    assert_eq!(banded("slowest=0"), [""; 0]);
}

// request  |==========|     0..100
// task       |=========|    spawned at 20, and answers at 100, just before its end at 104
// query      |====|         20..62
#[test]
fn beneath_a_call_that_was_awaited_in_part_all_counts_in_proportion() {
    let profile = profile_of("", |stage| {
        let request = info_span!("request");
        poll_at(stage, 0, &[&request]);
        let task = info_span!(parent: &request, "task");
        let query = info_span!(parent: &task, "query");
        poll_at(stage, 20, &[&task, &query]);
        poll_at(stage, 62, &[&task, &query]);
        drop(query);
        poll_at(stage, 100, &[&request]);
        poll_at(stage, 104, &[&task]);
    });
    let parts = &recorded(&profile)[&("request".to_owned(), ms(100))].parts;
    assert_eq!(parts["request"], [1, 100, 20, 20]);
    assert_eq!(parts["request/task"], [1, 80, 40, 40]);
    assert_eq!(parts["request/task/query"], [1, 40, 40, 40]);
}

#[test]
fn folding_moves_an_inner_call_to_the_outer_row() {
    fn descend(stage: &Stage, depth: u32) {
        let _visit = info_span!("visit").entered();
        stage.pass(10);
        if depth > 0 {
            descend(stage, depth - 1);
        }
    }
    let profile = profile_of("", |stage| {
        info_span!("request").in_scope(|| descend(stage, 2))
    });
    let parts = &recorded(&profile.folded())[&("request".to_owned(), ms(20))].parts;
    assert_eq!((parts.len(), parts["request/visit"]), (2, [3, 30, 30, 0]));
}

// export     |======= holds =======|            0..100
// checkout      |--- waits in take --|=====|    10..100, and 4 in its own code; then once more, alone
#[test]
fn they_hold_the_causes_of_waits() {
    on_paused_tokio("", |tokio| {
        let lock = Arc::new(Mutex::new(()));
        let round = || async {
            let held = Arc::clone(&lock).lock_owned().await;
            spawn(info_span!("export"), async {
                wait(100).await;
                drop(held);
            });
            wait(10).await;
            for _ in 0..2 {
                let lock = Arc::clone(&lock);
                let checkout = spawn(info_span!("checkout"), async move {
                    let _held = lock.lock().instrument(info_span!("take")).await;
                    wait(4).await;
                });
                checkout.await.unwrap();
            }
        };
        let waits = |profile: &Profile| {
            let describe = |it: Wait| {
                let by = it.by().map_or("none", |row| row.name());
                format!("{:?} by {by} {:?}", it.cause(), it.time())
            };
            let bands = row(profile, &["checkout"]).bands();
            Vec::from_iter(bands.map(|band| Vec::from_iter(band.waits().map(describe))))
        };
        tokio.run(round());
        let first = tokio.snapshot();
        let once = [
            vec!["External by none 4ms"],
            vec!["Woken by export 90ms", "External by none 4ms"],
        ];
        assert_eq!(waits(&first), once);
        tokio.run(round());
        assert_eq!(waits(&tokio.snapshot().since(&first)), once);
        assert_eq!(
            waits(&first.merge(&first).unwrap())[1][0],
            "Woken by export 180ms"
        );
        #[cfg(feature = "json")]
        assert_eq!(waits(&saved_and_read(&first)), once);

        let view = first.display(&"view=tail,focus=checkout".parse().unwrap());
        assert!(
            view.to_string()
                .contains("(woken by export) |          | 90.00 ms |"),
            "{view}"
        );
    });
}
