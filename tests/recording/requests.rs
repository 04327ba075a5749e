//! Clients that hang up, or idle, on axum behind hyper and tower-http's `TraceLayer`.

use axum::{Router, extract::Path, routing::get};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex},
    task,
};
use tower_http::trace::{DefaultMakeSpan, TraceLayer};
use tracing::{Instrument, Level, Span, info_span};

use crate::{common::*, paused::*};

/// Who makes the request's span. Its target is then tower-http's or the program's.
#[derive(Clone, Copy)]
enum Maker {
    TowerHttp,
    Program,
}

fn app(maker: Maker) -> Router {
    let query = async |Path(length)| wait(length).instrument(info_span!("query")).await;
    let nested = async move |path| query(path).instrument(info_span!("handler")).await;
    let routes = Router::new()
        .route(
            "/bare/{length}",
            get(async |Path(length)| wait(length).await),
        )
        .route("/query/{length}", get(query))
        .route("/nested/{length}", get(nested));
    let layer = TraceLayer::new_for_http();
    match maker {
        Maker::TowerHttp => {
            routes.layer(layer.make_span_with(DefaultMakeSpan::new().level(Level::INFO)))
        }
        Maker::Program => {
            routes.layer(layer.make_span_with(|_: &http::Request<_>| info_span!("request")))
        }
    }
}

pub struct Client(pub DuplexStream);

impl Client {
    fn connect(maker: Maker, span: Span) -> Self {
        Self::of(app(maker), span)
    }

    /// `span` is that of the connection.
    pub fn of(app: Router, span: Span) -> Self {
        let (client, server) = duplex(4_096);
        let service = TowerToHyperService::new(app);
        let connection = http1::Builder::new().serve_connection(TokioIo::new(server), service);
        task::spawn(connection.instrument(span));
        Self(client)
    }

    pub async fn send(&mut self, path: &str) {
        let request = format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n");
        self.0.write_all(request.as_bytes()).await.unwrap();
    }

    async fn get(&mut self, path: &str) {
        assert!(self.ask(path).await.starts_with("HTTP/1.1 200"));
    }

    /// The start of the response, which is empty if the server hangs up.
    pub async fn ask(&mut self, path: &str) -> String {
        self.send(path).await;
        let mut response = [0; 512];
        let length = self.0.read(&mut response).await.unwrap();
        String::from_utf8_lossy(&response[..length]).into_owned()
    }
}

async fn hang_up_at_200(maker: Maker, path: &str) {
    let mut client = Client::connect(maker, Span::none());
    client.send(path).await;
    wait(200).await;
    drop(client);
    wait(1_000).await;
}

#[test]
fn a_hang_up_cancels_the_request_and_its_child_has_the_share() {
    for maker in [Maker::TowerHttp, Maker::Program] {
        on_paused_tokio("", |tokio| {
            tokio.run(hang_up_at_200(maker, "/query/900"));
            let profile = tokio.snapshot();
            assert_eq!(Ends::of(&profile, &["request"]), cancelled(200, 0));
            assert_eq!(
                Ends::of(&profile, &["request", "query"]),
                cancelled(200, 200)
            );
            let kept = row(&profile, &["request"]).slowest().next().unwrap();
            assert_eq!((kept.latency(), kept.cancelled()), (ms(200), true));
        });
    }
}

#[test]
fn a_hang_up_cancels_every_level() {
    on_paused_tokio("", |tokio| {
        tokio.run(hang_up_at_200(Maker::Program, "/nested/900"));
        let profile = tokio.snapshot();
        assert_eq!(Ends::of(&profile, &["request"]), cancelled(200, 0));
        assert_eq!(
            Ends::of(&profile, &["request", "handler"]),
            cancelled(200, 200)
        );
        assert_eq!(
            Ends::of(&profile, &["request", "handler", "query"]),
            cancelled(200, 200)
        );
    });
}

#[test]
fn a_hang_up_cancels_a_request_without_a_child() {
    on_paused_tokio("", |tokio| {
        tokio.run(hang_up_at_200(Maker::TowerHttp, "/bare/900"));
        assert_eq!(Ends::of(&tokio.snapshot(), &["request"]), cancelled(200, 0));
    });
}

#[test]
fn a_finished_request_shows_that_the_programs_own_span_is_middleware() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            Client::connect(Maker::Program, Span::none())
                .get("/bare/30")
                .await;
            hang_up_at_200(Maker::Program, "/bare/900").await;
        });
        assert_eq!(
            Ends::of(&tokio.snapshot(), &["request"]),
            cancelled(30 + 200, 0)
        );
    });
}

#[test]
fn a_request_in_flight_has_lasted_until_now() {
    for path in ["/bare/900", "/query/900"] {
        on_paused_tokio("", |tokio| {
            let _client = tokio.run(async {
                let mut client = Client::connect(Maker::TowerHttp, Span::none());
                client.send(path).await;
                client
            });
            tokio.pass(300);
            assert_eq!(Ends::of(&tokio.snapshot(), &["request"]), finished(300, 0));
        });
    }
}

#[test]
fn a_connection_that_idles_cancels_nothing() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let mut client = Client::connect(Maker::TowerHttp, info_span!("connection"));
            client.get("/query/30").await;
            wait(5_000).await;
            client.get("/bare/0").await;
            wait(5_000).await;
            drop(client);
            wait(1_000).await;
        });
        let profile = tokio.snapshot();
        assert_eq!(Ends::of(&profile, &["connection"]), finished(10_030, 0));
        assert_eq!(
            Ends::of(&profile, &["connection", "request"]),
            finished(30, 30)
        );
    });
}

#[test]
fn a_hang_up_is_seen_beneath_a_connections_span() {
    on_paused_tokio("", |tokio| {
        tokio.run(async {
            let mut client = Client::connect(Maker::TowerHttp, info_span!("connection"));
            client.send("/query/900").await;
            wait(200).await;
            drop(client);
            wait(1_000).await;
        });
        let profile = tokio.snapshot();
        assert_eq!(
            Ends::of(&profile, &["connection", "request"]),
            cancelled(200, 200)
        );
    });
}

#[test]
fn a_slow_call_line_has_the_time_of_the_hang_up() {
    on_paused_tokio("slow_latency=100ms", |tokio| {
        tokio.run(hang_up_at_200(Maker::TowerHttp, "/bare/900"));
        assert_eq!(
            tokio.output.text(),
            "request was cancelled after 200.0 ms\n"
        );
    });
}
