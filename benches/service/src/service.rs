//! axum behind hyper, with one client on a pipe in memory.

use anyhow::Result;
use axum::{Router, extract::Path, routing::get};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex},
    runtime::{self, Runtime},
    task::yield_now,
};
use tower_http::trace::{DefaultMakeSpan, TraceLayer};
use tracing::{Level, info, instrument};

const REQUEST: &[u8] = b"GET /users/7 HTTP/1.1\r\nHost: localhost\r\n\r\n";
const BODY: &str = "user 7";

pub struct Service {
    runtime: Runtime,
    client: DuplexStream,
}

impl Service {
    /// With no level for `TraceLayer`'s span, it has `RequestLayer`.
    pub fn start(request_level: Option<Level>) -> Result<Self> {
        let app = Router::new().route("/users/{id}", get(user));
        let app = match request_level.map(|level| DefaultMakeSpan::new().level(level)) {
            Some(spans) => app.layer(TraceLayer::new_for_http().make_span_with(spans)),
            None => app.layer(tracing_timetree::RequestLayer::new()),
        };
        let runtime = runtime::Builder::new_current_thread().build()?;
        let (client, server) = duplex(4_096);
        runtime.spawn(
            http1::Builder::new()
                .serve_connection(TokioIo::new(server), TowerToHyperService::new(app)),
        );
        Ok(Self { runtime, client })
    }

    pub fn request(&mut self) {
        self.runtime.block_on(async {
            self.client.write_all(REQUEST).await.unwrap();
            let mut response = [0; 512];
            let length = self.client.read(&mut response).await.unwrap();
            assert!(response[..length].ends_with(BODY.as_bytes()));
        });
    }
}

async fn user(Path(id): Path<u64>) -> &'static str {
    authorize(id).await;
    query(id).await;
    info!(id, "served");
    BODY
}

#[instrument]
async fn authorize(id: u64) {
    yield_now().await;
}

#[instrument]
async fn query(id: u64) {
    yield_now().await;
}
