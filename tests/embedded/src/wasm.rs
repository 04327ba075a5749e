//! `wasm32-unknown-unknown` has no clock, thread, file or process. A failed assertion is a trap.

use std::{
    io::{self, Write},
    mem, panic,
    sync::Mutex,
    time::Duration,
};

use tracing::{Dispatch, dispatcher, info_span};
use tracing_subscriber::prelude::*;
use tracing_timetree::{Builder, ClockSource, Format, Handle, Profile, blocked};

use crate::{builder, work};

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn print(text: *const u8, length: usize);
}

static WRITTEN: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Buffer;

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        WRITTEN.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn take_written() -> String {
    String::from_utf8(mem::take(&mut WRITTEN.lock().unwrap())).unwrap()
}

type Front = fn(Builder) -> (Handle, Dispatch);

fn layer(builder: Builder) -> (Handle, Dispatch) {
    let layer = builder.layer();
    let handle = layer.handle();
    (handle, tracing_subscriber::registry().with(layer).into())
}

fn subscriber(builder: Builder) -> (Handle, Dispatch) {
    let subscriber = builder.subscriber();
    (subscriber.handle(), subscriber.into())
}

#[unsafe(no_mangle)]
extern "C" fn run() {
    panic::set_hook(Box::new(|panic| {
        let message = panic.to_string();
        print(message.as_ptr(), message.len());
    }));
    for front in [layer, subscriber] {
        records_nothing(front, tracing_timetree::builder());
        records_nothing(
            front,
            tracing_timetree::builder().with_clock_source(ClockSource::Os),
        );
        records_nothing(front, builder().with_off(true));
        reports_at_a_drop(front);
        warns_of_what_it_cannot_do(front);
        controls_and_exports(front);
    }
    let handle = tracing_timetree::init();
    work();
    assert_eq!(handle.snapshot().rows().count(), 0);
}

fn records_nothing(front: Front, builder: Builder) {
    let (handle, dispatch) = front(builder.with_slow(Duration::ZERO).with_writer(|| Buffer));
    dispatcher::with_default(&dispatch, || blocked(work));
    assert!(!handle.is_recording());
    handle.pause();
    handle.resume();
    handle.reset();
    assert_eq!(handle.snapshot().rows().count(), 0);
    handle.finish().unwrap();
    drop(dispatch);
    assert_eq!(take_written(), "");
}

fn reports_at_a_drop(front: Front) {
    let builder = builder().with_settings("slow=1ms,field=file").unwrap();
    let (_, dispatch) = front(builder.with_writer(|| Buffer));
    dispatcher::with_default(&dispatch, work);
    assert_eq!(take_written(), "work of a took 10ms\n");
    drop(dispatch);
    let report = take_written();
    assert!(
        report.contains("work{file=a} | 10.00 ms |     1 |"),
        "{report}"
    );
}

fn warns_of_what_it_cannot_do(front: Front) {
    let builder = builder()
        .with_settings("cpu,every=1s,blocked_trace")
        .unwrap();
    let (handle, dispatch) = front(
        builder
            .with_output_file("{pid}.json")
            .with_writer(|| Buffer),
    );
    dispatcher::with_default(&dispatch, || info_span!("wait").in_scope(|| blocked(work)));
    handle.finish().unwrap_err();
    let text = take_written();
    for part in [
        "cannot save",
        "`cpu`",
        "`every`",
        "blocked took",
        "Timing Results",
    ] {
        assert!(text.contains(part), "no {part} in {text}");
    }
}

fn controls_and_exports(front: Front) {
    let (handle, dispatch) = front(builder());
    dispatcher::with_default(&dispatch, || {
        work();
        handle.reset();
        handle.pause();
        work();
        handle.resume();
        (0..1_000).for_each(|_| work());
    });
    let profile = handle.snapshot();
    let written = |format| {
        let mut bytes = Vec::new();
        profile.write(format, &mut bytes).unwrap();
        bytes
    };
    let read = Profile::read(&written(Format::Json)[..]).unwrap();
    assert_eq!(read.get(&["work"]).unwrap().time(), Duration::from_secs(10));
    assert_eq!(written(Format::Folded), b"work 10000000000\n");
    for format in [
        Format::Pprof,
        Format::Csv,
        Format::OpenMetrics,
        Format::Html,
    ] {
        assert!(!written(format).is_empty());
    }
    handle.finish().unwrap();
}
