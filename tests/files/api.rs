//! What users would otherwise write by hand.

use std::{fmt::Debug, hash::Hash, panic::UnwindSafe, path::Path, time::Duration};

use tracing_timetree::{
    Call, Column, ErrorKind, Finding, FindingKind, Format, Profile, Sort, TimingFilter, View,
};

use crate::support::*;

/// The traits that these types promise.
const _: fn() = || {
    fn plain<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe>() {}
    fn choice<T: Copy + Eq + Hash + Debug + Send + Sync>() {}
    plain::<(Call, Finding, TimingFilter)>();
    choice::<(ErrorKind, FindingKind, Column, Sort, View)>();
};

#[test]
fn a_row_knows_its_place() {
    let profile = fixture();
    assert!(
        profile
            .top_rows()
            .map(|row| row.name())
            .eq(["compile", "serve", "idle"])
    );
    assert!(profile.top_rows().all(|row| row.depth() == 0));
    let inner = profile.get(&["compile", "check", "(overflow)"]).unwrap();
    assert_eq!(inner.depth(), 2);
    assert!(
        inner
            .ancestors()
            .map(|row| row.name())
            .eq(["check", "compile"])
    );
    assert!(!profile.is_empty());
}

#[test]
fn a_merge_of_none_is_empty_and_of_one_is_that_one() {
    let none = Profile::merge_all([] as [Profile; 0]).unwrap();
    assert!(none.is_empty() && none.total().is_zero());
    assert_eq!(
        json_of(&Profile::merge_all([fixture()]).unwrap()),
        fixture_json()
    );
}

#[test]
fn a_format_goes_to_text_and_back() {
    for &format in FORMATS {
        let (name, extension) = (format.to_string(), format.extension());
        for text in [&name, &name.to_uppercase(), extension] {
            assert_eq!(text.parse(), Ok(format));
        }
        assert_eq!(
            Format::from_path(&Path::new("run").with_extension(extension)),
            Some(format)
        );
        assert_eq!(
            Format::from_path(Path::new(&format!("run{extension}"))),
            None
        );
    }
    assert_eq!(
        "svg\n".parse::<Format>().unwrap_err().to_string(),
        "unknown format `svg\\n`; expected json, folded, pprof, csv, openmetrics, html or perfetto"
    );
}

#[test]
fn an_error_has_a_kind() {
    let setting = tracing_timetree::builder()
        .with_settings("colour=5")
        .unwrap_err();
    assert_eq!(setting.kind(), ErrorKind::InvalidSetting);
    assert_eq!(
        "".parse::<Format>().unwrap_err().kind(),
        ErrorKind::UnknownFormat
    );
    let huge = load(&document(vec![with(
        row(None, "a", &[1]),
        "calls",
        (1u64 << 62).into(),
    )]));
    assert_eq!(
        huge.merge(&huge).unwrap_err().kind(),
        ErrorKind::MergeTooLarge
    );
}

#[test]
fn a_distribution_has_a_spread_and_buckets() {
    let ns = Duration::from_nanos;
    let profile = load(&document(vec![row(None, "a", &[2, 4, 4, 4, 5, 5, 7, 9])]));
    assert_eq!(
        profile.get(&["a"]).unwrap().latency().standard_deviation(),
        ns(2)
    );

    // Two finished calls, and one that is not.
    let profile = fixture();
    let buckets = profile
        .get(&["serve", "request"])
        .unwrap()
        .latency()
        .buckets();
    assert!(buckets.eq([
        (ns(103_809_024)..=ns(104_333_311), 1),
        (ns(299_892_736)..=ns(301_989_887), 2),
    ]));
}
