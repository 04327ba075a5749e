//! `RequestLayer` around a tonic service, behind hyper's HTTP/2.

use hyper::{body::Incoming, client, server};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    service::TowerToHyperService,
};
use tonic::{Code, body::Body, service::Routes};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower::{ServiceBuilder, service_fn};
use tracing_timetree::RequestLayer;

use crate::{assert_has_no_secret, block_on, counts, profile_of};

#[test]
fn the_path_of_a_method_that_exists_is_its_route() {
    let profile = profile_of(|| {
        block_on(async {
            let (_reporter, health) = tonic_health::server::health_reporter();
            let service = ServiceBuilder::new()
                .layer(RequestLayer::new())
                .map_request(|request: hyper::Request<Incoming>| request.map(Body::new))
                .service(Routes::new(health));
            let (near, far) = tokio::io::duplex(65_536);
            let server = server::conn::http2::Builder::new(TokioExecutor::new());
            tokio::spawn(
                server.serve_connection(TokioIo::new(far), TowerToHyperService::new(service)),
            );
            let handshake =
                client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(near));
            let (sender, connection) = handshake.await.unwrap();
            tokio::spawn(connection);

            let client = |origin: &str| {
                let sender = sender.clone();
                let send =
                    move |request: hyper::Request<Body>| sender.clone().send_request(request);
                HealthClient::with_origin(service_fn(send), origin.parse().unwrap())
            };
            let (mut client, mut lost) = (client("http://shop"), client("http://shop/hunter2"));
            let about = |name: &str| HealthCheckRequest {
                service: name.into(),
            };
            client.check(about("")).await.unwrap();
            assert_eq!(
                client.check(about("x")).await.unwrap_err().code(),
                Code::NotFound
            );
            let mut updates = client.watch(about("")).await.unwrap().into_inner();
            assert!(updates.message().await.unwrap().is_some());
            assert_eq!(
                lost.check(about("")).await.unwrap_err().code(),
                Code::Unimplemented
            );

            let unknown = hyper::Request::post("http://shop/grpc.health.v1.Health/hunter2");
            let unknown = unknown
                .header("content-type", "application/grpc")
                .body(Body::empty());
            let response = sender.clone().send_request(unknown.unwrap()).await.unwrap();
            assert_eq!(response.headers()["grpc-status"], "12");
        });
    });
    let expected = [
        "(no route): 2 0",
        "/grpc.health.v1.Health/Check: 2 0",
        "/grpc.health.v1.Health/Watch: 1 0",
    ];
    // The other rows are h2's own.
    let mut counts = counts(&profile);
    counts.retain(|it| it.starts_with(['(', '/']));
    assert_eq!(counts, expected);
    let mut requests = profile.rows().filter(|row| row.name() == "request");
    assert!(requests.all(|row| row.cancelled() == 0));
    assert_has_no_secret(&profile);
}
