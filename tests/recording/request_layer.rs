//! `RequestLayer` on axum behind hyper, on paused tokio.

use std::{convert::Infallible, sync::Arc};

use axum::{Router, body::Body, extract::Path, http::StatusCode, routing::get};
use futures_util::{StreamExt, stream};
use tokio::{io::AsyncReadExt, sync::Mutex};
use tower_http::trace::TraceLayer;
use tracing::{Span, info_span};
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
use tracing_timetree::RequestLayer;

use crate::{causes::text, common::*, paused::*, requests::Client};

fn routes() -> Router {
    let chunk = async |_| {
        wait(100).await;
        Ok::<_, Infallible>("chunk")
    };
    let events = async move || {
        wait(3).await;
        Body::from_stream(stream::iter(0..5).then(chunk))
    };
    let work = async |Path(length)| step("", length).await;
    let mutex = Arc::new(Mutex::new(()));
    let hold = move |length| {
        let mutex = Arc::clone(&mutex);
        get(async move || {
            let _held = mutex.lock().await;
            wait(length).await;
        })
    };
    async fn panics() {
        wait(4).await;
        std::panic::resume_unwind(Box::new(()))
    }
    Router::new()
        .nest("/api", Router::new().route("/work/{length}", get(work)))
        .route("/events", get(events))
        .route("/broken", get(async || StatusCode::BAD_GATEWAY))
        .route("/panics", get(panics))
        .route("/export", hold(100))
        .route("/checkout", hold(0))
        .route("/log", get(async || tracing::info!("served")))
        .fallback(async || StatusCode::NOT_FOUND)
}

/// Alone, inside and outside `TraceLayer`, and twice.
fn in_each_stack(test: impl Fn(&Tokio, &dyn Fn() -> Client)) {
    let (ours, theirs) = (RequestLayer::new, TraceLayer::new_for_http);
    for (name, app) in [
        ("alone", routes().layer(ours())),
        ("inside", routes().layer(ours()).layer(theirs())),
        ("outside", routes().layer(theirs()).layer(ours())),
        ("twice", routes().layer(ours()).layer(ours())),
    ] {
        println!("{name}");
        on_paused_tokio("", |tokio| {
            test(tokio, &|| Client::of(app.clone(), Span::none()))
        });
    }
}

fn name_of(route: &str) -> String {
    format!("request{{otel.name={route}}}")
}

#[test]
fn each_request_counts_once_under_its_route() {
    in_each_stack(|tokio, connect| {
        tokio.run(async {
            let mut client = connect();
            for path in [
                "/api/work/7",
                "/api/work/9?key=secret",
                "/broken",
                "/secret",
                "/api/secret",
            ] {
                client.ask(path).await;
            }
        });
        let profile = tokio.snapshot();
        let rows = profile.top_rows().map(|row| {
            let latency = crate::millis(row.latency().sum());
            (path_of(row), row.calls(), row.errors(), latency)
        });
        let expected = [
            (name_of("GET /api/work/{length}"), 2, 0, 16),
            (name_of("GET /broken"), 1, 1, 0),
            (name_of("(no route)"), 2, 0, 0),
        ];
        assert_eq!(rows.collect::<Vec<_>>(), expected);
        assert!(!text(&profile, "view=tree,view=slowest").contains("secret"));
    });
}

#[test]
fn the_body_of_a_stream_is_no_latency() {
    in_each_stack(|tokio, connect| {
        let name = name_of("GET /events");
        let mut client = tokio.run(async {
            let mut client = connect();
            client.ask("/events").await;
            wait(250).await;
            client
        });
        assert_eq!(Ends::of(&tokio.snapshot(), &[&name]), finished(3, 0));
        tokio.run(async {
            assert!(client.0.read(&mut [0; 64]).await.unwrap() > 0);
            drop(client);
            wait(1_000).await;
        });
        assert_eq!(Ends::of(&tokio.snapshot(), &[&name]), finished(3, 0));
    });
}

#[test]
fn a_hang_up_cancels_the_request_and_a_panic_fails_it() {
    in_each_stack(|tokio, connect| {
        tokio.run(async {
            let mut client = connect();
            client.send("/api/work/900").await;
            wait(200).await;
            drop(client);
            assert_eq!(connect().ask("/panics").await, "");
        });
        let profile = tokio.snapshot();
        let work = name_of("GET /api/work/{length}");
        assert_eq!(Ends::of(&profile, &[&work]), cancelled(200, 0));
        let step = profile.rows().find(|row| row.name() == "step").unwrap();
        assert_eq!((step.critical(), step.cancelled()), (Some(ms(200)), 1));
        let panics = name_of("GET /panics");
        assert_eq!(Ends::of(&profile, &[&panics]), finished(4, 0));
        assert_eq!(row(&profile, &[&panics]).errors(), 1);
    });
}

