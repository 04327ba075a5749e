//! With no metric named, `diff` judges each row by what its caller feels.

use futures_util::future::join_all;
use insta::assert_snapshot;
use serde_json::{Value, json};
use tokio::{spawn, sync::mpsc};
use tracing::{Instrument, info_span};
use tracing_timetree::{Profile, blocked};

use crate::{
    fail_over::regressions,
    runs::{self, Noise, after, before},
    service::{NEVER, Service, record, requests, wait},
    workspace::{Ending, Workspace, assert_has},
};

const GATE: &str = "diff old.json new.json --fail-over 10%";

/// The paths that fail at 10%, joined by `/`.
fn failing(old: &Profile, new: &Profile) -> Vec<String> {
    let paths = regressions(&Workspace::with_pair(old, new), "old.json new.json");
    let names = |path| serde_json::from_value::<Vec<String>>(path).unwrap();
    paths
        .into_iter()
        .map(|path| names(path).join("/"))
        .collect()
}

/// It must pass, though `--metric mean` shows that `row` lived longer, and it must say so.
#[track_caller]
fn assert_only_lives_longer(old: &Profile, new: &Profile, row: &str) {
    let workspace = Workspace::with_pair(old, new);
    let verdict = workspace.run(GATE).printed(0);
    assert!(verdict.starts_with("No row that matters"), "{verdict}");
    let (_, unjudged) = verdict.split_once("Not judged: ").expect(&verdict);
    assert_has(unjudged, &format!("  {row}: "));
    workspace.run(&format!("{GATE} --metric mean")).printed(1);
}

fn summary(old: &Profile, new: &Profile, flags: &str) -> Value {
    let words = format!("diff old.json new.json --format json {flags}");
    Workspace::with_pair(old, new).run(&words).json(0)["summary"].take()
}

#[test]
fn a_longer_wait_fails() {
    let workspace = Workspace::with_pair(&requests(100, 20), &requests(100, 50));
    assert_snapshot!(workspace.run(GATE).printed(1));
    assert_snapshot!(workspace.run(&format!("{GATE} --format md")).printed(1));
    workspace.run(&format!("{GATE} --metric time")).printed(0);

    let diff = workspace.run(&format!("{GATE} --format json")).json(1);
    assert_eq!(diff["metric"], "mixed");
    let rows = diff["rows"].as_array().unwrap().iter();
    let metrics = Value::from_iter(rows.map(|row| row["metric"].clone()));
    assert_eq!(metrics, json!(["mean", "mean", "mean", "time_per_request"]));
}

#[test]
fn a_longer_wait_fails_in_any_view_and_however_few_the_requests() {
    for count in [1, 3, 100] {
        let workspace = Workspace::with_pair(&requests(count, 20), &requests(count, 50));
        for flags in ["", "--view flat", "--focus query", "--focus load"] {
            let failing = regressions(&workspace, &format!("old.json new.json {flags}"));
            let is_query = |path: &Value| path.as_array().unwrap().last().unwrap() == "query";
            assert!(failing.iter().any(is_query), "{count} {flags}");
        }
    }
}

#[test]
fn a_request_that_waits_in_no_child_fails_too() {
    let serve = |count, queries, lock| {
        record(async |_| {
            for _ in 0..count {
                let request = async {
                    wait(lock).await;
                    for _ in 0..queries {
                        wait(1).instrument(info_span!("query")).await;
                    }
                };
                request.instrument(info_span!("request")).await;
            }
        })
    };
    for (count, queries) in [(1, 0), (1, 3), (4, 1), (50, 0), (50, 30)] {
        let (old, new) = (serve(count, queries, 20), serve(count, queries, 50));
        assert_eq!(failing(&old, &new), ["request"], "{count} {queries}");
    }
    assert_eq!(
        summary(&serve(50, 1, 20), &serve(50, 1, 50), ""),
        "request got slower: mean latency went from 21.00 ms to 51.00 ms (+142.9%), \
         as it waits longer in no child"
    );
}

