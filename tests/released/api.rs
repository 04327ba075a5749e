//! What the functions give.

use std::{alloc::System, hint::black_box, io::ErrorKind, path::Path, thread};

use tracing::info_span;
use tracing_subscriber::prelude::*;
use tracing_timetree::{CountingAllocator, Format, RowKind, blocked};

use crate::{Run, ms, names, silent};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new(System);

#[test]
fn rows_and_their_figures() {
    let compile = || Run::new(silent()).compile(20);
    let worker = thread::Builder::new().name("worker".into()).spawn(compile);
    let profile = worker.unwrap().join().unwrap();
    assert_eq!(
        (profile.total(), names(&profile)),
        (ms(50), vec!["compile", "parse"])
    );

    let compile = profile.get(&["compile"]).unwrap();
    assert_eq!((compile.time(), compile.self_time()), (ms(50), ms(10)));
    let parse = compile.children().next().unwrap();
    assert_eq!(parse.parent().unwrap().key(), compile.key());
    assert_eq!(
        (parse.name(), parse.target(), parse.kind()),
        ("parse", "app::syntax", RowKind::Span)
    );
    assert_eq!([parse.calls(), parse.entries(), parse.running()], [2, 2, 0]);
    assert_eq!(
        (parse.waiting(), parse.is_detached(), parse.is_recursive()),
        (ms(0), false, false)
    );
    let location = parse.location().unwrap();
    assert!(location.file().ends_with("main.rs") && location.line() > 0);
    for samples in [parse.latency(), parse.entry_time()] {
        assert_eq!((samples.count(), samples.sum()), (2, ms(40)));
        assert_eq!(
            [
                samples.min(),
                samples.mean(),
                samples.quantile(0.5),
                samples.max()
            ],
            [ms(20); 4]
        );
    }
    let share = parse.threads().next().unwrap();
    assert_eq!((share.name(), share.calls()), (Some("worker"), 2));
    assert_eq!([share.time(), share.self_time()], [ms(40); 2]);
    assert!(share.display_name().contains("worker"));
}

#[test]
fn profiles_combine() {
    let run = Run::new(silent());
    let (first, both) = (run.compile(20), run.compile(5));
    let parse =
        |profile: tracing_timetree::Profile| profile.get(&["compile", "parse"]).unwrap().time();
    assert_eq!(parse(both.since(&first)), ms(10));
    assert_eq!(parse(both.merge(&first).unwrap()), ms(90));
    assert_eq!(both.flat().get(&["parse"]).unwrap().calls(), 4);

    fn walk(depth: u32) {
        info_span!("walk").in_scope(|| (depth > 0).then(|| walk(depth - 1)));
    }
    let profile = Run::new(silent()).record(|| walk(2));
    let folded = profile.folded();
    assert_eq!((profile.rows().len(), folded.rows().len()), (3, 1));
    assert!(folded.get(&["walk"]).unwrap().is_recursive());
}

#[test]
fn a_handle_controls_the_recording() {
    let run = Run::new(silent());
    let handle = &run.handle;
    run.compile(20);
    handle.reset();
    let profile = run.record(|| {
        let _frame = info_span!("frame").entered();
        handle.pause();
        run.pass(100);
        assert!(!handle.is_recording());
        handle.resume();
        assert!(handle.is_recording() && handle.in_span());
        run.pass(10);
        handle.exclude(ms(3));
        blocked(|| run.pass(5));
        handle.record("gpu", ms(7));
    });
    assert_eq!(profile.get(&["frame"]).unwrap().self_time(), ms(7));
    for (name, kind, millis) in [
        ("(excluded)", RowKind::Excluded, 3),
        ("(blocked)", RowKind::Blocked, 5),
        ("gpu", RowKind::Span, 7),
    ] {
        let row = profile.get(&["frame", name]).unwrap();
        assert_eq!((row.kind(), row.time()), (kind, ms(millis)));
    }
    assert_eq!(profile.total(), ms(15));
    handle.finish().unwrap();
}

#[test]
fn a_layer_counts_allocations() {
    let layer = silent().layer();
    let handle = layer.handle();
    tracing::subscriber::with_default(tracing_subscriber::registry().with(layer), || {
        info_span!("load").in_scope(|| drop(black_box(vec![1u8; 4096])));
    });
    let memory = handle.snapshot().get(&["load"]).unwrap().memory().unwrap();
    assert_eq!([memory.allocations(), memory.self_allocations()], [1; 2]);
    assert_eq!(
        [memory.bytes(), memory.self_bytes(), memory.peak_bytes()],
        [4096; 3]
    );
    assert_eq!(memory.net_bytes(), 0);
}

#[test]
fn each_extension_is_saved_if_its_feature_is_on() {
    let profile = Run::new(silent()).compile(20);
    let directory = tempfile::tempdir().unwrap();
    for (name, format, is_on) in [
        ("r.json", Format::Json, cfg!(feature = "json")),
        ("r.folded", Format::Folded, cfg!(feature = "export")),
        ("r.pb.gz", Format::Pprof, cfg!(feature = "export")),
        ("r.csv", Format::Csv, cfg!(feature = "export")),
        ("r.prom", Format::OpenMetrics, cfg!(feature = "export")),
        ("R.HTML", Format::Html, cfg!(feature = "export")),
    ] {
        assert_eq!(Format::from_path(Path::new(name)), Some(format));
        let saved = profile.save(directory.path().join(name));
        let expected = if is_on {
            Ok(())
        } else {
            Err(ErrorKind::Unsupported)
        };
        assert_eq!(saved.map_err(|error| error.kind()), expected, "{name}");
    }
    let unknown = profile.save(directory.path().join("r.txt"));
    assert_eq!(unknown.unwrap_err().kind(), ErrorKind::InvalidInput);
}

#[cfg(feature = "json")]
#[test]
fn profiles_are_read_back() {
    use tracing_timetree::Profile;

    let mut json = Vec::new();
    Run::new(silent())
        .compile(20)
        .write(Format::Json, &mut json)
        .unwrap();
    assert_eq!(Profile::read(&json[..]).unwrap().total(), ms(50));
    assert_eq!(
        Profile::read(&json[..20]).unwrap_err().kind(),
        ErrorKind::InvalidData
    );

    let saved = Profile::read(&include_bytes!("../fixtures/v1.json")[..]).unwrap();
    assert_eq!(
        (saved.rows().len(), saved.get(&["compile"]).unwrap().time()),
        (16, ms(1_000))
    );
}

/// On the release, this shows that its reader opens what later ones save.
#[cfg(feature = "json")]
#[test]
fn a_file_with_later_keys_opens() {
    let file = include_bytes!("../fixtures/v1-explained.json");
    let profile = tracing_timetree::Profile::read(&file[..]).unwrap();
    assert_eq!((profile.rows().len(), profile.total()), (11, ms(5_000)));
    let search = profile.get(&["request", "search"]).unwrap();
    assert_eq!((search.calls(), search.latency().max()), (3, ms(460)));
}
