//! A gRPC call's path is its route, if the service has that method. Only the response tells.

use std::{
    collections::HashSet,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use http::{HeaderMap, Request, StatusCode, Version, header::CONTENT_TYPE};

use crate::{profile::limit::LABELS_PER_NAME, sync::Mutex};

const UNIMPLEMENTED: &[u8] = b"12";
/// The codes that OpenTelemetry counts as a server's errors, but for that one.
const ERRORS: [&[u8]; 5] = [b"2", b"4", b"13", b"14", b"15"];
/// Each call of a method that does not exist can use up a label.
const MOST_UNKNOWN_CALLS: usize = 100;

/// After too many calls of unknown methods, a path is a route only once it has had an answer.
#[derive(Default)]
pub(super) struct Methods {
    unknown_calls: AtomicUsize,
    known: Mutex<HashSet<Box<str>>>,
}

pub(super) enum Call {
    Trusted,
    /// With its path, for the next such call.
    InDoubt(Box<str>),
}

impl Methods {
    pub(super) fn begin(&self, path: &str) -> Call {
        if self.unknown_calls.load(Relaxed) < MOST_UNKNOWN_CALLS || self.known.lock().contains(path)
        {
            return Call::Trusted;
        }
        Call::InDoubt(path.into())
    }

    /// Returns whether the method exists.
    pub(super) fn end(&self, call: Call, status: StatusCode, headers: &HeaderMap) -> bool {
        let exists = status == StatusCode::OK && grpc_status(headers) != UNIMPLEMENTED;
        match call {
            Call::Trusted if !exists => _ = self.unknown_calls.fetch_add(1, Relaxed),
            Call::InDoubt(path) if exists => {
                let mut known = self.known.lock();
                if known.len() < LABELS_PER_NAME {
                    known.insert(path);
                }
            }
            _ => {}
        }
        exists
    }
}

/// Its path is then `/package.Service/Method`.
pub(super) fn is_call<B>(request: &Request<B>) -> bool {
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

pub(super) fn has_failed(headers: &HeaderMap) -> bool {
    ERRORS.contains(&grpc_status(headers))
}

/// A call that fails before its first message has its status in the head.
fn grpc_status(headers: &HeaderMap) -> &[u8] {
    headers.get("grpc-status").map_or(b"", |it| it.as_bytes())
}