#[test]
fn requests_below_a_loop_fail_and_the_loop_does_not() {
    let main = |query| {
        record(async |_| {
            let fetches = async {
                for _ in 0..20 {
                    wait(query).instrument(info_span!("fetch")).await;
                }
            };
            fetches.instrument(info_span!("main")).await;
        })
    };
    assert_eq!(failing(&main(20), &main(50)), ["main/fetch"]);
}

#[test]
fn requests_that_begin_to_hang_fail() {
    let serve = |hanging: usize| {
        record(async |service| {
            for _ in 0..hanging {
                service.spawn_request(NEVER);
            }
            service.requests(100, 20).await;
            wait(30_000).await;
        })
    };
    for hanging in [3, 200] {
        assert_eq!(failing(&serve(0), &serve(hanging))[0], "request");
    }
    let slow = failing(&requests(20, 20), &requests(20, 15_000));
    assert_eq!(slow[0], "request");
}

#[test]
fn slower_computing_within_a_request_fails_and_more_load_does_not() {
    let serve = |count, renders| {
        record(async |service| {
            for _ in 0..count {
                let request = async {
                    wait(100).await;
                    (0..renders).for_each(|_| info_span!("render").in_scope(|| service.compute(2)));
                };
                request.instrument(info_span!("request")).await;
            }
        })
    };
    assert_eq!(failing(&serve(20, 1), &serve(20, 2)), ["request/render"]);
    assert!(failing(&serve(20, 1), &serve(60, 1)).is_empty());
    let workspace = Workspace::with_pair(&serve(20, 1), &serve(60, 1));
    for flags in ["--view flat", "--focus render"] {
        workspace.run(&format!("{GATE} {flags}")).printed(0);
    }
}

#[test]
fn one_longer_query_in_place_of_many_passes() {
    let serve = |queries, each| {
        record(async |_| {
            for _ in 0..20 {
                let request = async {
                    for _ in 0..queries {
                        wait(each).instrument(info_span!("query")).await;
                    }
                };
                request.instrument(info_span!("request")).await;
            }
        })
    };
    let (many, one) = (serve(30, 1), serve(1, 5));
    assert!(failing(&many, &one).is_empty());
    assert_eq!(
        summary(&many, &one, ""),
        "No row that matters clearly got slower, and request got faster: \
         mean latency went from 30.00 ms to 5.000 ms (-83.3%)"
    );
    assert_eq!(failing(&one, &many), ["request"]);
}

#[test]
fn a_renamed_request_fails_only_if_it_is_slower() {
    let renamed = |count, millis| {
        record(async |_| {
            for _ in 0..count {
                wait(millis).instrument(info_span!("handle")).await;
            }
        })
    };
    assert!(failing(&requests(20, 20), &renamed(60, 22)).is_empty());
    assert_eq!(failing(&requests(20, 20), &renamed(20, 50)), ["handle"]);
}

/// Each of `count` connections serves `rounds` requests, and idles before each.
fn connections(count: usize, rounds: usize, idle: u64, query: u64) -> Profile {
    record(async |service| {
        let serve = async || {
            for _ in 0..rounds {
                wait(idle).await;
                service.request(query).await;
            }
        };
        join_all((0..count).map(|_| serve().instrument(info_span!("connection")))).await;
    })
}

#[test]
fn a_connection_that_lives_longer_passes() {
    for count in [1, 8] {
        let old = connections(count, 5, 100, 20);
        assert_only_lives_longer(&old, &connections(count, 5, 900, 20), "connection");
        assert_only_lives_longer(&old, &connections(count, 25, 100, 20), "connection");
        let slower = failing(&old, &connections(count, 5, 900, 50));
        assert_eq!(slower[0], "connection/request");
    }
    let once = |idle| connections(8, 1, idle, 20);
    assert_only_lives_longer(&once(15_000), &once(60_000), "connection");
}

