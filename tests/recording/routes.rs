//! Rows by route, and statuses, from OpenTelemetry's fields.

use tracing::{Span, field::Empty, info_span};
use tracing_timetree::{Profile, ReportOptions};

use crate::{common::*, figures};

fn request(method: &str) -> Span {
    info_span!(
        "request",
        http.request.method = method,
        http.route = Empty,
        url.path = "/users/secret",
        url.query = "token=secret",
        http.response.status_code = Empty,
        tenant = "a",
    )
}

fn serve(stage: &Stage, route: &str, status: u16, length: u64) {
    let span = request("GET");
    span.record("http.route", route);
    stage.spend(&span, length);
    span.record("http.response.status_code", status);
}

fn text(profile: &Profile, settings: &str) -> String {
    let options: ReportOptions = format!("width=off,{settings}").parse().unwrap();
    profile.display(&options).to_string()
}

#[test]
fn each_route_has_a_row_and_no_path_is_kept() {
    on_both("", |stage| {
        serve(stage, "/users/{id}", 200, 3);
        serve(stage, "/users/{id}", 503, 4);
        serve(stage, "/health", 200, 1);
        let profile = stage.snapshot();
        let users = "request{otel.name=GET /users/{id}}";
        assert_eq!(paths(&profile), [users, "request{otel.name=GET /health}"]);
        assert_eq!(figures(&profile, &[users]), (2, 7, 7));
        assert_eq!(row(&profile, &[users]).errors(), 1);
        assert!(!format!("{profile:?}{profile}").contains("secret"));
    });
}

#[test]
fn a_name_goes_before_a_route_and_loses_its_query_and_its_literals() {
    on_both("", |stage| {
        for name in [
            "GET /search?token=secret",
            r"GET /{id:\d+?}/a",
            "SELECT * FROM users WHERE password = 'secret'",
        ] {
            stage.spend(&info_span!("call", http.route = "/a", otel.name = %name), 1);
        }
        let profile = stage.snapshot();
        let names: Vec<_> = profile.rows().flat_map(|row| row.labels()).collect();
        let expected = ["GET /search", r"GET /{id:\d+?}/a", "SELECT users"];
        assert_eq!(names, expected.map(|name| ("otel.name", name)));
    });
}

// request:  |--|      |-----*-----|     * the router records the route
//           0  1      5     7     10
#[test]
fn a_route_that_comes_after_the_first_entry_takes_the_whole_call() {
    on_both("field=tenant", |stage| {
        let span = request("PUT");
        stage.spend(&span, 1);
        stage.at(5);
        span.in_scope(|| {
            stage.at(7);
            span.record("http.route", "/a");
            stage.spend(&info_span!("handler"), 3);
        });
        drop(span);
        let profile = stage.snapshot();
        let name = "request{tenant=a,otel.name=PUT /a}";
        assert_eq!(paths(&profile), [name, &format!("{name}/handler")]);
        assert_eq!(figures(&profile, &[name]), (1, 6, 3));
        let row = row(&profile, &[name]);
        assert_eq!((row.waiting(), row.latency().sum()), (ms(4), ms(10)));
    });
}

#[test]
fn a_route_that_comes_after_a_child_leaves_the_call_with_that_child() {
    on_both("", |stage| {
        let span = request("GET").entered();
        stage.spend(&info_span!("authorize"), 3);
        span.record("http.route", "/a");
        drop(span);
        assert_eq!(paths(&stage.snapshot()), ["request", "request/authorize"]);
    });
}

#[test]
fn routes_without_end_meet_the_limit_on_labels() {
    on_both("", |stage| {
        for id in 0..1_200 {
            serve(stage, &format!("/users/{id}"), 200, 1);
        }
        let profile = stage.snapshot();
        assert_eq!(profile.rows().len(), 1_001);
        assert_eq!(row(&profile, &["request{…}"]).calls(), 200);
        assert!(text(&profile, "").contains("past the limit of 1,000 labels"));
    });
}

#[test]
fn a_setting_that_names_the_route_keeps_its_rows() {
    on_both("field=http.route", |stage| {
        serve(stage, "/a", 200, 1);
        assert_eq!(paths(&stage.snapshot()), ["request{http.route=/a}"]);
    });
}

#[test]
fn with_conventions_off_no_field_is_read() {
    on_both("conventions=off", |stage| {
        serve(stage, "/a", 500, 1);
        let profile = stage.snapshot();
        assert_eq!(paths(&profile), ["request"]);
        assert_eq!(row(&profile, &["request"]).errors(), 0);
    });
}

#[test]
fn focus_takes_the_bare_name_or_the_route() {
    let profile = profile_of("field=tenant", |stage| {
        serve(stage, "/a", 200, 1);
        serve(stage, "/b", 200, 1);
        stage.spend(&info_span!("other"), 1);
    });
    for (focus, expected) in [
        ("request", [true, true]),
        ("request{tenant=a}", [true, true]),
        ("GET /b", [false, true]),
    ] {
        let table = text(&profile, &format!("findings=off,focus={focus}"));
        let rows: Vec<_> = table.lines().filter(|line| line.contains('|')).collect();
        let has = |name| rows.iter().any(|line| line.contains(name));
        assert_eq!([has("GET /a"), has("GET /b")], expected, "{table}");
        assert!(!has("other"), "{table}");
    }
}

#[test]
fn a_status_has_a_line_only_where_it_tells_something() {
    let lines = |settings, statuses: &[u16]| {
        let profile = profile_of(settings, |stage| {
            for &status in statuses {
                serve(stage, "/a", status, 1);
            }
        });
        let table = text(&profile, "");
        let cells = table.lines().filter_map(|line| line.split_once('|'));
        let names = cells.map(|(name, _)| name.trim().to_owned());
        names
            .filter(|name| name.starts_with('(') && name != "(outside spans)")
            .collect::<Vec<_>>()
    };
    assert_eq!(lines("", &[200, 200]), [""; 0]);
    assert_eq!(lines("", &[200, 200, 404]), ["(status 404)"]);
    assert_eq!(lines("", &[200, 500]), ["(failed)"]);
    assert_eq!(
        lines("", &[500, 503]),
        ["(failed)", "(status 500)", "(status 503)"]
    );
    assert_eq!(
        lines("outcome=http.response.status_code", &[404]),
        ["(http.response.status_code=404)"]
    );
}

#[test]
fn a_call_that_has_given_its_response_was_not_cancelled() {
    on_both("", |stage| {
        let span = request("GET");
        stage.spend(&span, 2);
        stage.at(10);
        span.in_scope(|| _ = span.record("http.response.status_code", 200));
        drop(span);
        assert_eq!(row(&stage.snapshot(), &["request"]).cancelled(), 0);
    });
}
