//! The layers that a program may have beside ours. All of them write to stdout.

use std::sync::OnceLock;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::{
    error::OTelSdkResult,
    trace::{SdkTracerProvider, SpanData, SpanExporter},
};
use tracing::{Level, Subscriber};
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{LevelFilter, filter_fn},
    fmt,
    layer::{Filter, Identity},
    registry::LookupSpan,
    reload,
};

pub type Boxed<S> = Box<dyn Layer<S> + Send + Sync>;

static RELOAD: OnceLock<Box<dyn Fn(Level) + Send + Sync>> = OnceLock::new();

/// Changes the level of the filter under `reload`, if there is one.
pub fn reload(level: Level) {
    if let Some(reload) = RELOAD.get() {
        reload(level);
    }
}

/// Takes `fmt`, `none`, `global:FILTER`, `fmt:FILTER` or `otel:FILTER`.
pub fn layer<S>(description: &str) -> Boxed<S>
where
    S: Subscriber + for<'a> LookupSpan<'a> + Send + Sync,
{
    let logger = || fmt::layer().without_time().with_ansi(false);
    match description.split_once(':').unwrap_or((description, "")) {
        ("fmt", "") => logger().boxed(),
        ("none", "") => None::<Identity>.boxed(),
        ("global", "level") => LevelFilter::INFO.boxed(),
        ("global", "reload") => reloadable().boxed(),
        ("global", directives) => EnvFilter::new(directives).boxed(),
        ("fmt", filter_name) => logger().with_filter(filter(filter_name)).boxed(),
        ("otel", filter_name) => {
            let provider = SdkTracerProvider::builder().with_simple_exporter(Printer);
            let layer = tracing_opentelemetry::layer().with_tracer(provider.build().tracer("test"));
            layer.with_filter(filter(filter_name)).boxed()
        }
        _ => panic!("no layer is named {description}"),
    }
}

fn filter<S: Subscriber>(description: &str) -> Box<dyn Filter<S> + Send + Sync> {
    match description {
        "level" => Box::new(LevelFilter::INFO),
        "reload" => Box::new(reloadable()),
        "function" => Box::new(filter_fn(|site| *site.level() <= Level::INFO)),
        directives => Box::new(EnvFilter::new(directives)),
    }
}

fn reloadable<S: 'static>() -> reload::Layer<LevelFilter, S> {
    let (filter, handle) = reload::Layer::new(LevelFilter::INFO);
    RELOAD.get_or_init(|| Box::new(move |level| handle.reload(level).unwrap()));
    filter
}

#[derive(Debug)]
struct Printer;

impl SpanExporter for Printer {
    async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
        for span in spans {
            let is_root = span.parent_span_id == opentelemetry::SpanId::INVALID;
            let events = span.events.len();
            println!("exported {}, root: {is_root}, {events} events", span.name);
        }
        Ok(())
    }
}