#[test]
fn a_connection_without_children_that_lives_longer_passes() {
    let left_open = |millis| {
        record(async |_| {
            let heartbeats = async {
                loop {
                    wait(50).await;
                }
            };
            spawn(heartbeats.instrument(info_span!("connection")));
            wait(millis).await;
        })
    };
    assert_only_lives_longer(&left_open(200), &left_open(900), "connection");
    let beside_requests = |millis| {
        record(async |service| {
            let connection = spawn(wait(millis).instrument(info_span!("connection")));
            service.requests(20, 20).await;
            connection.await.unwrap();
        })
    };
    assert_only_lives_longer(&beside_requests(500), &beside_requests(900), "connection");
}

#[test]
fn a_span_around_a_connection_that_lives_longer_passes() {
    let main = |idle| {
        record(async |service| {
            let serve = async {
                for _ in 0..5 {
                    wait(idle).await;
                    service.request(20).await;
                }
            };
            let main = async { serve.instrument(info_span!("connection")).await };
            main.instrument(info_span!("main")).await;
        })
    };
    assert_only_lives_longer(&main(100), &main(900), "main");
}

/// A worker gets `jobs` jobs that take `job`, with `idle` before each.
fn worker(jobs: usize, idle: u64, job: u64, ends: bool) -> Profile {
    record(async |service| {
        let sender = service.spawn_worker(job);
        for _ in 0..jobs {
            wait(idle).await;
            sender.send(()).unwrap();
        }
        let _kept = (!ends).then_some(sender);
        wait(1).await;
    })
}

#[test]
fn a_worker_that_lives_longer_passes_and_slower_jobs_fail() {
    for ends in [false, true] {
        let old = worker(5, 50, 5, ends);
        assert_only_lives_longer(&old, &worker(5, 200, 5, ends), "worker");
        assert_only_lives_longer(&old, &worker(50, 50, 5, ends), "worker");
        let slower = failing(&old, &worker(5, 50, 8, ends));
        assert_eq!(slower, ["worker", "worker/job"]);
    }
}

#[test]
fn the_span_in_which_a_worker_idles_passes() {
    let worker = |idle, ends: bool| {
        record(async |_| {
            let (sender, mut jobs) = mpsc::unbounded_channel();
            let work = async move {
                while jobs.recv().instrument(info_span!("next")).await.is_some() {
                    wait(5).instrument(info_span!("job")).await;
                }
            };
            spawn(work.instrument(info_span!("worker")));
            for _ in 0..5 {
                wait(idle).await;
                sender.send(()).unwrap();
            }
            let _kept = (!ends).then_some(sender);
            wait(10).await;
        })
    };
    for ends in [false, true] {
        assert_only_lives_longer(&worker(50, ends), &worker(200, ends), "worker/next");
    }
}

#[test]
fn a_thread_that_is_blocked_for_longer_between_jobs_passes() {
    let worker = |idle| {
        runs::record(|run| {
            let _worker = info_span!("worker").entered();
            for _ in 0..5 {
                blocked(|| run.pass(idle));
                run.spend(info_span!("job"), 5.0);
            }
            blocked(|| run.pass(idle));
        })
    };
    assert_only_lives_longer(&worker(50.0), &worker(200.0), "worker");
}

#[test]
fn a_stream_among_requests_passes_and_hides_no_slower_request() {
    async fn serve(service: &Service, stream: u64, query: u64) {
        let events = async move {
            for _ in 0..10 {
                wait(stream / 10).instrument(info_span!("event")).await;
            }
        };
        let stream = spawn(events.instrument(info_span!(target: "cli::service", "request")));
        service.requests(100, query).await;
        stream.await.unwrap();
    }
    let run = |stream, query| record(async |service| serve(service, stream, query).await);
    assert_only_lives_longer(&run(20_000, 20), &run(90_000, 20), "request");
    let slower = failing(&run(90_000, 20), &run(20_000, 50));
    assert_eq!(slower, ["request", "request/load", "request/load/query"]);
}

#[test]
fn a_span_that_is_kept_between_uses_is_judged_by_its_time() {
    let game = |drawing| {
        runs::record(|run| {
            let _game = info_span!("game").entered();
            let physics = info_span!("physics");
            for _ in 0..5 {
                run.spend(physics.clone(), 5.0);
                run.spend(info_span!("draw"), drawing);
            }
        })
    };
    assert_eq!(failing(&game(5.0), &game(9.0)), ["game", "game/draw"]);
}

