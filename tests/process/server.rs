//! The axum example, under load.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    thread,
    time::Duration,
};

use crate::{case::Case, child::Child, program::ONCE};

#[path = "../../examples/axum.rs"]
mod example;

cases! {
    the_final_calls_equal_the_requests_sent,
    a_failed_request_has_one_id_in_the_log_and_the_profile,
}

const CLIENTS: u64 = 4;
const ROUNDS: u64 = 50;

fn address_of(server: &Child) -> SocketAddr {
    server.until(|traces| traces.stdout().ends_with('\n'));
    let line = server.traces.stdout();
    let address = line.trim().strip_prefix("listening on http://").unwrap();
    let address: SocketAddr = address.parse().unwrap();
    assert!(address.ip().is_loopback());
    address
}

/// Returns the body.
fn get(address: SocketAddr, path: &str, status: u16) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    let timeout = Some(Duration::from_secs(45));
    stream.set_read_timeout(timeout).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    assert!(head.starts_with(&format!("HTTP/1.1 {status}")), "{head}");
    body.to_owned()
}

fn send_requests(address: SocketAddr) {
    for round in 0..ROUNDS {
        let user = get(address, &format!("/users/{round}"), 200);
        assert_eq!(user, format!("user {round}\n"));
        assert_eq!(get(address, "/primes/1000", 200), "168\n");
        get(address, &format!("/missing/{round}"), 404);
    }
}

fn finished_requests(address: SocketAddr) -> u64 {
    let metrics = get(address, "/metrics", 200);
    assert!(metrics.ends_with("# EOF\n"));
    (metrics.lines())
        .filter(|line| line.starts_with("timetree_latency_seconds_count"))
        .filter(|line| line.contains("span=\"request\""))
        .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
        .sum()
}

fn the_final_calls_equal_the_requests_sent() -> Case {
    let program = |_| example::main().unwrap();
    Case::new(ONCE, program, |launch| {
        let launch = launch.env("PORT", "0").env("TIMETREE_OUT", "run.json");
        let server = launch.env("TIMETREE", "every=5ms").start();
        let address = address_of(&server);
        let per_route = CLIENTS * ROUNDS;

        thread::scope(|scope| {
            let client = |_| scope.spawn(|| send_requests(address));
            let clients: Vec<_> = (0..CLIENTS).map(client).collect();
            let mut seen = 0;
            let mut is_over = false;
            while !is_over {
                is_over = clients.iter().all(|client| client.is_finished());
                let finished = finished_requests(address);
                assert!((seen..=3 * per_route).contains(&finished));
                seen = finished;
                assert!(get(address, "/timetree", 200).contains("</html>"));
            }
        });
        server.until(|_| finished_requests(address) == 3 * per_route);
        assert!(get(address, "/timetree", 200).contains("query_name"));
        server.signal(libc::SIGUSR1);
        server.until(|traces| traces.reports() == 1);

        server.signal(libc::SIGTERM);
        let traces = server.wait().with_code(0);
        assert_eq!((traces.reports(), traces.warnings()), (2, vec![]));
        let saved = tracing_timetree::Profile::read(traces.text("run.json").as_bytes()).unwrap();
        assert_eq!(saved.rows().count(), 5, "{saved}");
        for path in [
            &["request{route=/users/{id}}"][..],
            &["request{route=/users/{id}}", "query_name"],
            &["request{route=/primes/{below}}"],
            &["request{route=/primes/{below}}", "sieve"],
            &["request{route=none}"],
        ] {
            let calls = saved.get(path).map(|row| (row.calls(), row.running()));
            assert_eq!(calls, Some((per_route, 0)), "{path:?}\n{saved}");
        }
    })
}

fn a_failed_request_has_one_id_in_the_log_and_the_profile() -> Case {
    let program = |_| example::main().unwrap();
    Case::new(ONCE, program, |launch| {
        let launch = launch.env("PORT", "0").env("TIMETREE_OUT", "run.json");
        let server = launch.env("NO_COLOR", "1").start();
        let address = address_of(&server);
        get(address, "/users/7", 200);
        get(address, "/users/7000", 404);
        server.until(|_| finished_requests(address) == 2);
        server.signal(libc::SIGTERM);

        let traces = server.wait().with_code(0);
        let log = traces.stdout();
        assert!(log.contains("id=2}:query_name"), "{log}");
        let saved = tracing_timetree::Profile::read(traces.text("run.json").as_bytes()).unwrap();
        let query = saved.get(&["request{route=/users/{id}}", "query_name"]);
        let failed = query.unwrap().slowest().filter(|call| call.failed());
        let fields: Vec<_> = failed.flat_map(|call| call.fields()).collect();
        assert_eq!(fields, [("id", "2")]);
        let table = saved.to_string();
        for line in ["(status=200)", "(status=404)", "(failed)"] {
            assert!(table.contains(line), "{table}");
        }
    })
}
