//! The README's lines in an axum server that was not written for us, and ends by Ctrl-C.

use std::{
    env,
    io::{Read, Write},
    net::{Ipv4Addr, TcpStream},
};

use axum::{Router, extract::Path, routing::get};
use libc::SIGINT;
use tokio::net::TcpListener;
use tower_http::trace::{DefaultOnRequest, TraceLayer};
use tracing::{Level, debug, info};
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};

use crate::{
    case::Case,
    child::{Launch, Traces, rows_in},
    program::{ONCE, Setup},
    sys,
};

cases! {
    the_log_is_the_same_and_ctrl_c_reports_the_requests,
    a_filter_that_hides_every_span_is_named,
}

const REQUESTS: usize = 20;

#[tokio::main]
async fn serve(_: Setup) {
    let setup = env::var("SETUP").unwrap();
    let logger = fmt::layer().without_time();
    let registry = tracing_subscriber::registry();
    match &*setup {
        "absent" => registry.with(logger.with_filter(LevelFilter::INFO)).init(),
        "readme" => registry
            .with(logger.with_filter(LevelFilter::INFO))
            .with(tracing_timetree::layer())
            .init(),
        "our filter" => {
            let filter = tracing_timetree::filter(LevelFilter::INFO);
            let timing = tracing_timetree::layer().with_filter(filter);
            registry.with(logger).with(timing).init();
        }
        _ => {
            let logging = registry.with(logger).with(LevelFilter::INFO);
            logging.with(tracing_timetree::layer()).init();
        }
    }

    let user = |Path(id): Path<u64>| async move {
        debug!("looking up {id}");
        log::debug!("looking up {id}");
        info!(id, "found");
    };
    let on_request = DefaultOnRequest::new().level(Level::INFO);
    let app = Router::new()
        .route("/users/{id}", get(user))
        .layer(TraceLayer::new_for_http().on_request(on_request));
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    if setup != "absent" {
        sys::await_handler(SIGINT);
    }
    let port = listener.local_addr().unwrap().port();
    std::fs::write("port", format!("{port}\n")).unwrap();
    axum::serve(listener, app).await.unwrap();
}

fn send_requests_and_interrupt(launch: &Launch, setup: &str) -> Traces {
    let launch = launch.again().env("TIMETREE", "columns=calls");
    let server = launch.env("SETUP", setup).start();
    server.until(|traces| traces.path("port").exists() && traces.text("port").ends_with('\n'));
    let port = server.traces.text("port").trim().parse().unwrap();
    for id in 0..REQUESTS {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        let request =
            format!("GET /users/{id} HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        assert!(response.starts_with("HTTP/1.1 200"), "{response}");
    }
    server.signal(SIGINT);
    server.wait().by_signal(SIGINT)
}

fn the_log_is_the_same_and_ctrl_c_reports_the_requests() -> Case {
    Case::new(ONCE, serve, |launch| {
        let without = send_requests_and_interrupt(&launch, "absent");
        assert_eq!(without.stdout().lines().count(), 2 * REQUESTS);

        let with = send_requests_and_interrupt(&launch, "readme");
        assert_eq!(with.stdout(), without.stdout());
        // On the real clock, the row may be marked as too short to measure well.
        let rows = rows_in(&with.stderr().replace(" !", ""));
        assert_eq!(rows, [format!("request | {REQUESTS}")]);
        assert_eq!(with.warnings(), [""; 0]);
    })
}

fn a_filter_that_hides_every_span_is_named() -> Case {
    Case::new(ONCE, serve, |launch| {
        send_requests_and_interrupt(&launch, "our filter").assert_one_warning(&[
            "`filter(INFO)`",
            "tower-http's at DEBUG",
            "Take the filter off",
        ]);
        send_requests_and_interrupt(&launch, "global filter").assert_one_warning(&[
            "a filter at INFO",
            "tower-http's at DEBUG",
            "with_filter",
        ]);
    })
}
