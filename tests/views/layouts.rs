use super::*;

#[test]
fn every_view_of_one_build() {
    let profile = build();
    for view in VIEWS {
        insta::assert_snapshot!(view, show(&profile, &format!("view={view}")));
    }
}

#[test]
fn the_busiest_thread_is_named_unless_all_are_alike() {
    let report = |times: [u64; 3]| {
        let profile = profile_of("", |stage| {
            for (name, time) in ["a", "b", "c"].into_iter().zip(times) {
                stage.on_thread(name, || stage.spend(&info_span!("work"), time));
            }
        });
        show(&profile, "view=threads")
    };
    let extremes = "\nBusiest b #2 (30.00 ms), least busy c #3 (10.00 ms)\n";
    assert!(report([20, 30, 10]).contains(extremes));
    assert!(!report([20, 20, 20]).contains("Busiest"));
}

#[test]
fn display_is_the_default_tree() {
    let profile = build();
    assert_eq!(profile.to_string(), show(&profile, "view=tree,findings=on"));
}

#[test]
fn views_follow_in_the_order_given() {
    let profile = build();
    let [flat, tree] = ["view=flat", "view=tree"].map(|view| show(&profile, view));
    assert_eq!(show(&profile, "view=flat,view=tree"), flat + "\n" + &tree);
}

#[test]
fn an_empty_profile_displays_as_nothing() {
    let profile = profile_of("", |stage| stage.pass(10));
    for view in VIEWS {
        assert_eq!(show(&profile, &format!("view={view}")), "");
    }
}

#[test]
fn cforall_is_byte_for_byte() {
    let profile = profile_of("", |stage| {
        stage.spend(&info_span!("parse"), 1_250);
        nest(stage, info_span!("resolve"), 500, || {
            stage.spend(&info_span!("validate"), 62_500);
            nest(stage, info_span!("candidates"), 250, || {
                stage.spend(&info_span!("unify"), 7_125);
            });
        });
        nest(stage, info_span!("codegen"), 126, || {
            info_span!("emit").in_scope(|| stage.clock.advance(common::ms(1) / 4));
        });
        stage.at(72_000);
    });
    let expected = "\
===================================================
                  Timing Results
---------------------------------------------------
Location       |        Time | % parent | % total |
---------------------------------------------------
parse          |       1s250 |      N/A |     1%  |
resolve        |    1m10s375 |      N/A |    97%  |
    validate   |    1m02s500 |      88% |    86%  |
    candidates |       7s375 |      10% |    10%  |
        unify  |       7s125 |      96% |     9%  |
codegen        |         126 |      N/A |     0%  |
    emit       |           0 |       0% |     0%  |
---------------------------------------------------
Total    1m12s000
---------------------------------------------------
";
    assert_eq!(show(&profile, "view=cforall"), expected);
    let settings = "view=cforall,rows=1,min=1h,width=20,color=always";
    assert_eq!(show(&profile, settings), expected);
}

#[test]
fn columns_are_exactly_those_listed() {
    let profile = profile_of("", |stage| {
        for time in [2, 4, 4, 4, 5, 5, 7, 9] {
            let span = info_span!("a");
            span.in_scope(|| stage.clock.advance(std::time::Duration::from_nanos(time)));
        }
    });
    let settings =
        "columns=calls+entries+running+waiting+elapsed+min+mean+p62.5+max+stddev+cpu+peak";
    assert_eq!(
        body(&profile, settings),
        ["a|8|8|0|0 ns|40 ns|2 ns|5 ns|5 ns|9 ns|2 ns|N/A|N/A"]
    );
    assert!(show(&profile, settings).contains("| p62.5 |"));
    assert_eq!(
        footnotes(&profile, settings),
        [
            "CPU time was not measured: record with the setting cpu",
            "Memory was not measured: make CountingAllocator the global allocator",
        ]
    );
}
