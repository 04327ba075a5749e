//! Serves the profile while the program runs. Keep such routes private.

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::get,
};
use tokio::task::spawn_blocking;
use tracing_timetree::{Format, Handle};

pub fn routes(handle: Handle) -> Router {
    Router::new()
        .route("/timetree", get(page))
        .route("/metrics", get(metrics))
        .with_state(handle)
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
