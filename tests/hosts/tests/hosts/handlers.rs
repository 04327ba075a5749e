//! A program's own handler for SIGINT and SIGTERM alone decides how it ends.

use std::{env, sync::mpsc, thread};

use libc::{SIGINT, SIGTERM};
use tokio::signal::unix::{SignalKind, signal};

use crate::{case::Case, child::WORK, program::*, sys};

cases! {
    a_handler_set_before_or_after_ours_decides_alone,
    the_signal_that_has_no_handler_gives_the_report,
}

/// Sets the handlers, and returns a function that waits for a signal.
fn set_handler(name: &str) -> Box<dyn FnOnce()> {
    let (sender, receiver) = mpsc::channel();
    let send = move || sender.send(()).unwrap();
    match name {
        "tokio" | "tokio for SIGINT" => {
            let runtime = tokio::runtime::Runtime::new().unwrap();
            let mut kinds = vec![SignalKind::interrupt()];
            kinds.extend((name == "tokio").then(SignalKind::terminate));
            for kind in kinds {
                let mut signals = runtime.block_on(async { signal(kind) }).unwrap();
                let send = send.clone();
                runtime.spawn(async move { signals.recv().await.map(|()| send()) });
            }
            std::mem::forget(runtime);
        }
        "signal-hook" => {
            let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]).unwrap();
            thread::spawn(move || signals.forever().for_each(|_| send()));
        }
        "ctrlc" => ctrlc::set_handler(send).unwrap(),
        "ctrlc's try_set_handler" => ctrlc::try_set_handler(send).unwrap(),
        _ => panic!("no handler is named {name}"),
    }
    Box::new(move || receiver.recv().unwrap())
}

fn serve(setup: Setup) {
    // ctrlc takes this one too, and refuses it if it is ignored, as under `nohup`.
    sys::restore_default(signal_hook::consts::SIGHUP);
    let (name, when) = (env::var("HANDLER").unwrap(), env::var("WHEN").unwrap());
    let early = (when == "before").then(|| set_handler(&name));
    let _installed = setup.install();
    if when == "after ours" {
        sys::await_handler(SIGTERM);
    }
    let wait_for_signal = early.unwrap_or_else(|| set_handler(&name));
    if when != "after ours" {
        outlast_start_up();
    }
    println!("ready");
    wait_for_signal();
    // A handler of ours that had acted would have ended the process by now.
    outlast_start_up();
    work();
}

fn a_handler_set_before_or_after_ours_decides_alone() -> Case {
    Case::new(ONCE, serve, |launch| {
        let mut servers = Vec::new();
        for handler in ["tokio", "signal-hook", "ctrlc", "ctrlc's try_set_handler"] {
            for when in ["before", "during start-up", "after ours"] {
                // This one refuses to replace a handler, which is why we wait for start-up to end.
                if (handler, when) != ("ctrlc's try_set_handler", "after ours") {
                    for signal in [SIGINT, SIGTERM] {
                        let launch = launch.again().env("HANDLER", handler).env("WHEN", when);
                        let server = launch.start();
                        server.reach("ready");
                        server.signal(signal);
                        servers.push(server);
                    }
                }
            }
        }
        for server in servers {
            server.wait().with_code(0).assert_one_report(&[WORK]);
        }
    })
}

fn the_signal_that_has_no_handler_gives_the_report() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        let _never = set_handler("tokio for SIGINT");
        work();
        sys::await_handler(SIGTERM);
        stop_at("ready");
    };
    Case::new(ONCE, program, |launch| {
        let server = launch.start();
        server.reach("ready");
        server.signal(SIGINT);
        server.signal(SIGTERM);
        server.wait().by_signal(SIGTERM).assert_one_report(&[WORK]);
    })
}
