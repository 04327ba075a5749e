//! `TIMETREE_OUT`.

use std::{
    env, fs,
    io::{self, ErrorKind},
    path::Path,
};

use crate::{
    case::Case,
    child::{Launch, Traces, WORK, assert_one_report},
    periodic::{await_saves, count_readings},
    program::*,
    sys,
};

cases! {
    several_files_and_the_process_id,
    #[cfg(target_os = "linux")]
    the_process_id_in_a_name_that_is_not_text,
    quiet_saves_without_printing,
    #[cfg(feature = "export")]
    the_extension_picks_the_format,
    #[cfg(not(feature = "export"))]
    a_format_whose_feature_is_off_is_saved_as_json,
    an_unknown_extension_is_saved_as_json,
    an_unwritable_path_is_reported_at_the_start,
    a_directory_made_later_gets_its_file,
    finish_returns_a_failed_save,
    a_file_size_limit_loses_only_the_file,
    a_change_of_directory_does_not_move_the_file,
    a_failed_try_init_leaves_the_files_alone,
    an_unwritable_path_warns_once_on_every_occasion,
    a_path_that_fails_later_warns_then,
    a_fifo_is_refused_and_blocks_nothing,
    an_empty_profile_replaces_no_file,
    an_empty_profile_is_saved_where_there_is_no_file,
}

fn save_to(paths: &str, launch: Launch) -> Traces {
    launch.env("TIMETREE_OUT", paths).run().with_code(0)
}

fn several_files_and_the_process_id() -> Case {
    Case::new(ALL, work_and_return, |launch| {
        let paths = "a.json::run-{pid}.json:a.json";
        let child = launch.env("TIMETREE_OUT", paths).start();
        let names = ["a.json".to_owned(), format!("run-{}.json", child.pid())];
        let traces = child.wait().with_code(0);
        traces.assert_one_report(&[WORK]);
        assert_eq!(traces.files(), names);
        for name in &names {
            assert_eq!(traces.saved_calls(name, "work"), Some(1));
        }
    })
}

#[cfg(target_os = "linux")]
fn the_process_id_in_a_name_that_is_not_text() -> Case {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    Case::new(ONCE, work_and_return, |launch| {
        let path = OsStr::from_bytes(b"\xe9{pid}.json");
        let child = launch.env("TIMETREE_OUT", path).start();
        let name = [b"\xe9", format!("{}.json", child.pid()).as_bytes()].concat();
        let traces = child.wait().with_code(0);
        assert!(traces.path("").join(OsStr::from_bytes(&name)).exists());
    })
}

fn quiet_saves_without_printing() -> Case {
    Case::new(EXIT_AND_DROP, work_and_return, |launch| {
        let traces = save_to("run.json", launch.env("TIMETREE", "quiet"));
        assert_eq!(traces.stderr(), "");
        assert_eq!(traces.saved_calls("run.json", "work"), Some(1));
    })
}

#[cfg(feature = "export")]
fn the_extension_picks_the_format() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let traces = save_to("r.folded:r.csv:r.prom:r.html:r.pb.gz", launch);
        assert_eq!(traces.warnings().len(), 0);
        assert!(traces.text("r.folded").starts_with("work "));
        assert_eq!(traces.text("r.csv").lines().count(), 2);
        assert!(traces.text("r.prom").ends_with("# EOF\n"));
        assert!(traces.text("r.html").contains("</html>"));
        assert_eq!(fs::read(traces.path("r.pb.gz")).unwrap()[..2], [0x1f, 0x8b]);
    })
}

#[cfg(not(feature = "export"))]
fn a_format_whose_feature_is_off_is_saved_as_json() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let traces = save_to("run.html", launch);
        traces.assert_one_warning(&["feature `export`", "saving run.html.json instead"]);
        assert_eq!(traces.files(), ["run.html.json"]);
        assert_eq!(traces.saved_calls("run.html.json", "work"), Some(1));
    })
}

fn an_unknown_extension_is_saved_as_json() -> Case {
    Case::new(ONCE, work_and_return, |launch| {
        let traces = save_to("run.txt", launch);
        traces.assert_one_warning(&[".folded", "saving run.txt.json instead"]);
        assert_eq!(traces.saved_calls("run.txt.json", "work"), Some(1));
    })
}

fn an_unwritable_path_is_reported_at_the_start() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        stop_at("built");
        work();
    };
    Case::new(GLOBAL, program, |launch| {
        let paths = "missing/run.json:good.json";
        let mut child = launch.env("TIMETREE_OUT", paths).start();
        child.reach("built");
        let warning = ["cannot save missing/run.json", "No such file"];
        child.traces.assert_one_warning(&warning);
        assert_eq!(child.traces.files().len(), 0);

        child.resume();
        let traces = child.wait().with_code(0);
        traces.assert_one_report(&[WORK]);
        traces.assert_one_warning(&warning);
        assert_eq!(traces.files(), ["good.json"]);
    })
}

