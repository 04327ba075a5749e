//! Event streams among short requests, in axum under tower-http's `TraceLayer`.

use std::{convert::Infallible, future::poll_fn, pin::Pin};

use axum::{
    Router,
    body::{Body, HttpBody},
    extract::{Path, Request},
    routing::get,
};
use futures_util::{StreamExt, stream};
use tokio::task::JoinSet;
use tower_http::trace::TraceLayer;
use tower_service::Service;
use tracing::{Span, info_span};
use tracing_timetree::{
    FindingKind::{OwnWaiting, StartUp},
    Profile,
};

use crate::{assert_silent, of_kind, profile_of_async, sentences, wait, wait_in};

/// An event each second for three minutes, each awaited in the span that `span` makes.
fn events(span: fn() -> Span) -> Body {
    Body::from_stream(stream::iter(0..180).then(move |_| async move {
        wait_in(span(), 1_000).await;
        Ok::<_, Infallible>("data: tick\n\n")
    }))
}

fn app() -> Router {
    let query = async |Path(takes)| wait_in(info_span!("query"), takes).await;
    let make_span = |request: &Request| info_span!("request", path = request.uri().path());
    Router::new()
        .route("/query/{takes}", get(query))
        .route("/lock", get(async || wait(30).await))
        .route("/events", get(async || events(Span::none)))
        .route(
            "/named-events",
            get(async || events(|| info_span!("next_event"))),
        )
        .layer(TraceLayer::new_for_http().make_span_with(make_span))
}

/// Reads the response to its end, as a server does.
async fn serve(mut app: Router, path: &str) {
    let request = Request::get(path).body(Body::empty()).unwrap();
    let mut body = app.call(request).await.unwrap().into_body();
    while poll_fn(|context| Pin::new(&mut body).poll_frame(context))
        .await
        .is_some()
    {}
}

/// A hundred requests for `usual`, while those for `long` are open.
fn service(settings: &str, usual: &str, long: &[&'static str]) -> Profile {
    profile_of_async(settings, async |_| {
        let (app, mut open) = (app(), JoinSet::new());
        for path in long {
            open.spawn(serve(app.clone(), path));
        }
        for _ in 0..100 {
            serve(app.clone(), usual).await;
        }
        open.join_all().await;
    })
}

#[test]
fn a_stream_is_neither_slow_nor_waiting_for_a_lock() {
    for path in ["/events", "/named-events"] {
        for streams in [1, 2, 20] {
            let profile = service("", "/query/20", &vec![path; streams]);
            let request = profile.get(&["request"]).unwrap();
            assert_eq!(request.latency().max().as_secs(), 180);
            assert_silent(&profile);
        }
    }
}

#[test]
fn in_a_row_of_its_own_it_hides_no_other() {
    for path in ["/events", "/named-events"] {
        assert_eq!(
            sentences(&service("field=path", "/query/20", &[path; 3])),
            ["query takes 100% of request{path=/query/20}'s latency (p50 20.00 ms)."]
        );
    }
}

#[test]
fn a_request_that_is_stuck_for_as_long_in_a_usual_step_is_slow() {
    assert_eq!(
        of_kind(&service("", "/query/20", &["/query/180000"]), StartUp),
        ["The first call of request took 180.0 s in query, usually 20.00 ms. See view=tail."]
    );
}

#[test]
fn short_requests_that_wait_in_no_child_are_found() {
    let findings = of_kind(&service("", "/lock", &[]), OwnWaiting);
    let [finding] = &findings[..] else {
        panic!("{findings:?}");
    };
    assert!(
        finding.starts_with("request waits 100% of its latency in no child span (30.00 ms a call)")
    );
}