#[test]
fn the_first_sentence_says_what_got_slower_and_where() {
    let (old, new) = (requests(10, 20), requests(10, 50));
    let cases = [
        (
            summary(&old, &new, "--metric max"),
            "request got slower: Max went from 22.00 ms to 52.00 ms (+136.4%), \
             mostly in load/query (+30.00 ms)",
        ),
        (
            summary(&before(), &after(), ""),
            "compile got slower: Time went from 1.000 s to 1.075 s (+7.5%), \
             mostly in check (+120.0 ms)",
        ),
        (
            summary(&old, &requests(20, 20), "--metric calls"),
            "request grew: Calls went from 10 to 20 (+100.0%)",
        ),
        (
            summary(&old, &old, ""),
            "No row that matters clearly got slower",
        ),
    ];
    for (found, expected) in cases {
        assert_eq!(found, expected);
    }
}

#[test]
fn one_run_a_side_is_judged_by_the_spread_of_its_calls() {
    let serve = |queries: &[u64]| {
        record(async |service| {
            for &query in queries {
                service.request(query).await;
            }
        })
    };
    let usual = |query| vec![query; 30];
    let one_stall = serve(&[usual(20), vec![3_000]].concat());
    let verdict = Workspace::with_pair(&serve(&usual(20)), &one_stall).run(GATE);
    let verdict = verdict.printed(0);
    for part in ["~ within the spread", "In doubt: 3 rows"] {
        assert_has(&verdict, part);
    }
    let three_stalls = serve(&[usual(20), vec![3_000; 3]].concat());
    assert_eq!(failing(&serve(&usual(20)), &three_stalls).len(), 3);
    let cold = |query| serve(&[vec![3_000], usual(query)].concat());
    assert_eq!(failing(&cold(20), &cold(50)).len(), 3);
}

/// Three routes of 20 requests each, on a connection that idles for any time, beside a worker. All
/// of a run is slower or faster by 3%, each wait varies by 30%, and one in 100 takes ten times as long.
fn noisy_run(noise: &mut Noise, feed: f64) -> Profile {
    let machine = noise.factor();
    record(async |service| {
        let jobs = service.spawn_worker(1);
        let idle = 10 + noise.below(500);
        let serve = async {
            for number in 0..60 {
                let (route, usual) = match number % 3 {
                    0 => (info_span!("feed"), feed),
                    1 => (info_span!("user"), 20.0),
                    _ => (info_span!("search"), 40.0),
                };
                let tail = if noise.below(100) == 0 { 10.0 } else { 1.0 };
                let millis = usual * machine * tail * noise.factor().powi(10);
                wait(idle).await;
                jobs.send(()).unwrap();
                let query = async { wait(millis as u64).instrument(info_span!("query")).await };
                query.instrument(route).await;
            }
        };
        serve.instrument(info_span!("connection")).await;
    })
}

/// The rates are stated in `docs/command.md`.
#[test]
#[ignore = "a long trial, which .ci/run runs"]
fn trial_false_alarms_in_100_pairs_of_equal_noisy_runs() {
    let (workspace, mut noise) = (Workspace::new(), Noise::new(1));
    let mut save = |side: &str, runs, feed| {
        workspace.save_runs(side, (0..runs).map(|_| noisy_run(&mut noise, feed)));
    };
    let fails = |pair: String| u32::from(!regressions(&workspace, &pair).is_empty());
    let (mut of_ten_runs, mut of_one_run, mut caught) = (0, 0, 0);
    save("0", 10, 20.0);
    for (old, new) in (0..100).zip(1..) {
        save(&new.to_string(), 10, 20.0);
        save("slow", 1, 50.0);
        of_ten_runs += fails(format!("{old} {new}"));
        of_one_run += fails(format!("{old}/0.json {old}/1.json"));
        caught += fails(format!("{old}/0.json slow"));
    }
    assert_eq!((of_ten_runs, of_one_run, caught), (3, 5, 100));
}
