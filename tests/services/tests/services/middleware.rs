//! Each middleware gives rows by route with no setting.

use std::{net::Ipv4Addr, time::Duration};

use axum::{Router, body::Body, extract::Request, http::StatusCode, routing::get};
use axum_tracing_opentelemetry::middleware::OtelAxumLayer;
use reqwest_tracing::{OtelPathNames, TracingMiddleware};
use tokio::{net::TcpListener, time::sleep};
use tower::ServiceExt;
use tracing::instrument;
use tracing_timetree::RequestLayer;

use crate::{assert_has_no_secret, block_on, counts, profile_of};

const PATHS: [&str; 4] = [
    "/users/hunter2",
    "/users/7?token=hunter2",
    "/broken",
    "/hunter2",
];

#[instrument]
async fn load() -> &'static str {
    sleep(Duration::from_millis(2)).await;
    "a user"
}

fn routes() -> Router {
    Router::new()
        .route("/users/{id}", get(load))
        .route("/broken", get(async || StatusCode::BAD_GATEWAY))
}

#[test]
fn tracing_actix_web() {
    use actix_web::{App, HttpResponse, rt::System, test, web};

    let profile = profile_of(|| {
        System::new().block_on(async {
            let app = App::new()
                .wrap(tracing_actix_web::TracingLogger::default())
                .route("/users/{id}", web::get().to(load))
                .route("/broken", web::get().to(HttpResponse::BadGateway));
            let app = test::init_service(app).await;
            for path in PATHS {
                test::call_and_read_body(&app, test::TestRequest::with_uri(path).to_request())
                    .await;
            }
        });
    });
    let expected = [
        "GET /broken: 1 1",
        "GET /users/{id} > load: 2 0",
        "GET /users/{id}: 2 0",
        "GET default: 1 0",
    ];
    assert_eq!(counts(&profile), expected);
    assert!(profile.rows().all(|row| row.cancelled() == 0));
    assert_has_no_secret(&profile);
}

#[test]
fn axum_tracing_opentelemetry_alone_and_around_our_layer() {
    for app in [routes(), routes().layer(RequestLayer::new())] {
        let profile = profile_of(|| {
            let app = app.layer(OtelAxumLayer::default());
            for path in PATHS {
                let request = Request::get(path).body(Body::empty()).unwrap();
                block_on(app.clone().oneshot(request)).unwrap();
            }
        });
        let expected = [
            "GET /broken: 1 1",
            "GET /users/{id} > load: 2 0",
            "GET /users/{id}: 2 0",
            "GET: 1 0",
        ];
        assert_eq!(counts(&profile), expected);
        assert_has_no_secret(&profile);
    }
}

#[test]
fn reqwest_tracing() {
    let profile = profile_of(|| {
        block_on(async {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
            let address = listener.local_addr().unwrap();
            tokio::spawn(axum::serve(listener, routes()).into_future());
            let client = reqwest::Client::builder().no_proxy().build().unwrap();
            let client = reqwest_middleware::ClientBuilder::new(client);
            let client = client.with(TracingMiddleware::default()).build();
            for path in PATHS {
                let mut request = client.get(format!("http://{address}{path}"));
                if path.starts_with("/users") {
                    let names = OtelPathNames::known_paths(["/users/{id}"]).unwrap();
                    request = request.with_extension(names);
                }
                request.send().await.unwrap().bytes().await.unwrap();
            }
        });
    });
    // To a client, a 404 is an error too.
    assert_eq!(
        counts(&profile),
        ["GET /users/{id}: 2 0", "GET: 2 2", "load: 2 0"]
    );
    assert_has_no_secret(&profile);
}

#[test]
fn our_layer_finds_a_blocker_with_no_span() {
    let profile = profile_of(|| {
        let app = Router::new().route("/", get(async || sleep(Duration::from_millis(20)).await));
        let app = app.layer(RequestLayer::new());
        block_on(async {
            for round in 0..12 {
                if round % 4 == 3 {
                    tokio::spawn(async { std::thread::sleep(Duration::from_millis(300)) });
                }
                app.clone()
                    .oneshot(Request::new(Body::empty()))
                    .await
                    .unwrap();
            }
        });
    });
    let first = &profile.findings()[0];
    assert!(
        first.to_string().starts_with("The executor was blocked"),
        "{profile}"
    );
}