fn a_directory_made_later_gets_its_file() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        fs::create_dir("out").unwrap();
    };
    Case::new(ONCE, program, |launch| {
        let traces = save_to("out/run.json", launch);
        assert_eq!(traces.saved_calls("out/run.json", "work"), Some(1));
    })
}

fn finish_returns_a_failed_save() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        let error = installed.handle.finish().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound);
        assert!(error.to_string().contains("missing/run.json"));
    };
    Case::new(ONCE, program, |launch| {
        let traces = save_to("missing/run.json:good.json", launch);
        traces.assert_one_report(&[WORK]);
        assert_eq!(traces.files(), ["good.json"]);
    })
}

/// SIGXFSZ is fatal, and the program itself never went past the limit.
fn a_file_size_limit_loses_only_the_file() -> Case {
    let program = |setup| {
        sys::limit_file_size(Some(0));
        work_and_return(setup);
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        // The limit holds for a file, and not for a pipe.
        let (reader, pipe) = io::pipe().unwrap();
        assert_eq!(save_to("run.json", launch.stderr(pipe)).files().len(), 0);
        let text = io::read_to_string(reader).unwrap();
        assert_one_report(&text, &[WORK]);
        assert!(text.contains("run.json: File too large"), "{text}");
    })
}

fn a_change_of_directory_does_not_move_the_file() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install();
        work();
        fs::create_dir("elsewhere").unwrap();
        env::set_current_dir("elsewhere").unwrap();
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        let traces = save_to("run.json", launch);
        assert_eq!(traces.saved_calls("run.json", "work"), Some(1));
    })
}

fn a_failed_try_init_leaves_the_files_alone() -> Case {
    let program = |setup: Setup| {
        let installed = setup.install();
        work();
        installed.handle.finish().unwrap();
        assert!(Path::new("run.json").exists());
        // Its thread for `every` has had turns by the time that it fails.
        let (_, second) = setup.build(builder().with_clock(count_readings));
        await_saves();
        tracing::dispatcher::set_global_default(second).unwrap_err();
    };
    Case::new(GLOBAL, program, |launch| {
        let traces = save_to("run.json", launch.env("TIMETREE", "every=1ms"));
        assert_eq!(traces.saved_calls("run.json", "work"), Some(1));
    })
}

fn an_unwritable_path_warns_once_on_every_occasion() -> Case {
    let program = |setup: Setup| {
        let _installed = setup.install_from(builder().with_clock(count_readings));
        work();
        await_saves();
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        for paths in ["missing/run.json:missing/run.json", "missing/run.txt"] {
            let traces = save_to(paths, launch.again().env("TIMETREE", "every=1ms"));
            traces.assert_one_warning(&["cannot save missing/run.", "No such file"]);
        }
    })
}

fn a_path_that_fails_later_warns_then() -> Case {
    let program = |setup: Setup| {
        fs::create_dir("out").unwrap();
        let _installed = setup.install();
        work();
        fs::remove_dir("out").unwrap();
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        save_to("out/run.json", launch).assert_one_warning(&["out/run.json", "No such file"]);
    })
}

fn a_fifo_is_refused_and_blocks_nothing() -> Case {
    let program = |setup| {
        sys::make_fifo(c"run.json");
        work_and_return(setup);
    };
    Case::new(EXIT_AND_DROP, program, |launch| {
        let traces = save_to("run.json", launch);
        traces.assert_one_report(&[WORK]);
        traces.assert_one_warning(&["run.json", "not a regular file"]);
    })
}

fn an_empty_profile_replaces_no_file() -> Case {
    let program = |setup: Setup| {
        for name in ["a.json", "b.json"] {
            fs::write(name, "a real run").unwrap();
        }
        let installed = setup.install_from(builder().with_clock(count_readings));
        await_saves();
        if env::var_os("FINISH").is_some() {
            installed.handle.finish().unwrap();
        }
    };
    Case::new(ALL, program, |launch| {
        for launch in [launch.again().env("FINISH", ""), launch] {
            let traces = save_to("a.json:b.json", launch.env("TIMETREE", "every=1ms"));
            traces.assert_one_warning(&["empty profile does not replace", "a.json", "b.json"]);
            assert_eq!(traces.stderr().lines().count(), 1);
            assert_eq!(
                ["a.json", "b.json"].map(|name| traces.text(name)),
                ["a real run"; 2]
            );
        }
    })
}

fn an_empty_profile_is_saved_where_there_is_no_file() -> Case {
    Case::new(
        GLOBAL,
        |setup| drop(setup.install()),
        |launch| {
            let traces = save_to("run.json", launch);
            assert_eq!(traces.saved_calls("run.json", "work"), Some(0));
            assert_eq!(traces.stderr(), "");
        },
    )
}
