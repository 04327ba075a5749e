//! The block `Still open`.

use super::{common::on_both, service::poll, *};

fn still_open(profile: &Profile, settings: &str) -> Vec<String> {
    let report = show(profile, settings);
    let block = report
        .split_once("\nStill open\n")
        .map_or("", |(_, block)| block);
    block.lines().map(str::to_owned).collect()
}

#[test]
fn a_hung_server_shows_what_its_calls_wait_for() {
    on_both("capture=id,capture=table", |stage| {
        let (first, second) = (info_span!("request", id = 7), info_span!("request", id = 8));
        let checkout = info_span!(parent: &first, "checkout");
        let lock = info_span!(parent: &checkout, "lock", table = "orders");
        poll(
            stage,
            0,
            &[&first, &info_span!(parent: &first, "auth")],
            1_000,
        );
        poll(stage, 1_000, &[&first, &checkout, &lock], 0);
        poll(stage, 2_000, &[&second], 0);
        stage.at(5_000);
        let profile = stage.snapshot();
        let expected = [
            "request (id=7) has been open for 5.000 s",
            "    waiting in checkout > lock (table=orders), open for 4.000 s",
            "request (id=8) has been open for 3.000 s",
            "    waiting in no child span",
        ];
        assert_eq!(still_open(&profile, ""), expected);
        assert_eq!(still_open(&profile, "view=slowest"), expected);
        assert_eq!(still_open(&profile, "view=cforall"), [""; 0]);
    });
}

#[test]
fn a_call_that_holds_its_thread_names_it() {
    let stage = Stage::new(common::Front::Subscriber, "capture=id");
    let profile = stage.on_thread("worker", || {
        let _request = info_span!("request", id = 7).entered();
        let _resize = info_span!("resize").entered();
        stage.pass(2_000);
        stage.snapshot()
    });
    assert_eq!(
        still_open(&profile, "")[1],
        "    running on worker #1 in resize, open for 2.000 s"
    );
}

#[test]
fn a_program_that_ends_inside_its_spans_gets_no_block() {
    on_both("", |stage| {
        let _main = info_span!("main").entered();
        let _finish = info_span!("finish").entered();
        stage.pass(5_000);
        assert_eq!(still_open(&stage.snapshot(), ""), [""; 0]);
    });
}

#[test]
fn calls_that_are_merely_in_flight_are_not_listed() {
    on_both("", |stage| {
        let request = || info_span!("request");
        stage.spend(&request(), 50);
        let in_flight = request();
        stage.spend(&in_flight, 0);
        stage.pass(50);
        assert_eq!(still_open(&stage.snapshot(), ""), [""; 0]);
        stage.pass(1);
        assert_eq!(still_open(&stage.snapshot(), "").len(), 2);
    });
}

#[test]
fn the_oldest_places_under_one_call_are_listed() {
    on_both("capture=id", |stage| {
        let serve = info_span!("serve");
        let request = |id: u64| {
            let request = info_span!(parent: &serve, "request", id);
            poll(stage, id * 1_000, &[&serve, &request], 0);
            request
        };
        let _requests: Vec<Span> = (0..5).map(request).collect();
        stage.at(5_000);
        assert_eq!(
            still_open(&stage.snapshot(), "")[3..],
            [
                "    waiting in request (id=2), open for 3.000 s",
                "    and in 2 more places"
            ]
        );
    });
}
