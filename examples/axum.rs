//! Profiles a web server while it runs: a row per route, a live page, and metrics for Prometheus.
//! The slowest calls carry their request's id, as the log does, and each status has a line.
//!
//! ```sh
//! cargo run --release --example axum --features export,signals
//! curl localhost:3000/users/7 localhost:3000/users/7000 localhost:3000/primes/100000
//! ```
//!
//! Then open <http://localhost:3000/timetree#refresh=5>, which renews itself every five seconds, or
//! fetch `/metrics`. SIGUSR1 prints the table so far, and Ctrl-C or SIGTERM ends the server with the
//! final one. `PORT` sets the port; 0 takes a free one.

use std::{
    env,
    error::Error,
    io,
    net::Ipv4Addr,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use axum::{
    Router,
    extract::{MatchedPath, Path, Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use tokio::{net::TcpListener, task::spawn_blocking};
use tower_http::trace::TraceLayer;
use tracing::{Span, field::Empty, info_span, instrument};
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};
use tracing_timetree::{Format, Handle};

const LARGEST_SIEVE: usize = 10_000_000;
const USERS: u64 = 1_000;

#[tokio::main]
pub async fn main() -> Result<(), Box<dyn Error>> {
    let timing = tracing_timetree::builder()
        .with_span_field("route", "request")
        .with_settings("capture=id@request,outcome=status@request")?;
    // SIGINT and SIGTERM stay ours: `main` returns after a graceful shutdown, and the report follows.
    #[cfg(unix)]
    let timing = timing.with_signals(tracing_timetree::Signals::Usr1);
    let timing = timing.with_env().layer();
    let handle = timing.handle();
    tracing_subscriber::registry()
        .with(fmt::layer().with_filter(LevelFilter::INFO))
        .with(timing)
        .init();

    let app = Router::new()
        .route("/users/{id}", get(user))
        .route("/primes/{below}", get(primes))
        .layer(
            TraceLayer::new_for_http()
                .make_span_with(request_span)
                .on_response(record_status),
        )
        // These come after the layer, so that looking at the profile adds nothing to it.
        .route("/timetree", get(page))
        .route("/metrics", get(metrics))
        .with_state(handle);

    let port = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let shutdown = shutdown_signal()?;
    println!("listening on http://{}", listener.local_addr()?);
    let server = axum::serve(listener, app).with_graceful_shutdown(shutdown);
    Ok(server.await?)
}

/// The route's pattern, not the path that was asked for, so that no client can add rows.
fn request_span(request: &Request) -> Span {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    let matched = request.extensions().get::<MatchedPath>();
    info_span!(
        "request",
        route = matched.map_or("none", MatchedPath::as_str),
        id = NEXT_ID.fetch_add(1, Ordering::Relaxed),
        status = Empty,
    )
}

fn record_status(response: &Response, _latency: Duration, request: &Span) {
    request.record("status", response.status().as_u16());
}

async fn user(Path(id): Path<u64>) -> Result<String, StatusCode> {
    let name = query_name(id).await.map_err(|_| StatusCode::NOT_FOUND)?;
    Ok(format!("{name}\n"))
}

/// Stands in for a database: its row is nearly all Waiting. `err` logs a failure, and so counts it.
#[instrument(skip_all, err)]
async fn query_name(id: u64) -> Result<String, &'static str> {
    tokio::time::sleep(Duration::from_millis(2 + id % 8)).await;
    (id < USERS)
        .then(|| format!("user {id}"))
        .ok_or("no such user")
}

async fn primes(Path(below): Path<usize>) -> Result<String, StatusCode> {
    if below > LARGEST_SIEVE {
        return Err(StatusCode::BAD_REQUEST);
    }
    // Made here, the span has the request for its parent, whichever thread runs it.
    let span = info_span!("sieve");
    let count = spawn_blocking(move || span.in_scope(|| count_primes(below))).await;
    count.map_or(Err(StatusCode::INTERNAL_SERVER_ERROR), |count| {
        Ok(format!("{count}\n"))
    })
}

fn count_primes(below: usize) -> usize {
    let mut is_prime = vec![true; below];
    for factor in 2..=below.isqrt() {
        if is_prime[factor] {
            let multiples = (factor * factor..below).step_by(factor);
            multiples.for_each(|multiple| is_prime[multiple] = false);
        }
    }
    is_prime.iter().skip(2).filter(|&&prime| prime).count()
}

async fn page(State(handle): State<Handle>) -> Response {
    snapshot(handle, Format::Html, "text/html; charset=utf-8").await
}

async fn metrics(State(handle): State<Handle>) -> Response {
    let content_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    snapshot(handle, Format::OpenMetrics, content_type).await
}

/// A large profile takes a while to copy and encode, which is no job for an async worker.
async fn snapshot(handle: Handle, format: Format, content_type: &'static str) -> Response {
    let encoded = spawn_blocking(move || {
        let mut body = Vec::new();
        handle.snapshot().write(format, &mut body).map(|()| body)
    });
    match encoded.await.unwrap_or_else(|error| Err(error.into())) {
        Ok(body) => ([(CONTENT_TYPE, content_type)], body).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}

#[cfg(unix)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
