//! What the functions give.

use tracing::{debug_span, info_span};
use tracing_subscriber::{filter::LevelFilter, prelude::*};
use tracing_timetree::{ErrorKind, FindingKind, Format, Profile};

use super::{assert_requests, request, requests};
use crate::{Run, ms, names, silent};

#[test]
fn the_critical_path_failures_and_kept_calls() {
    assert_requests(&requests(silent().with_capture("id").with_capture("table")));
}

#[test]
fn the_shape_of_the_tree() {
    let profile = Run::new(silent()).compile(20);
    let parse = profile.get(&["compile", "parse"]).unwrap();
    assert_eq!(parse.depth(), 1);
    assert!(parse.ancestors().map(|row| row.name()).eq(["compile"]));
    assert!(profile.top_rows().map(|row| row.name()).eq(["compile"]));
    assert!(!profile.is_empty());
    assert!(Run::new(silent()).handle.snapshot().is_empty());
}

#[test]
fn a_distribution_shows_its_spread() {
    let profile = requests(silent());
    let latency = request(&profile).latency();
    let buckets: Vec<_> = latency.buckets().collect();
    let [(usual, 9), (slow, 1)] = &buckets[..] else {
        panic!("{buckets:?}");
    };
    assert!(usual.contains(&ms(12)) && slow.contains(&ms(502)));
    assert!((ms(145)..ms(149)).contains(&latency.standard_deviation()));
}

#[test]
fn many_profiles_merge() {
    let parts = [20, 5, 1].map(|millis| Run::new(silent()).compile(millis));
    assert_eq!(Profile::merge_all(&parts).unwrap().total(), ms(82));
}

#[test]
fn a_finding_names_its_row_and_call() {
    let profile = requests(silent());
    let findings = profile.findings();
    let outlier = findings.iter().find(|it| it.kind() == FindingKind::Outlier);
    let outlier = outlier.unwrap();
    assert_eq!(outlier.row().unwrap().name(), "query");
    assert_eq!(outlier.call().unwrap().latency(), ms(502));
    assert!(outlier.to_string().contains("query"));
}

#[test]
fn a_filter_leaves_out_verbose_spans() {
    let layer = silent().layer();
    let handle = layer.handle();
    let layer = layer.with_filter(tracing_timetree::filter(LevelFilter::INFO));
    tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || {
        info_span!("shown").in_scope(|| debug_span!("hidden").in_scope(|| {}));
    });
    assert_eq!(names(&handle.snapshot()), ["shown"]);
}

#[test]
fn formats_and_errors_have_names() {
    for (format, name, extension) in [
        (Format::Json, "json", "json"),
        (Format::Folded, "folded", "folded"),
        (Format::Pprof, "pprof", "pb.gz"),
        (Format::Csv, "csv", "csv"),
        (Format::OpenMetrics, "openmetrics", "prom"),
        (Format::Html, "html", "html"),
        (Format::Perfetto, "perfetto", "pftrace"),
    ] {
        assert_eq!((name.parse(), format.extension()), (Ok(format), extension));
        assert_eq!(format.to_string(), name);
    }
    let unknown = "txt".parse::<Format>().unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::UnknownFormat);
    let invalid = silent().with_settings("nonsense").unwrap_err();
    assert_eq!(invalid.kind(), ErrorKind::InvalidSetting);
}
