//! A tower layer that times each request.

use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use http::{Request, Response};
use pin_project_lite::pin_project;
use tower_layer::Layer;
use tower_service::Service;
use tracing::{Level, Metadata, Span, field::Empty};

use super::{
    Timed, grpc,
    route::{self, RouteOf, UNMATCHED},
    task_of,
};
use crate::{
    deliver::start_service,
    record::{Route, Status, Task, is_any_on},
};

/// A tower layer that gives each route a row, and records [why](crate::Row::waits) its requests wait.
///
/// A request lasts from the call of the service until the head of the response, so a stream's body is
/// no latency. One that is dropped before then is cancelled, and one with a status from 500 on has
/// failed. The routes are axum's, with the feature `axum`, or the methods of a gRPC service. All other
/// requests share one row.
///
/// Inside middleware that has opened a span for the request, such as tower-http's `TraceLayer`, it
/// uses that span and opens none.
///
/// ```
/// # #[cfg(feature = "axum")] {
/// use axum::{Router, routing::get};
///
/// let app: Router = Router::new()
///     .route("/users/{id}", get(async || "a user"))
///     .layer(tracing_timetree::RequestLayer::new());
/// # }
/// ```
#[derive(Clone, Default)]
pub struct RequestLayer {
    methods: Arc<grpc::Methods>,
}

impl RequestLayer {
    /// Add it after the routes that it is to time.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }
}

impl<S> Layer<S> for RequestLayer {
    type Service = RequestService<S>;

    fn layer(&self, inner: S) -> RequestService<S> {
        let methods = Arc::clone(&self.methods);
        RequestService { inner, methods }
    }
}

/// A service inside a [`RequestLayer`].
#[derive(Clone)]
pub struct RequestService<S> {
    inner: S,
    methods: Arc<grpc::Methods>,
}

impl<S, B, ResponseBody> Service<Request<B>> for RequestService<S>
where
    S: Service<Request<B>, Response = Response<ResponseBody>>,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = RequestFuture<S::Future>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (mut route, mut grpc) = (route::of(&request), None);
        if let RouteOf::Grpc(path) = route {
            let call = self.methods.begin(path);
            if matches!(call, grpc::Call::InDoubt(_)) {
                route = RouteOf::Unmatched;
            }
            grpc = Some((Arc::clone(&self.methods), call));
        }
        let (span, mut task) = match task_of_middleware(&route) {
            Some(task) => (Span::none(), Some(task)),
            None => open(&route),
        };
        if let Some(task) = &mut task {
            task.begin_request(|job| {
                Some(start_service("timetree-probe", job).ok()?.thread().clone())
            });
        }
        let future = Some(span.in_scope(|| self.inner.call(request)));
        RequestFuture {
            timed: Timed {
                future,
                task,
                span,
                has_finished: false,
            },
            grpc,
        }
    }
}

/// The span is at TRACE, so that the log stays as it is. Where a filter hides that from us, it is at INFO.
fn open(route: &RouteOf) -> (Span, Option<Task>) {
    let (name, method, pattern) = match *route {
        RouteOf::Http { method, pattern } => (None, Some(method), Some(pattern)),
        RouteOf::Grpc(path) => (Some(path), None, None),
        RouteOf::Unmatched => (Some(UNMATCHED), None, None),
    };
    macro_rules! open_at {
        ($level:expr) => {{
            let span = tracing::span!(
                target: "tracing_timetree",
                $level,
                "request",
                otel.name = name,
                http.request.method = method,
                http.route = pattern,
                http.response.status_code = Empty,
                otel.status_code = Empty,
            );
            let task = task_of(&span);
            (span, task)
        }};
    }
    match open_at!(Level::TRACE) {
        (span, None) if is_any_on() => match open_at!(Level::INFO) {
            (_, None) => (span, None),
            timed => timed,
        },
        opened => opened,
    }
}

/// That of the current span, if outer middleware has just opened it for this request.
fn task_of_middleware(route: &RouteOf) -> Option<Task> {
    let current = tracing::dispatcher::get_default(|it| it.current_span());
    let (id, site) = current
        .into_inner()
        .filter(|(_, site)| is_of_request(site))?;
    let task = Task::of(id.into_non_zero_u64(), site).filter(Task::is_new)?;
    let mut parts = Route::default();
    match *route {
        RouteOf::Http { method, pattern } => parts.name = [method, " ", pattern].concat(),
        RouteOf::Grpc(path) => parts.name = path.to_owned(),
        RouteOf::Unmatched => parts.pattern = UNMATCHED.to_owned(),
    }
    task.describe(&mut parts, Status::default());
    Some(task)
}

/// The span of a connection, or of the whole server, is none.
fn is_of_request(site: &Metadata<'_>) -> bool {
    let is_of_request = |field: tracing::field::Field| {
        let name = field.name().rsplit('.').next();
        matches!(name, Some("method" | "uri" | "route" | "matched_path"))
    };
    site.name().ends_with("request") || site.fields().iter().any(is_of_request)
}

pin_project! {
    /// The future of a [`RequestService`].
    pub struct RequestFuture<F> {
        #[pin]
        timed: Timed<F>,
        grpc: Option<(Arc<grpc::Methods>, grpc::Call)>,
    }
}

impl<F, B, E> Future for RequestFuture<F>
where
    F: Future<Output = Result<Response<B>, E>>,
{
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = self.project();
        let result = ready!(this.timed.as_mut().poll(context));
        let timed = this.timed.into_ref().get_ref();
        match &result {
            Ok(response) => {
                let (status, headers) = (response.status(), response.headers());
                timed.set_status(status.as_u16());
                if let Some((methods, call)) = this.grpc.take() {
                    if !methods.end(call, status, headers) {
                        timed.set_unmatched();
                    } else if grpc::has_failed(headers) {
                        timed.set_failed();
                    }
                }
            }
            Err(_) => timed.set_failed(),
        }
        Poll::Ready(result)
    }
}

impl fmt::Debug for RequestLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RequestLayer").finish_non_exhaustive()
    }
}

impl<S: fmt::Debug> fmt::Debug for RequestService<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RequestService").field(&self.inner).finish()
    }
}

impl<F> fmt::Debug for RequestFuture<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RequestFuture").field(&self.timed).finish()
    }
}

/// Other layers read our own span's fields too. Another middleware's span may not have them.
impl<F> Timed<F> {
    fn set_status(&self, code: u16) {
        self.span
            .record("http.response.status_code", i64::from(code));
        self.describe_foreign("", Status::of_http(code.into()));
    }

    fn set_failed(&self) {
        self.span.record("otel.status_code", "ERROR");
        self.describe_foreign("", Status::of_otel(true));
    }

    fn set_unmatched(&self) {
        self.span.record("otel.name", UNMATCHED);
        self.describe_foreign(UNMATCHED, Status::default());
    }

    fn describe_foreign(&self, name: &str, status: Status) {
        if let Some(task) = self.task.as_ref().filter(|_| self.span.is_none()) {
            let name = name.to_owned();
            task.describe(
                &mut Route {
                    name,
                    ..Route::default()
                },
                status,
            );
        }
    }
}
