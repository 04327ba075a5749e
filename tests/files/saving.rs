use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::Path,
    thread,
};

use tracing_timetree::{Format, Profile};

use crate::support::*;

fn open(path: &Path) -> Profile {
    Profile::read(File::open(path).unwrap()).unwrap()
}

#[test]
fn the_extension_names_the_format() {
    for (path, format) in [
        ("a.b/run.1.JSON", Some(Format::Json)),
        ("run.folded", Some(Format::Folded)),
        ("run.pb.gz", Some(Format::Pprof)),
        ("run.csv", Some(Format::Csv)),
        ("run.prom", Some(Format::OpenMetrics)),
        ("run.html", Some(Format::Html)),
        ("run.json.gz", None),
        ("run.json/profile", None),
        ("json", None),
        ("", None),
    ] {
        assert_eq!(Format::from_path(Path::new(path)), format, "{path}");
    }
}

#[test]
fn an_unknown_extension_lists_the_known_ones() {
    let directory = tempfile::tempdir().unwrap();
    let error = fixture()
        .save(directory.path().join("run.txt"))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidInput);
    assert!(error.to_string().contains(".json, .folded, .pb.gz"));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 0);
}

#[cfg(not(feature = "export"))]
#[test]
fn a_format_that_is_off_names_its_feature() {
    let error = fixture().write(Format::Pprof, io::sink()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains("feature `export`"));
}

#[test]
fn threads_that_save_to_one_path_never_show_half_a_file() {
    let directory = tempfile::tempdir().unwrap();
    // As long as a name can be, so the temporary one must not add to it.
    let path = directory.path().join("n".repeat(250) + ".json");
    let profiles = [fixture(), fixture().flat(), fixture().folded()];
    let sizes = profiles.each_ref().map(|profile| profile.rows().len());
    thread::scope(|scope| {
        for profile in &profiles {
            scope.spawn(|| {
                for _ in 0..10 {
                    profile.save(&path).unwrap();
                    assert!(sizes.contains(&open(&path).rows().len()));
                }
            });
        }
    });
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let directory = tempfile::tempdir().unwrap();
    let [link, real] = ["latest.json", "run.json"].map(|name| directory.path().join(name));
    symlink("run.json", &link).unwrap();
    fixture().flat().save(&link).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();

    fixture().save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(open(&real).rows().len(), 16);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_reader_keeps_the_whole_of_the_file_that_it_opened() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.json");
    fixture().save(&path).unwrap();
    let reader = File::open(&path).unwrap();

    fixture().flat().save(&path).unwrap();
    assert_eq!(Profile::read(reader).unwrap().rows().len(), 16);
    assert_eq!(open(&path).rows().len(), fixture().flat().rows().len());
}

#[cfg(windows)]
#[test]
fn a_file_whose_reader_forbids_a_rename_is_saved() {
    use std::os::windows::fs::OpenOptionsExt;

    const SHARE_READ_AND_WRITE: u32 = 3;
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.json");
    fs::write(&path, "old").unwrap();
    let _reader = File::options()
        .read(true)
        .share_mode(SHARE_READ_AND_WRITE)
        .open(&path)
        .unwrap();

    fixture().save(&path).unwrap();
    assert_eq!(open(&path).rows().len(), 16);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_hard_link_is_kept_as_the_file_grows_and_shrinks() {
    let directory = tempfile::tempdir().unwrap();
    let [path, link] = ["run.json", "link.json"].map(|name| directory.path().join(name));
    fs::write(&path, "old").unwrap();
    fs::hard_link(&path, &link).unwrap();
    for profile in [fixture(), load(&document(Vec::new()))] {
        profile.save(&path).unwrap();
        assert_eq!(fs::read(&link).unwrap(), bytes(&profile, Format::Json));
    }
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
}

#[cfg(feature = "export")]
#[test]
fn a_profile_that_cannot_be_encoded_leaves_the_old_file() {
    let mut centuries = document(Vec::new());
    centuries["total_ns"] = u64::MAX.to_string().into();
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("run.pb.gz");
    fs::write(&path, "old").unwrap();

    let error = load(&centuries).save(&path).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[test]
fn a_new_file_has_the_permissions_of_any_other() {
    let directory = tempfile::tempdir().unwrap();
    let [ours, plain] = ["run.json", "plain"].map(|name| directory.path().join(name));
    fixture().save(&ours).unwrap();
    fs::write(&plain, "").unwrap();
    let [ours, plain] = [ours, plain].map(|path| path.metadata().unwrap().permissions());
    assert_eq!(ours, plain);
}

#[cfg(unix)]
#[test]
fn a_special_file_is_not_replaced() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("s.json");
    let _socket = std::os::unix::net::UnixListener::bind(&path).unwrap();
    assert_eq!(
        fixture().save(&path).unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    assert!(!path.is_file());
}

#[test]
fn a_writers_error_keeps_its_kind() {
    struct ClosedPipe;
    impl Write for ClosedPipe {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(ErrorKind::BrokenPipe.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    // The small one fails only at the flush.
    for profile in [fixture(), hostile()] {
        for &format in FORMATS {
            let error = profile.write(format, ClosedPipe).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::BrokenPipe, "{format:?}");
        }
    }
}
