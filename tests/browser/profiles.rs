//! The profiles behind the pages, recorded on a scripted clock. Times are milliseconds.

use std::{alloc::System, env, hint::black_box};

use tracing::{Span, info_span};
use tracing_timetree::{CountingAllocator, Profile};

use crate::{
    common::{self, Front, Stage, profile_of},
    service,
};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new(System);

const HOSTILE: &str = "</script><img src=x onerror=alert(1)>";

pub fn all() -> Vec<(&'static str, Profile)> {
    vec![
        ("build", build("explain=off")),
        ("explained", build("explain=on")),
        (
            "merged",
            build("explain=on").merge(&build("explain=on")).unwrap(),
        ),
        ("later", later()),
        ("service", service::profile(20)),
        ("service-later", service::profile(40)),
        ("computing", computing()),
        (
            "computing-and-service",
            computing().merge(&service::profile(20)).unwrap(),
        ),
        ("cancelled", cancelled()),
        ("measured", measured()),
        ("waits", waits()),
        ("nested", nested()),
        ("hostile", hostile()),
        ("alike", alike()),
        ("empty", profile_of("", |_| ())),
        ("instant", instant()),
        ("deep", deep()),
        ("large", large()),
    ]
}

fn computing() -> Profile {
    profile_of("", |stage| stage.spend(&info_span!("compute"), 10))
}

fn cancelled() -> Profile {
    Profile::read(&include_bytes!("../fixtures/v1-cancelled.json")[..]).unwrap()
}

// main:       |------------------- build ------------------|- upload -|     |- watch ...
//             |a.ml|- b.ml -|------ check ------|-codegen -|
// backend-1:                                    |--- emit ---|
// backend-2:                                    |--------- emit ---------|
//             0    50       200                 500        600            920     1,000
fn build(explain: &str) -> Profile {
    let stage = &Stage::new(Front::Subscriber, &format!("field=file,{explain}"));
    stage.run(|| {
        info_span!("build").in_scope(|| {
            parse(stage, "a.ml", 10);
            parse(stage, "b.ml", 30);
            check(stage);
            codegen(stage);
        });
        upload(stage);
        stage.at(920);
        let _watch = info_span!("watch").entered();
        stage.at(1_000);
        stage.snapshot()
    })
}

fn parse(stage: &Stage, file: &str, size: u64) {
    let _parse = info_span!("parse", file = %file).entered();
    for _ in 0..size {
        stage.spend(&info_span!("lex"), 2);
        stage.pass(3);
    }
}

fn check(stage: &Stage) {
    let _check = info_span!("check").entered();
    stage.pass(20);
    let infer = || info_span!("infer");
    let _infer = infer().entered();
    stage.pass(100);
    let _unify = info_span!("unify").entered();
    stage.pass(50);
    stage.spend(&infer(), 130);
}

fn codegen(stage: &Stage) {
    let _codegen = info_span!("codegen").entered();
    let parent = Span::current();
    for (name, millis) in [("backend-1", 200), ("backend-2", 400)] {
        // The clock is wound back for each thread, so that they overlap.
        stage.at(500);
        stage.on_thread(name, || {
            stage.spend(&info_span!(parent: &parent, "emit"), millis);
        });
    }
    stage.at(600);
}

/// One call in ten entries, as of a future.
fn upload(stage: &Stage) {
    let upload = info_span!("upload");
    stage.spend(&upload, 11);
    stage.pass(80);
    for _ in 0..9 {
        stage.spend(&upload, 1);
    }
}

/// As `build`, but with a row before all others and another one costliest.
fn later() -> Profile {
    let start = profile_of("", |stage| stage.spend(&info_span!("start"), 5_000));
    start.merge(&build("explain=off")).unwrap()
}

fn measured() -> Profile {
    profile_of("cpu", |stage| {
        let _allocate = info_span!("allocate", size = 4096).entered();
        black_box(vec![0u8; 4096]);
        stage.pass(1);
    })
}

