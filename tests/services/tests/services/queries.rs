//! Real sqlx on SQLite. Its worker threads need a global subscriber, so each test runs in a process.

use std::{env, io, process::Command, thread, time::Duration};

use axum::{Router, body::Body, extract::Request, routing::get};
use axum_tracing_opentelemetry::middleware::OtelAxumLayer;
use futures_util::{TryStreamExt, future::join_all};
use sqlx::{SqlitePool, sqlite::SqlitePoolOptions};
use tokio::time::sleep;
use tower::ServiceExt;
use tracing::{Instrument, dispatcher, info_span};
use tracing_timetree::{Cause, Profile, timed};

use crate::{assert_has_no_secret, block_on, counts, layer_beside_logger, path_of};

const FRONT: &str = "TIMETREE_TEST_FRONT";
const SLOW: &str = "
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
    SELECT count(*) FROM n
";

/// Runs the calling test again on each front end. There, it gives `check` the profile of `service`.
fn on_both(pool: SqlitePoolOptions, service: impl AsyncFnOnce(&SqlitePool), check: fn(&Profile)) {
    let handle = match env::var(FRONT).as_deref() {
        Ok("layer") => {
            let (dispatch, handle) = layer_beside_logger(io::stderr);
            dispatcher::set_global_default(dispatch).unwrap();
            handle
        }
        Ok(_) => tracing_timetree::builder().with_writer(io::sink).init(),
        Err(_) => return ["layer", "subscriber"].into_iter().for_each(run_again),
    };
    block_on(async {
        let pool = pool.connect("sqlite::memory:").await.unwrap();
        let schema = r#"CREATE TABLE users (name); CREATE TABLE "order items" (name)"#;
        sqlx::raw_sql(schema).execute(&pool).await.unwrap();
        // A worker tells of a query after its answer, and before it takes the next command.
        pool.acquire().await.unwrap().lock_handle().await.unwrap();
        handle.reset();
        service(&pool).await;
        pool.close().await;
    });
    println!("{}", handle.snapshot());
    check(&handle.snapshot());
}

fn run_again(front: &str) {
    let mut test = Command::new(env::current_exe().unwrap());
    test.args(["--exact", thread::current().name().unwrap()]);
    let output = test.env(FRONT, front).output().unwrap();
    let (stdout, log) = (
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr),
    );
    assert!(stdout.contains("ok. 1 passed"), "on the {front}:\n{stdout}");
    // sqlx warns of slow things by itself.
    assert!(log.lines().all(|line| line.contains("WARN")), "{log}");
}

async fn run(statement: &'static str, pool: &SqlitePool) {
    sqlx::query(statement).fetch_all(pool).await.unwrap();
}

#[test]
fn each_kind_of_statement_has_its_row_and_no_literal_is_kept() {
    let service = async |pool: &SqlitePool| {
        let request = async {
            let mut transaction = pool.begin().await.unwrap();
            for _ in 0..3 {
                let insert = sqlx::query("insert into main.users values ('hunter2''s')");
                insert.execute(&mut *transaction).await.unwrap();
            }
            transaction.commit().await.unwrap();
            let mut rows = sqlx::query("/* hunter2 */ SELECT name FROM users").fetch(pool);
            while rows.try_next().await.unwrap().is_some() {}
            drop(rows);
            run(
                r#"DELETE FROM "order items" WHERE name = "hunter2" -- hunter2"#,
                pool,
            )
            .await;
            run(
                "WITH a AS (SELECT 'FROM hunter2' FROM users) SELECT * FROM a",
                pool,
            )
            .await;
            run("PRAGMA user_version", pool).await;
            run("SELECT 'hunter2'", pool)
                .instrument(info_span!("own", db.system = "sqlite"))
                .await;
            run("UPDATE users SET name = 1", pool)
                .instrument(info_span!("rename"))
                .await;
        };
        request.instrument(info_span!("request")).await;
    };
    on_both(
        SqlitePoolOptions::new().max_connections(1),
        service,
        |profile| {
            let expected = [
                "request > DELETE order items: 1 0",
                "request > INSERT main.users: 3 0",
                "request > PRAGMA: 1 0",
                "request > SELECT users: 2 0",
                "request > own: 1 0",
                "request > rename > UPDATE users: 1 0",
                "request > rename: 1 0",
                "request: 1 0",
            ];
            assert_eq!(counts(profile), expected);
            assert!(
                profile
                    .rows()
                    .all(|row| !row.is_detached() && row.cancelled() == 0)
            );
            assert_has_no_secret(profile);
        },
    );
}

#[test]
fn queries_side_by_side_share_the_latency_of_their_route() {
    let service = async |pool: &SqlitePool| {
        let pool = pool.clone();
        let report = async move || _ = tokio::join!(run(SLOW, &pool), run(SLOW, &pool));
        let app = Router::new()
            .route("/report", get(report))
            .layer(OtelAxumLayer::default());
        let request = Request::get("/report").body(Body::empty()).unwrap();
        app.oneshot(request).await.unwrap();
    };
    on_both(SqlitePoolOptions::new(), service, |profile| {
        let find = |path| profile.rows().find(|&row| path_of(row) == path).unwrap();
        let (route, queries) = (find("GET /report"), find("GET /report > SELECT n"));
        assert_eq!((route.calls(), queries.calls()), (1, 2));
        let share = queries.critical().unwrap();
        assert!(share > Duration::ZERO && share <= queries.latency().sum());
        let shares: Duration = route.children().filter_map(|it| it.critical()).sum();
        assert_eq!(shares + route.own_latency().unwrap(), route.latency().sum());
        let steps = route.slowest().next().unwrap().children();
        assert_eq!(steps.filter(|it| it.row().name() == "SELECT n").count(), 2);
    });
}

#[test]
fn the_holder_of_a_pools_connection_is_blamed() {
    let service = async |pool: &SqlitePool| {
        let export = async {
            let mut connection = pool.acquire().await.unwrap();
            sleep(Duration::from_millis(300)).await;
            sqlx::query("SELECT 1")
                .execute(&mut *connection)
                .await
                .unwrap();
        };
        let request = |_| timed(info_span!("request"), run("SELECT 1 FROM users", pool));
        tokio::join!(
            timed(info_span!("export"), export),
            join_all((0..5).map(request))
        );
    };
    let pool = SqlitePoolOptions::new()
        .max_connections(1)
        .acquire_time_level(log::LevelFilter::Debug);
    on_both(pool, service, assert_export_is_blamed);
}

#[test]
fn so_is_a_long_query_without_sqlxs_event_for_the_wait() {
    let service = async |pool: &SqlitePool| {
        let request = |_| timed(info_span!("request"), run("SELECT 1 FROM users", pool));
        let export = timed(info_span!("export"), run(SLOW, pool));
        tokio::join!(biased; export, join_all((0..10).map(request)));
    };
    on_both(
        SqlitePoolOptions::new().max_connections(1),
        service,
        |profile| {
            // On a busy machine the handover can be too slow to be seen, so one of the ten is enough.
            let mut waits = profile.get(&["request"]).unwrap().waits();
            assert!(waits.any(|wait| wait.by().is_some_and(|row| row.name() == "export")));
        },
    );
}

fn assert_export_is_blamed(profile: &Profile) {
    let request = profile.get(&["request"]).unwrap();
    let waits = request
        .children()
        .chain([request])
        .flat_map(|row| row.waits());
    let largest = waits.max_by_key(|wait| wait.time()).unwrap();
    assert_eq!(largest.cause(), Cause::Woken);
    assert_eq!(largest.by().unwrap().name(), "export");
}
