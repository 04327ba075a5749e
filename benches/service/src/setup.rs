//! The subscribers that are compared.

use std::{io, str::FromStr};

use anyhow::{Error, Result, anyhow};
use tracing::Subscriber;
use tracing_subscriber::{
    Layer, filter::LevelFilter, fmt, layer::Identity, prelude::*, registry, registry::LookupSpan,
};
use tracing_timetree::Handle;

use crate::load::Load;

/// What is added to an INFO logger in a service, and to the bare `Registry` in the other loads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setup {
    Neither,
    Layer,
    /// The layer with `filter(INFO)`.
    Filter,
    /// Our subscriber, in place of all else.
    Subscriber,
    #[cfg(feature = "peers")]
    OpenTelemetry,
    #[cfg(feature = "peers")]
    SpanTree,
}

impl Setup {
    const ALL: &[Self] = &[
        Self::Neither,
        Self::Layer,
        Self::Filter,
        Self::Subscriber,
        #[cfg(feature = "peers")]
        Self::OpenTelemetry,
        #[cfg(feature = "peers")]
        Self::SpanTree,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Neither => "neither",
            Self::Layer => "layer",
            Self::Filter => "filter",
            Self::Subscriber => "subscriber",
            #[cfg(feature = "peers")]
            Self::OpenTelemetry => "tracing-opentelemetry",
            #[cfg(feature = "peers")]
            Self::SpanTree => "tracing-span-tree",
        }
    }

    /// Those that keep the logger and see the request's span.
    pub fn for_service(load: Load) -> Vec<Self> {
        let fits = |setup: &Self| match setup {
            Self::Subscriber => false,
            Self::Filter => load == Load::Service,
            Self::Neither | Self::Layer => true,
            #[cfg(feature = "peers")]
            _ => load != Load::Routed,
        };
        Self::ALL.iter().copied().filter(fits).collect()
    }

    /// Returns our handle, if we are part of it.
    pub fn install(self, load: Load) -> Option<Handle> {
        if load.is_service() {
            // tracing-span-tree needs `Debug`, which a pointer has and a function item has not.
            let logger = fmt::layer().with_writer(io::sink as fn() -> io::Sink);
            self.install_on(registry().with(logger.with_filter(LevelFilter::INFO)))
        } else {
            self.install_on(registry())
        }
    }

    fn install_on<S>(self, base: S) -> Option<Handle>
    where
        S: Subscriber + for<'a> LookupSpan<'a> + std::fmt::Debug + Send + Sync,
    {
        let builder = tracing_timetree::builder().with_writer(io::sink).with_env();
        match self {
            // Without any layer, the `Registry` never frees a span.
            Self::Neither if is_bare::<S>() => base.with(Identity::new()).init(),
            Self::Neither => base.init(),
            Self::Layer => {
                let layer = builder.layer();
                let handle = layer.handle();
                base.with(layer).init();
                return Some(handle);
            }
            Self::Filter => {
                let layer = builder.layer();
                let handle = layer.handle();
                let filter = tracing_timetree::filter(LevelFilter::INFO);
                base.with(layer.with_filter(filter)).init();
                return Some(handle);
            }
            Self::Subscriber => return Some(builder.init()),
            #[cfg(feature = "peers")]
            Self::OpenTelemetry => {
                use opentelemetry::trace::TracerProvider;
                let provider = opentelemetry_sdk::trace::SdkTracerProvider::builder().build();
                let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("service"));
                base.with(layer).init();
            }
            #[cfg(feature = "peers")]
            Self::SpanTree => base.with(tracing_span_tree::span_tree()).init(),
        }
        None
    }
}

fn is_bare<S: 'static>() -> bool {
    std::any::TypeId::of::<S>() == std::any::TypeId::of::<registry::Registry>()
}

impl FromStr for Setup {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().copied().find(|setup| setup.name() == name);
        let names: Vec<_> = Self::ALL.iter().copied().map(Self::name).collect();
        found.ok_or_else(|| anyhow!("the set-ups are {names:?}"))
    }
}
