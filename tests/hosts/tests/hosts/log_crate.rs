//! Programs whose logger is of the `log` crate.

use std::env;

use tracing::{debug, field::Empty, info_span};
use tracing_subscriber::{filter::LevelFilter, fmt, prelude::*};

use crate::{
    case::Case,
    program::{ONCE, Setup},
    script::{self, REQUESTS},
};

cases! {
    beside_env_logger_init_keeps_the_log,
    a_scoped_subscriber_that_wants_more_still_gets_it,
}

fn beside_env_logger_init_keeps_the_log() -> Case {
    let program = |_: Setup| {
        let place = env::var("PLACE").unwrap();
        if place == "first" {
            tracing_timetree::init();
        }
        let mut logger = env_logger::builder();
        logger.target(env_logger::Target::Stdout).init();
        if place == "last" {
            tracing_timetree::init();
        }
        script::run();
        let span = info_span!("late", status = Empty);
        if env::var_os("TIMETREE").is_none() {
            span.record("status", 200);
        }
        drop(info_span!("bare"));
    };
    Case::new(ONCE, program, |launch| {
        for level in ["off", "info", "debug", "warn,hosts=trace"] {
            for is_off in [false, true] {
                let run = |place| {
                    let mut launch = launch.again().env("RUST_LOG", level).env("PLACE", place);
                    if is_off {
                        launch = launch.env("TIMETREE", "off");
                    }
                    launch.env("TIMETREE_OUT", "run.json").run().with_code(0)
                };
                let expected = run("absent").stdout();
                assert_eq!(expected.contains("answer=42"), level != "off");
                for traces in ["first", "last"].map(run) {
                    assert_eq!(traces.stdout(), expected, "{level}");
                    let calls = traces.saved_calls("run.json", "request");
                    assert_eq!(calls, (!is_off).then_some(REQUESTS));
                }
            }
        }
    })
}

fn a_scoped_subscriber_that_wants_more_still_gets_it() -> Case {
    let program = |_: Setup| {
        tracing_subscriber::registry()
            .with(fmt::layer().with_filter(LevelFilter::INFO))
            .with(tracing_timetree::layer())
            .init();
        debug!("unheard");
        assert_eq!(log::max_level(), log::LevelFilter::Info);
        let verbose = fmt().with_max_level(LevelFilter::DEBUG).finish();
        tracing::subscriber::with_default(verbose, || {
            std::thread::spawn(|| log::debug!("unheard"))
                .join()
                .unwrap();
            log::debug!("scoped");
        });
    };
    Case::new(ONCE, program, |launch| {
        let log = launch.run().with_code(0).stdout();
        assert!(log.contains("scoped") && !log.contains("unheard"), "{log}");
    })
}
