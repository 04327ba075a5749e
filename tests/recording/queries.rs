//! Rows from events like sqlx's, on paused tokio. `tests/services` has sqlx itself.

use tracing::{Instrument, Level, Span, info_span};
use tracing_subscriber::{filter::LevelFilter, prelude::*};

use crate::{common::*, figures, paused::*, split};

pub fn report(statement: &str, milliseconds: f64) {
    if tracing::enabled!(target: "sqlx::query", Level::DEBUG) {
        let elapsed_secs = milliseconds / 1e3;
        tracing::debug!(target: "sqlx::query", summary = "…", db.statement = statement, elapsed_secs);
    }
}

pub async fn query(table: &str, length: u64) {
    wait(length).await;
    report(&format!("SELECT * FROM {table}"), length as f64);
}

#[test]
fn a_query_is_a_child_with_its_share_and_its_place() {
    on_paused_tokio("", |tokio| {
        let request = async {
            wait(5).await;
            query("users", 10).await;
            query("posts", 30).await;
            query("users", 20).await;
        };
        tokio.run(request.instrument(info_span!("request")));
        let profile = tokio.snapshot();
        let users = ["request", "SELECT users"];
        assert_eq!(Ends::of(&profile, &users), finished(30, 30));
        assert_eq!(row(&profile, &users).latency().max(), ms(20));
        assert_eq!(split(&profile, &["request"]), [0, 5, 5]);
        let request = row(&profile, &["request"]).slowest().next().unwrap();
        let steps = request.children().map(|it| (it.start(), it.critical()));
        let expected = [(5, 10), (15, 30), (45, 20)].map(|(a, b)| (ms(a), ms(b)));
        assert_eq!(steps.collect::<Vec<_>>(), expected);
    });
}

#[test]
fn of_queries_and_spans_side_by_side_the_last_to_end_has_the_share() {
    on_paused_tokio("", |tokio| {
        let request = async {
            tokio::join!(query("a", 60), query("b", 100));
            tokio::join!(step("", 60), query("c", 100));
        };
        tokio.run(request.instrument(info_span!("request")));
        let profile = tokio.snapshot();
        let shares = ["SELECT a", "SELECT b", "step", "SELECT c"]
            .map(|name| Ends::of(&profile, &["request", name]).share);
        assert_eq!(shares, [0, 100, 0, 100]);
    });
}

#[test]
fn the_first_query_of_a_row_takes_no_share_that_is_given_already() {
    on_paused_tokio("", |tokio| {
        let request = async { tokio::join!(step("", 60), query("a", 100)) };
        tokio.run(request.instrument(info_span!("request")));
        let profile = tokio.snapshot();
        let shares = ["step", "SELECT a"].map(|name| Ends::of(&profile, &["request", name]).share);
        assert_eq!(shares, [60, 40]);
    });
}

#[test]
fn a_query_that_blocks_takes_its_time_out_of_its_parents_self() {
    on_both("", |stage| {
        info_span!("job").in_scope(|| {
            stage.at(30);
            report("DELETE FROM t", 20.0);
        });
        let profile = stage.snapshot();
        assert_eq!(figures(&profile, &["job"]), (1, 30, 10));
        assert_eq!(figures(&profile, &["job", "DELETE t"]), (1, 20, 20));
    });
}

#[test]
fn a_length_that_makes_no_sense_is_cut_to_its_parent() {
    on_both("", |stage| {
        stage.at(100);
        for (length, latency) in [(1e9, 7), (f64::INFINITY, 7), (-1.0, 0), (f64::NAN, 0)] {
            let earlier = stage.snapshot();
            info_span!("job").in_scope(|| {
                stage.pass(7);
                report("VACUUM", length);
            });
            let profile = stage.snapshot().since(&earlier);
            let ends = Ends::of(&profile, &["job", "VACUUM"]);
            assert_eq!(ends, finished(latency, latency), "{length}");
        }
    });
}

#[test]
fn a_span_that_stands_for_the_query_gets_no_child() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let span = info_span!("sqlx.fetch_all", db.system.name = "postgresql");
            query("a", 5).instrument(span).await;
            let span = info_span!(target: "sea_orm::driver::sqlx_postgres", "query_one");
            query("a", 5).instrument(span).await;
        });
        assert_eq!(paths(&tokio.snapshot()), ["sqlx.fetch_all", "query_one"]);
    });
}

// request:  |                    |
// worker:    |---- query ------------|      It tells of the query after its caller has gone on.
//           0 1                  20  21
#[test]
fn the_entries_of_sqlites_worker_count_only_as_the_query() {
    on_both("", |stage| {
        let request = info_span!("request");
        stage.spend(&request, 0);
        stage.on_thread("sqlx-sqlite-worker-0", || {
            stage.at(1);
            let _inside = request.enter();
            stage.at(20);
            stage.on_thread("executor", || stage.spend(&request, 0));
            stage.at(21);
            report("SELECT 1 FROM t", 20.0);
            assert_eq!(Span::current().id(), request.id());
        });
        drop(request);
        let profile = stage.snapshot();
        assert_eq!(figures(&profile, &["request"]), (1, 0, 0));
        assert_eq!(Ends::of(&profile, &["request"]), finished(20, 0));
        let query = Ends::of(&profile, &["request", "SELECT t"]);
        assert_eq!(query, finished(20, 19));
    });
}

#[test]
fn names_without_end_share_a_row_past_the_limit() {
    on_both("", |stage| {
        (0..1_005).for_each(|id| report(&format!("SELECT 1 FROM t{id}"), 0.0));
        let profile = stage.snapshot();
        assert_eq!(profile.rows().len(), 1_001);
        assert_eq!(row(&profile, &["(other queries)"]).calls(), 5);
    });
}

#[test]
fn a_pause_and_conventions_off_leave_queries_out() {
    on_both("conventions=off", |stage| {
        report("COMMIT", 0.0);
        assert!(stage.snapshot().is_empty());
    });
    on_both("", |stage| {
        stage.handle.pause();
        report("COMMIT", 0.0);
        assert!(stage.snapshot().is_empty());
    });
}

#[test]
fn slow_queries_alone_make_no_row_where_a_filter_hides_the_others() {
    let slow = || {
        tracing::warn!(target: "sqlx::query", summary = "VACUUM", elapsed_secs = 1.0, slow_threshold = 1);
    };
    let stage = Stage::new(Front::Layer, "");
    stage.run(slow);
    assert_eq!(paths(&stage.snapshot()), ["VACUUM"]);

    let layer = tracing_timetree::builder()
        .with_writer(std::io::sink)
        .layer();
    let handle = layer.handle();
    let subscriber = tracing_subscriber::registry().with(LevelFilter::INFO);
    tracing::subscriber::with_default(subscriber.with(layer), slow);
    assert!(handle.snapshot().is_empty());
}
