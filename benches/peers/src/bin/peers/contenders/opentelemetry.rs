//! tracing-opentelemetry over the SDK's default batching, into an exporter that discards.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};

use super::install;
use crate::tally::Tally;

static EXPORTED: AtomicU64 = AtomicU64::new(0);

#[derive(Debug)]
struct Discard;

impl SpanExporter for Discard {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        EXPORTED.fetch_add(batch.len() as u64, Ordering::Relaxed);
        Ok(())
    }
}

pub fn record(run: impl FnOnce()) -> Result<Tally> {
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(Discard)
        .build();
    install(tracing_opentelemetry::layer().with_tracer(provider.tracer("peers")))?;
    run();
    provider.shutdown()?;
    Ok(Tally::MostCalls(EXPORTED.load(Ordering::Relaxed)))
}
