//! A request's route, and what its response says. No client can make up a route.

use http::{HeaderMap, Method, Request, StatusCode, Version, header::CONTENT_TYPE};

/// The one name of all requests that match no route.
pub(super) const UNMATCHED: &str = "(no route)";

const GRPC_UNIMPLEMENTED: &[u8] = b"12";
/// The codes that OpenTelemetry counts as a server's errors, but for that one.
const GRPC_ERRORS: [&[u8]; 5] = [b"2", b"4", b"13", b"14", b"15"];

pub(super) enum RouteOf<'a> {
    Http {
        method: &'static str,
        pattern: &'a str,
    },
    /// Only the response tells whether the method exists.
    Grpc(&'a str),
    Unmatched,
}

pub(super) fn of<B>(request: &Request<B>) -> RouteOf<'_> {
    if is_grpc(request) {
        return RouteOf::Grpc(request.uri().path());
    }
    match pattern_of(request) {
        Some(pattern) => RouteOf::Http {
            method: name_of(request.method()),
            pattern,
        },
        None => RouteOf::Unmatched,
    }
}

#[cfg(feature = "axum")]
fn pattern_of<B>(request: &Request<B>) -> Option<&str> {
    let matched = request.extensions().get::<axum::extract::MatchedPath>()?;
    Some(matched.as_str())
}

#[cfg(not(feature = "axum"))]
fn pattern_of<B>(_: &Request<B>) -> Option<&str> {
    None
}

fn name_of(method: &Method) -> &'static str {
    const KNOWN: [&str; 9] = [
        "GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "CONNECT", "TRACE",
    ];
    let known = KNOWN.into_iter().find(|&name| name == method.as_str());
    known.unwrap_or("_OTHER")
}

/// Its path is then `/package.Service/Method`.
fn is_grpc<B>(request: &Request<B>) -> bool {
    let is_name = |it: &str| {
        it.bytes()
            .all(|it| it.is_ascii_alphanumeric() || b"._".contains(&it))
    };
    let has_grpc_type = || {
        let kind = request.headers().get(CONTENT_TYPE);
        kind.is_some_and(|it| it.as_bytes().starts_with(b"application/grpc"))
    };
    let parts = || request.uri().path().strip_prefix('/')?.split_once('/');
    request.version() == Version::HTTP_2
        && has_grpc_type()
        && parts().is_some_and(|(service, method)| is_name(service) && is_name(method))
}

pub(super) fn is_unknown_grpc_method(status: StatusCode, headers: &HeaderMap) -> bool {
    status != StatusCode::OK || grpc_status(headers) == GRPC_UNIMPLEMENTED
}

pub(super) fn is_grpc_error(headers: &HeaderMap) -> bool {
    GRPC_ERRORS.contains(&grpc_status(headers))
}

/// A call that fails before its first message has its status in the head.
fn grpc_status(headers: &HeaderMap) -> &[u8] {
    headers.get("grpc-status").map_or(b"", |it| it.as_bytes())
}