#[test]
fn it_times_waits_by_itself() {
    in_each_stack(|tokio, connect| {
        tokio.run(async {
            let mut exporter = connect();
            exporter.send("/export").await;
            wait(10).await;
            connect().ask("/checkout").await;
        });
        let profile = tokio.snapshot();
        let is_in = |row: tracing_timetree::Row, route| path_of(row).starts_with(&name_of(route));
        let rows = profile.rows().filter(|&row| is_in(row, "GET /checkout"));
        let waits: Vec<_> = rows.flat_map(|row| row.waits()).collect();
        assert_eq!(waits.len(), 1, "{waits:?}");
        assert_eq!(waits[0].time(), ms(90));
        assert!(is_in(waits[0].by().unwrap(), "GET /export"));
    });
}

#[test]
fn the_span_of_a_connection_is_not_taken_for_a_requests() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let app = routes().layer(RequestLayer::new());
            Client::of(app, info_span!("connection"))
                .ask("/broken")
                .await;
        });
        let request = format!("connection/{}", name_of("GET /broken"));
        assert_eq!(paths(&tokio.snapshot()), ["connection", &request]);
    });
}

#[test]
fn it_leaves_a_filtered_log_as_it_is_and_gets_past_a_global_filter() {
    keep_callsites_enabled();
    for is_global in [false, true] {
        let log = Buffer::default();
        let writer = log.clone();
        let logger = fmt::layer().without_time().with_target(false);
        let logger = logger.with_ansi(false).with_writer(move || writer.clone());
        let layer = tracing_timetree::builder()
            .with_writer(std::io::sink)
            .layer();
        let handle = layer.handle();
        let subscriber = tracing_subscriber::registry()
            .with(is_global.then_some(LevelFilter::INFO))
            .with(logger.with_filter(LevelFilter::INFO))
            .with(layer);
        // It has no timers.
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        tracing::subscriber::with_default(subscriber, || {
            let app = routes().layer(RequestLayer::new());
            runtime.block_on(async { Client::of(app, Span::none()).ask("/log").await });
            assert_eq!(paths(&handle.snapshot()), [name_of("GET /log")]);
        });
        assert_eq!(log.writes().len(), 1);
        assert_eq!(log.text() == " INFO served\n", !is_global, "{}", log.text());
    }
}

#[test]
fn requests_in_one_row_of_tower_https_get_a_line_on_routes() {
    for has_ours in [false, true] {
        on_paused_tokio("", |tokio| {
            let app = if has_ours {
                routes().layer(RequestLayer::new())
            } else {
                routes()
            };
            let app = app.layer(TraceLayer::new_for_http());
            tokio.run(async { Client::of(app, Span::none()).ask("/api/work/5").await });
            let report = text(&tokio.snapshot(), "");
            assert_eq!(
                report.contains("RequestLayer::new()"),
                !has_ours,
                "{report}"
            );
        });
    }
}

#[test]
fn a_client_that_claims_to_speak_grpc_adds_no_row() {
    use tower_service::Service;

    on_paused_tokio("", |tokio| {
        let mut app = routes()
            .route("/reset/{token}", get(async || ()))
            .layer(RequestLayer::new());
        let paths = (0..1_100).map(|id| format!("/a.Service/secret{id}"));
        for path in paths.chain(["/reset/secret".to_owned()]) {
            let request = http::Request::get(path).version(http::Version::HTTP_2);
            let request = request
                .header("content-type", "application/grpc")
                .body(Body::empty());
            tokio
                .run(async { app.call(request.unwrap()).await })
                .unwrap();
        }
        let expected = ["(no route)", "GET /reset/{token}"].map(name_of);
        assert_eq!(crate::common::paths(&tokio.snapshot()), expected);
    });
}

#[test]
fn a_layer_that_is_off_leaves_the_log_as_it_is() {
    keep_callsites_enabled();
    let log = Buffer::default();
    let writer = log.clone();
    let logger = fmt::layer().without_time().with_target(false);
    let logger = logger.with_ansi(false).with_writer(move || writer.clone());
    let subscriber = tracing_subscriber::registry().with(logger.with_filter(LevelFilter::INFO));
    let layer = tracing_timetree::builder().with_off(true).layer();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    tracing::subscriber::with_default(subscriber.with(layer), || {
        let app = routes().layer(RequestLayer::new());
        runtime.block_on(async { Client::of(app, Span::none()).ask("/log").await });
    });
    assert_eq!(log.text(), " INFO served\n");
}