/// A job of many steps, which blocks for 30 and then awaits `fetch` for 50. Five calls stay open.
fn waits() -> Profile {
    let stage = &Stage::new(Front::Subscriber, "field=step,capture=table");
    stage.run(|| {
        let job = info_span!("job");
        let fetch = info_span!(parent: &job, "fetch");
        job.in_scope(|| {
            for step in 0..20 {
                stage.spend(&info_span!("step", step), 1);
            }
            tracing_timetree::blocked(|| stage.pass(30));
            stage.spend(&fetch, 0);
        });
        stage.pass(50);
        job.in_scope(|| stage.spend(&fetch, 0));
        // Of these, the one with the table is too quick to be among its own row's slowest.
        job.in_scope(|| {
            stage.spend(&info_span!("save", table = "audit"), 1);
            (0..5).for_each(|_| stage.spend(&info_span!("save"), 2));
        });
        drop((fetch, job));
        let open = [(); 5].map(|()| info_span!("a connection that has not sent anything yet"));
        open.iter().for_each(|span| stage.spend(span, 0));
        stage.pass(5_000);
        stage.snapshot()
    })
}

/// Folding lifts the second `load` and the inner `call` to the outer `eval`.
fn nested() -> Profile {
    profile_of("", |stage| {
        let (eval, call) = (|| info_span!("eval"), || info_span!("call"));
        let load = || stage.spend(&info_span!("load", module = 1), 5);
        let _outer = eval().entered();
        let import = info_span!(
            "import",
            name_of_the_importing_module = 1,
            directories_that_were_searched = 1,
            version_that_was_asked_for = 1,
        );
        import.in_scope(load);
        drop(import);
        call().in_scope(|| {
            let _inner = eval().entered();
            load();
            call().in_scope(|| stage.spend(&info_span!("print"), 5));
        });
    })
}

fn hostile() -> Profile {
    let long = "W".repeat(300);
    let labels = [
        "<!--<script>",
        "\"'&amp;{{report}}",
        "a\n\u{1b}[1m\u{202e}",
        "解析",
        r"a\n\u{1b}[1m\u{202e}",
        "a/b&c=d#e%f",
        &long,
    ];
    profile_of("field=file,capture=id,outcome=id", |stage| {
        stage.on_thread(HOSTILE, || {
            let _open = info_span!("open", file = %HOSTILE, id = %HOSTILE).entered();
            stage.pass(90);
        });
        let _outer = info_span!("<b>__proto__</b>").entered();
        for label in labels {
            stage.spend(&info_span!("read", file = %label), 2);
        }
    })
}

/// Rows and threads whose long names differ only in their middle.
fn alike() -> Profile {
    let padding = "/a/part/that/all/share".repeat(8);
    profile_of("", |stage| {
        for word in ["Users", "Roles", "Items"] {
            let name = format!("GET {padding}/{word}{padding}");
            stage.on_thread(&name, || {
                let _serve = info_span!("serve").entered();
                stage.pass(10);
                stage.handle.record(&name, common::ms(10));
            });
        }
    })
}

fn instant() -> Profile {
    profile_of("", |stage| {
        let parent = info_span!("never entered");
        stage.spend(&info_span!(parent: &parent, "child"), 0);
    })
}

fn deep() -> Profile {
    profile_of("", |stage| {
        let mut entered = Vec::new();
        for _ in 0..1_100 {
            entered.push(info_span!("descend").entered());
            stage.pass(1);
        }
        while entered.pop().is_some() {}
    })
}

/// 100 units of 199 passes. Five calls of each fill the budget for kept calls, but their page takes
/// a debug build half a minute to write.
fn large() -> Profile {
    let calls = env::var_os("TIMETREE_FULL_PAGE").map_or(1, |_| 5);
    profile_of("field=file,capture=id", |stage| {
        for (unit, id) in (0..100u64).flat_map(|unit| (1..=calls).map(move |id| (unit, id))) {
            let _unit = info_span!("unit", file = unit, id).entered();
            stage.pass(unit);
            for pass in 0..199 {
                stage.spend(&info_span!("pass", file = pass), (unit + pass) * id);
            }
        }
    })
}
