//! A request's route. No client can make one up.

use http::{Method, Request};

use super::grpc;

/// The one name of all requests that match no route.
pub(super) const UNMATCHED: &str = "(no route)";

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
    let pattern = pattern_of(request);
    // tonic has one such route for each service.
    if pattern.is_none_or(|it| it.ends_with("/{*rest}")) && grpc::is_call(request) {
        return RouteOf::Grpc(request.uri().path());
    }
    match pattern {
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
