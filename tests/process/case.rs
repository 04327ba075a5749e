//! Runs every case's check, or else the one program that a check has asked for.

use std::{env, sync::RwLock};

use libtest_mimic::{Arguments, Trial};

use crate::{child::Launch, program::Setup, sys};

/// Lists a module's cases, which are named after their functions.
macro_rules! cases {
    ($($(#[$condition:meta])* $case:ident,)*) => {
        pub fn cases() -> Vec<(&'static str, $crate::case::Case)> {
            vec![$($(#[$condition])* (concat!(module_path!(), "::", stringify!($case)), $case()),)*]
        }
    };
}

/// Holds the name of the trial whose program this process is.
pub const TRIAL_VARIABLE: &str = "PROCESS_TEST_TRIAL";

/// Many cases spend seconds waiting for a stream or a file that is stuck, and use no CPU meanwhile.
const TEST_THREADS: usize = 12;

pub struct Case {
    setups: &'static [Setup],
    program: fn(Setup),
    check: fn(Launch),
    is_ignored: bool,
    runs_alone: bool,
}

impl Case {
    pub fn new(setups: &'static [Setup], program: fn(Setup), check: fn(Launch)) -> Self {
        Self {
            setups,
            program,
            check,
            is_ignored: false,
            runs_alone: false,
        }
    }

    /// For a program that takes every core.
    pub fn alone(self) -> Self {
        Self {
            runs_alone: true,
            ..self
        }
    }

    pub fn ignored(self) -> Self {
        Self {
            is_ignored: true,
            ..self
        }
    }
}

pub fn run(modules: impl IntoIterator<Item = Vec<(&'static str, Case)>>) {
    static MACHINE: RwLock<()> = RwLock::new(());
    let wanted = env::var(TRIAL_VARIABLE).ok();
    let mut trials = Vec::new();
    for (path, case) in modules.into_iter().flatten() {
        for &setup in case.setups {
            let name = format!("{}::{setup:?}", path.trim_start_matches("process::unix::"));
            if wanted.as_ref() == Some(&name) {
                sys::start_clean();
                return (case.program)(setup);
            }
            trials.push(
                Trial::test(name.clone(), move || {
                    let _alone = case.runs_alone.then(|| MACHINE.write());
                    let _shared = (!case.runs_alone).then(|| MACHINE.read());
                    (case.check)(Launch::new(&name));
                    Ok(())
                })
                .with_ignored_flag(case.is_ignored),
            );
        }
    }
    assert_eq!(wanted, None, "there is no such program");
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert(TEST_THREADS);
    libtest_mimic::run(&arguments, trials).exit()
}
