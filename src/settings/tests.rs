use std::time::Duration;

use proptest::{collection::vec, prelude::*, sample::select};

use super::*;
use crate::report::{
    Basis, Column, Sort, View,
    options::{Recursion, Threshold},
};

fn parsed(text: &str) -> Settings {
    let mut settings = Settings::default();
    assert_eq!(settings.apply(text), []);
    settings
}

fn field(field: &str, span: Option<&str>) -> FieldChoice {
    FieldChoice {
        field: field.to_owned(),
        span: span.map(str::to_owned),
    }
}

#[test]
fn every_recording_setting() {
    let settings = parsed(
        "off,field=file,field=Peer@Connection,lines,nest=stack,cpu=on,slow=1.5 ms,\
         slow_field=decl,blocked_trace,signals=off,every=1m,keep=3,clock=os,max_rows=7,\
         explain=off,adopt,slowest=0,capture=id,outcome=status@get,slow_latency=1s",
    );
    let expected = Recording {
        conventions: true,
        off: true,
        signals: false,
        fields: vec![field("file", None), field("Peer", Some("Connection"))],
        lines: true,
        nest: Nest::Stack,
        cpu: true,
        slow: Some(Duration::from_micros(1_500)),
        slow_field: Some("decl".to_owned()),
        blocked_trace: true,
        every: Some(Duration::from_secs(60)),
        keep: 3,
        clock: ClockSource::Os,
        max_rows: 7,
        explain: false,
        adopt: true,
        slowest: 0,
        captures: vec![FieldChoice {
            field: "id".into(),
            span: None,
        }],
        outcomes: vec![FieldChoice {
            field: "status".into(),
            span: Some("get".into()),
        }],
        slow_latency: Some(Duration::from_secs(1)),
    };
    assert_eq!(settings.recording, expected);
    assert_eq!(settings.report, ReportOptions::default());
}

#[test]
fn every_display_setting() {
    let text = "view=flat,view=threads,sort=self,min=0.5%,depth=2,rows=all,focus=Parse,\
                percent=elapsed,recursion=keep,columns=time + P99.9,color=always,ascii,width=80,\
                findings=off,quiet";
    let expected = ReportOptions {
        views: vec![View::Flat, View::Threads],
        sort: Some(Sort::By(Column::SelfTime)),
        min: Some(Threshold::Share(5_000)),
        depth: 2,
        rows: Some(usize::MAX),
        focus: Some("Parse".to_owned()),
        percent: Basis::Elapsed,
        recursion: Recursion::Keep,
        columns: Some(vec![Column::Time, Column::Percentile(999_000)]),
        color: Some(true),
        width: Some(80),
        ascii: true,
        findings: false,
        quiet: true,
    };
    assert_eq!(text.parse(), Ok(expected));
}

#[test]
fn spaces_case_and_empty_items_do_not_matter() {
    assert_eq!(parsed(" ,VIEW = Flat ,, Cpu ,"), parsed("view=flat,cpu"));
    assert_eq!(parsed("view=tree,view=tree"), parsed(""));
}

#[test]
fn a_later_string_replaces_lists_and_switches_off() {
    let mut settings = parsed("view=flat,view=groups,field=a,field=b,slow=1s,every=1s,cpu,min=1s");
    assert_eq!(settings.apply("view=callers,field=").len(), 1);
    assert_eq!(settings.report.views, [View::Callers]);
    assert_eq!(settings.recording.fields.len(), 2);
    settings.apply("field=c,slow=off,every=OFF,cpu=off,min=off");
    assert_eq!(settings, parsed("view=callers,field=c"));
}

#[test]
fn errors_name_the_item_and_the_choices() {
    let cases = [
        ("nest", "expected parent or stack"),
        ("cpu=yes", "expected on or off"),
        ("rows=0", "expected a whole number above zero or all"),
        ("max_rows=500001", "from 1 to 500,000"),
        ("keep=0", "above zero or all"),
        ("every=0s", "above zero"),
        ("slow=5", "(ns, us, ms, s, m, h or d)"),
        ("min=x%", "such as 0.5%"),
        ("field=a@", "FIELD@SPAN"),
        ("columns=time+p101", "`p101` is no column"),
        ("focus=\"a", "not closed"),
        ("veiw=flat", "max_rows, view, sort"),
    ];
    for (item, problem) in cases {
        let mut settings = Settings::default();
        let errors = settings.apply(&format!("lines,{item},ascii"));
        let [error] = &errors[..] else {
            panic!("{item}: {errors:?}");
        };
        let message = error.to_string();
        assert!(message.starts_with(&format!("bad setting `{item}`: ")));
        assert!(message.contains(problem), "{message}");
        assert_eq!(settings, parsed("lines,ascii"));
    }
}

#[test]
fn report_options_refuse_a_recording_setting() {
    let error = "view=flat,cpu".parse::<ReportOptions>().unwrap_err();
    assert!(error.to_string().contains("`cpu` is a recording setting"));
}

/// Keys with values made of the pieces that the parser cares about.
fn near_miss() -> impl Strategy<Value = String> {
    let keys: Vec<_> = names(keys::RECORDING).chain(names(keys::DISPLAY)).collect();
    let pieces =
        "=|\"|@|+|%|.| |\n|\u{1b}|µ|解|0|1|99999999999999999999|-|p|ms|d|off|all|flat|time";
    let value = vec(select(pieces.split('|').collect::<Vec<_>>()), 0..4);
    (select(keys), value).prop_map(|(key, value)| format!("{key}={}", value.concat()))
}

proptest! {
    #![proptest_config(crate::seeded::config(2_000))]

    #[test]
    fn any_text_gives_printable_errors(items in vec(prop_oneof![near_miss(), "(?s).{0,8}"], 0..6)) {
        for error in Settings::default().apply(&items.join(",")) {
            prop_assert!(!error.to_string().contains(char::is_control));
        }
    }

    #[test]
    fn a_bad_item_changes_nothing(mut items in vec(near_miss(), 0..8)) {
        items.retain(|item| item.matches('"').count() % 2 == 0);
        let mut settings = Settings::default();
        let errors = settings.apply(&items.join(","));
        let given = items.len();
        items.retain(|item| Settings::default().apply(item).is_empty());
        prop_assert_eq!(errors.len(), given - items.len());
        prop_assert_eq!(settings, parsed(&items.join(",")));
    }

    #[test]
    fn quotes_protect_any_name(name in "[a \",=解]{1,8}") {
        let settings = parsed(&format!("focus=\"{}\",cpu", name.replace('"', "\"\"")));
        prop_assert_eq!(settings.report.focus, Some(name));
        prop_assert!(settings.recording.cpu);
    }
}
