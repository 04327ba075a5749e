//! `examples/axum` as a process with two workers, stopped by Ctrl-C.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpStream},
    process::{Child, Command, Stdio},
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use tempfile::TempDir;
use tracing_timetree::{FindingKind, Profile};

use crate::{counts, path_of};

struct Shop {
    process: Child,
    address: SocketAddr,
    directory: TempDir,
    _alone: MutexGuard<'static, ()>,
}

impl Shop {
    fn start() -> Self {
        // One shop's load would be another's trouble.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let alone = ONE_AT_A_TIME.lock().unwrap_or_else(|it| it.into_inner());
        let directory = TempDir::new().unwrap();
        let mut process = Command::new(env!("CARGO_BIN_EXE_shop"))
            .envs([
                ("PORT", "0"),
                ("TOKIO_WORKER_THREADS", "2"),
                ("TIMETREE_OUT", "run.json"),
            ])
            .current_dir(&directory)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line.trim().strip_prefix("listening on http://").unwrap();
        Self {
            address: address.parse().unwrap(),
            process,
            directory,
            _alone: alone,
        }
    }

    fn get(&self, path: &str) -> String {
        let mut stream = TcpStream::connect(self.address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        let request = format!("GET {path} HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// Four customers check out for so many `rounds`, while so many other clients ask for `trouble`.
    fn serve(&self, rounds: u32, clients: usize, trouble: &str) {
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            for _ in 0..clients {
                scope.spawn(|| {
                    while !is_over.load(Relaxed) {
                        self.get(trouble);
                        thread::sleep(Duration::from_millis(100));
                    }
                });
            }
            let customer = || {
                for user in 1..=rounds {
                    assert!(
                        self.get(&format!("/users/{user}"))
                            .ends_with(&format!("user {user}"))
                    );
                    self.get(&format!("/checkout/{user}"));
                }
            };
            let results = [(); 4].map(|()| scope.spawn(customer)).map(|it| it.join());
            is_over.store(true, Relaxed);
            assert!(results.iter().all(Result::is_ok));
        });
    }

    fn stop(mut self) -> Profile {
        // SAFETY: it is our own child, and has not been waited for. A background job ignores SIGINT.
        unsafe { libc::kill(self.process.id() as i32, libc::SIGTERM) };
        let (mut log, mut report) = (String::new(), String::new());
        self.process
            .stderr
            .take()
            .unwrap()
            .read_to_string(&mut report)
            .unwrap();
        self.process
            .stdout
            .take()
            .unwrap()
            .read_to_string(&mut log)
            .unwrap();
        println!("{report}");
        assert!(report.contains("Timing Results"));
        assert!(log.lines().all(|line| line.contains("WARN")), "{log}");
        Profile::read(File::open(self.directory.path().join("run.json")).unwrap()).unwrap()
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn first_finding_with(rounds: u32, clients: usize, trouble: &str) -> (FindingKind, String) {
    let shop = Shop::start();
    shop.serve(rounds, clients, trouble);
    let profile = shop.stop();
    let first = &profile.findings()[0];
    (first.kind(), path_of(first.row().unwrap()))
}

#[test]
fn a_healthy_shop_has_each_request_once_and_blames_nobody() {
    let shop = Shop::start();
    shop.get("/hunter2");
    thread::scope(|scope| {
        let customers = scope.spawn(|| shop.serve(40, 0, ""));
        while !customers.is_finished() {
            assert!(shop.get("/metrics").ends_with("# EOF\n"));
            thread::sleep(Duration::from_millis(100));
        }
    });
    assert!(shop.get("/timetree").contains("SELECT users"));
    let profile = shop.stop();
    let mut counts = counts(&profile);
    counts.retain(|it| !it.contains("PRAGMA"));
    let expected = [
        "(no route): 1 0",
        "GET /checkout/{user} > INSERT orders: 160 0",
        "GET /checkout/{user} > charge_card: 160 0",
        "GET /checkout/{user}: 160 0",
        "GET /users/{id} > SELECT users: 160 0",
        "GET /users/{id}: 160 0",
    ];
    assert_eq!(counts, expected);
    // A busy test machine can make it wait for a core, and that is rightly found.
    let blames = [FindingKind::Holder, FindingKind::LongPoll];
    assert!(
        profile
            .findings()
            .iter()
            .all(|it| !blames.contains(&it.kind()))
    );
}

#[test]
fn the_holder_of_the_lock_comes_first() {
    let expected = (FindingKind::Holder, "GET /export".into());
    assert_eq!(first_finding_with(40, 1, "/export"), expected);
}

#[test]
fn the_blocking_call_comes_first() {
    let expected = (FindingKind::LongPoll, "GET /thumbnail > resize".into());
    assert_eq!(first_finding_with(40, 2, "/thumbnail"), expected);
}

#[test]
fn the_overload_comes_first() {
    let expected = (
        FindingKind::Overload,
        "GET /primes/{below} > count_primes".into(),
    );
    assert_eq!(first_finding_with(4, 150, "/primes/60000"), expected);
}
