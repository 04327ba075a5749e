//! `watch` in a pseudo-terminal. What it draws is tested beside its code.

#![allow(unsafe_code, reason = "the standard library has no pseudo-terminals")]

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{AsRawFd, FromRawFd},
        unix::process::{CommandExt, ExitStatusExt},
    },
    process::{Child, ExitStatus},
    ptr::null_mut,
    thread,
    time::{Duration, Instant},
};

use crate::{
    runs::{before, steps},
    workspace::{Ending, Workspace, assert_has},
};

const LEAVE_FULL_SCREEN: &str = "\x1b[?1049l";
const SHOW_CURSOR: &str = "\x1b[?25h";

#[track_caller]
fn poll<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(45);
    loop {
        match probe() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "waited in vain"),
        }
        thread::sleep(Duration::from_millis(5));
    }
}

struct Watching {
    child: Child,
    /// The side of the terminal with the keyboard and the screen.
    ours: Option<File>,
}

impl Watching {
    fn start(workspace: &Workspace) -> Self {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: the pointers are valid or null, and each new descriptor gets one owner.
        let (ours, theirs) = unsafe {
            let opened = libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut());
            assert_eq!(opened, 0);
            libc::fcntl(ours, libc::F_SETFD, libc::FD_CLOEXEC);
            libc::fcntl(theirs, libc::F_SETFD, libc::FD_CLOEXEC);
            libc::fcntl(ours, libc::F_SETFL, libc::O_NONBLOCK);
            (File::from_raw_fd(ours), File::from_raw_fd(theirs))
        };
        resize(&ours, 40);
        let mut process = workspace.process("watch live.json");
        let side = || theirs.try_clone().unwrap();
        process.stdin(side()).stdout(side()).stderr(side());
        // SAFETY: both calls are safe between fork and exec.
        unsafe {
            process.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let (child, ours) = (process.spawn().unwrap(), Some(ours));
        Self { child, ours }
    }

    fn terminal(&self) -> &File {
        self.ours.as_ref().unwrap()
    }

    /// Reads on until `text` has been written.
    #[track_caller]
    fn sees(&self, text: &str) {
        let (mut written, mut byte) = (Vec::new(), [0]);
        poll(|| {
            while !written.ends_with(text.as_bytes()) {
                self.terminal().read_exact(&mut byte).ok()?;
                written.extend(byte);
            }
            Some(())
        });
    }

    fn echoes(&self) -> bool {
        // SAFETY: all zeros are valid settings, and the call only fills them in.
        unsafe {
            let mut settings: libc::termios = std::mem::zeroed();
            assert_eq!(
                libc::tcgetattr(self.terminal().as_raw_fd(), &mut settings),
                0
            );
            settings.c_lflag & libc::ECHO != 0
        }
    }

    fn signal(&self, signal: i32) {
        // SAFETY: this takes no pointer, and the child has not been waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
    }

    #[track_caller]
    fn gives_the_terminal_back(&self) {
        self.sees(LEAVE_FULL_SCREEN);
        self.sees(SHOW_CURSOR);
        assert!(self.echoes());
    }

    fn end(mut self) -> ExitStatus {
        poll(|| self.child.try_wait().unwrap())
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn resize(terminal: &File, ws_col: u16) {
    let size = libc::winsize {
        ws_row: 24,
        ws_col,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: this request reads one `winsize`.
    let result = unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCSWINSZ, &size) };
    assert_eq!(result, 0, "{}", io::Error::last_os_error());
}

fn of_a_profile() -> (Workspace, Watching) {
    let workspace = Workspace::new();
    workspace.save("live.json", &before());
    let watching = Watching::start(&workspace);
    watching.sees("compile");
    assert!(!watching.echoes());
    (workspace, watching)
}

#[test]
fn it_follows_the_file_and_the_size_until_a_key_ends_it() {
    for key in [b"q", b"\x03"] {
        let (workspace, watching) = of_a_profile();
        workspace.save("live.json", &steps([("RESTARTED", 1.0)]));
        watching.sees("RESTARTED");
        resize(watching.terminal(), 160);
        watching.sees("Max");
        watching.terminal().write_all(key).unwrap();
        watching.gives_the_terminal_back();
        assert_eq!(watching.end().code(), Some(0));
    }
}

#[test]
fn a_signal_ends_it_with_the_terminal_restored() {
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        let (_workspace, watching) = of_a_profile();
        watching.signal(signal);
        watching.gives_the_terminal_back();
        assert_eq!(watching.end().signal(), Some(signal));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_ends_it_with_the_terminal_restored() {
    use crate::memory::{LIMIT_KIB, SHORTAGE, many_labels};

    let (workspace, watching) = of_a_profile();
    let limit = libc::rlimit {
        rlim_cur: LIMIT_KIB * 1024,
        rlim_max: LIMIT_KIB * 1024,
    };
    let child = watching.child.id() as i32;
    // SAFETY: the pointers are valid or null, and the child has not been waited for.
    let result = unsafe { libc::prlimit(child, libc::RLIMIT_AS, &limit, null_mut()) };
    assert_eq!(result, 0);
    workspace.write("live.json", many_labels());
    watching.gives_the_terminal_back();
    watching.sees(SHORTAGE);
    assert_eq!(watching.end().code(), Some(2));
}

#[test]
fn it_ends_with_its_terminal() {
    let (_workspace, mut watching) = of_a_profile();
    watching.ours = None;
    let status = watching.end();
    assert!(status.signal() == Some(libc::SIGHUP) || status.code() == Some(2));
}

#[test]
fn it_refuses_what_it_cannot_follow_and_a_pipe() {
    let workspace = Workspace::new();
    workspace.save("live.json", &before());
    let cases = [
        ("live.json", "watch needs a terminal"),
        ("-", "not standard input"),
        ("missing/live.json", "error: missing/live.json: "),
        ("live.json --sort size", "sort=size"),
    ];
    for (words, cause) in cases {
        assert_has(&workspace.run(&format!("watch {words}")).refusal(), cause);
    }
}
