use std::time::Duration;

use serde_json::{Number, Value, json};
use tracing_timetree::{Format, Profile, RowKind};

use crate::{service::*, support::*};

#[test]
fn version_1_opens_with_its_times() {
    let profile = fixture();
    assert_eq!(profile.total(), Duration::from_secs(4 * 86_400));
    assert_eq!(profile.rows().len(), 16);

    let parse = (profile.get(&["compile", "parse{file=src/a.ml,pass=1}"])).unwrap();
    assert_eq!((parse.calls(), parse.entries()), (100, 100));
    assert_eq!((parse.time(), parse.self_time()), (ms(300), ms(300)));
    assert_eq!(parse.location().unwrap().to_string(), "src/main.rs:20");
    let latency = parse.latency();
    assert_eq!(
        [latency.min(), latency.mean(), latency.max()],
        [1, 3, 54].map(ms)
    );
    assert_eq!(latency.quantile(0.99), Duration::from_nanos(4_005_887));

    let request = profile.get(&["serve", "request"]).unwrap();
    assert_eq!(request.parent().unwrap().calls(), 0);
    assert_eq!(
        (request.calls(), request.entries(), request.running()),
        (3, 8, 1)
    );
    assert_eq!(
        (request.waiting(), request.latency().min()),
        (ms(688), ms(104))
    );
    assert_eq!(request.entry_time().max(), ms(3));
    assert!(request.is_detached());

    // Past 64 bits of nanoseconds.
    let idle = profile.get(&["idle"]).unwrap();
    assert_eq!(
        idle.waiting(),
        Duration::from_secs(300_000 * 86_400) - ms(200)
    );
}

#[test]
fn version_1_opens_with_its_kinds_threads_and_usage() {
    let profile = fixture();
    let child = |name| profile.get(&["compile", name]).unwrap();
    assert_eq!(child("(blocked)").kind(), RowKind::Blocked);
    assert_eq!(child("(excluded)").kind(), RowKind::Excluded);
    assert_eq!(child("parse{…}").calls(), 5);
    assert_eq!(child("load@app::disk").time(), ms(40));
    let overflow = profile.get(&["compile", "check", "(overflow)"]).unwrap();
    assert_eq!(
        (overflow.kind(), overflow.time()),
        (RowKind::Overflow, ms(50))
    );

    let shares: Vec<_> = (child("codegen").threads())
        .map(|share| (share.display_name(), share.calls(), share.time()))
        .collect();
    assert_eq!(shares[0], ("worker (ended)".to_owned(), 6, ms(600)));
    assert_eq!(shares[1], ("(other threads)".to_owned(), 2, ms(200)));

    let compile = profile.get(&["compile"]).unwrap();
    let (cpu, memory) = (compile.cpu().unwrap(), compile.memory().unwrap());
    assert_eq!(
        (cpu.time(), cpu.self_time(), cpu.system()),
        (ms(900), ms(90), Some(ms(50)))
    );
    assert_eq!((memory.allocations(), memory.self_allocations()), (30, 10));
    assert_eq!((memory.bytes(), memory.self_bytes()), (8_192, 4_096));
    assert_eq!((memory.net_bytes(), memory.peak_bytes()), (-512, 6_000));
}

#[test]
fn a_file_of_0_1_has_no_split_and_no_calls() {
    for row in fixture().rows() {
        assert_eq!(split(row), [None; 3]);
        assert_eq!((row.errors(), row.slowest().count()), (0, 0));
    }
}

#[test]
fn a_file_of_0_2_opens_with_its_split_failures_and_calls() {
    let profile = explained();
    let request = profile.get(&["request"]).unwrap();
    assert_eq!(split(request), [None, Some(66), Some(60)]);
    assert_eq!(slowest(request), [(2, 500), (3, 150)]);
    let db = profile.get(&["request", "db"]).unwrap();
    assert_eq!((split(db), db.errors()), ([0, 75, 75].map(Some), 1));
    assert!(db.slowest().map(|call| call.failed()).eq([true, false]));

    let search = request.slowest().next().unwrap().children().nth(2).unwrap();
    assert_eq!(search.row().name(), "search");
    assert_eq!([search.start(), search.critical()], [1_010, 460].map(ms));
    let batch = profile.get(&["batch"]).unwrap().slowest().next().unwrap();
    let items = batch.children().next().unwrap();
    assert_eq!((items.count(), items.self_time()), (300, ms(300)));
}

#[test]
fn every_key_of_version_1_is_written_back() {
    assert_eq!(json_of(&fixture()), fixture_json());
    assert_eq!(json_of(&explained()), explained_json());
}

#[test]
fn a_transformed_profile_survives_saving() {
    let twice = fixture().merge(&fixture()).unwrap();
    for profile in [
        fixture().folded(),
        fixture().flat(),
        fixture().since(&fixture()),
        twice.merge(&fixture()).unwrap().since(&twice),
        twice,
        hostile().folded(),
        explained().flat(),
        explained().merge(&explained()).unwrap(),
        explained().merge(&fixture()).unwrap(),
    ] {
        assert_survives_saving(&profile);
    }
}

#[test]
fn integers_become_strings_just_past_2_to_the_53() {
    for (total, written) in [
        (1u64 << 53, "9007199254740992,"),
        ((1 << 53) + 1, "\"9007199254740993\","),
    ] {
        let profile = load(&with(document(Vec::new()), "total_ns", json!(total)));
        assert_eq!(profile.total(), Duration::from_nanos(total));
        assert!(text(&profile, Format::Json).contains(&format!("\"total_ns\":{written}")));
    }
}

fn respell_numbers(value: Value, spell: fn(Number) -> Value) -> Value {
    let inner = |value| respell_numbers(value, spell);
    match value {
        Value::Number(number) => spell(number),
        Value::Array(items) => items.into_iter().map(inner).collect(),
        Value::Object(map) => map
            .into_iter()
            .map(|(key, value)| (key, inner(value)))
            .collect(),
        other => other,
    }
}

#[test]
fn a_file_that_other_tools_saved_again_reads_the_same() {
    let mut extended = with(fixture_json(), "comment", json!({"by": ["🦀"]}));
    extended["rows"][1]["colour"] = json!("red");
    extended["rows"][1]["latency"]["finished"]["p50"] = json!(1.5);
    let sorted_and_pretty = format!("{extended:#}");
    let utf16 = |mark: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        let text = format!("{mark}{sorted_and_pretty}\r\n");
        text.encode_utf16().flat_map(order).collect()
    };
    let variants = [
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
        utf16("", u16::to_le_bytes),
        utf16("", u16::to_be_bytes),
        [utf16("\u{feff}", u16::to_le_bytes), b"\n".to_vec()].concat(),
        V1.replacen(
            '{',
            &format!(r#"{{"x":{}{},"#, "[".repeat(999), "]".repeat(999)),
            1,
        )
        .into(),
        sorted_and_pretty.replace('\n', "\r\n").into(),
        format!("\u{feff}\n {V1}").into(),
        V1.replace(": 1000000000,", ": 1e9,").into(),
        respell_numbers(fixture_json(), |number| json!(number.to_string()))
            .to_string()
            .into(),
        respell_numbers(fixture_json(), |number| json!(number.as_f64()))
            .to_string()
            .into(),
    ];
    let expected = text(&fixture(), Format::Json);
    for (index, variant) in variants.iter().enumerate() {
        assert_ne!(variant, V1.as_bytes());
        let profile = Profile::read(&variant[..]).unwrap();
        assert_eq!(text(&profile, Format::Json), expected, "variant {index}");
    }
}
