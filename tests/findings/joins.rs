//! A child that ends last of those beside it, whether or not the parent waited for it.

use tracing::info_span;
use tracing_timetree::FindingKind::{Outlier, TypicalCost};

use crate::{of_kind, requests::requests, sentences, wait, wait_in};

// banner  |==================|              0..banner
// token   |==|                              0..10
// pay                          |=======|    pay..pay + 30
pub async fn checkout(banner: u64, pay: u64) {
    let chain = async {
        wait_in(info_span!("token"), 10).await;
        wait(pay - 10).await;
        wait_in(info_span!("pay"), 30).await;
    };
    tokio::join!(wait_in(info_span!("banner"), banner), chain);
}

#[test]
fn a_child_beside_a_chain_with_a_gap_is_not_named() {
    for settings in ["", "slowest=0"] {
        let findings = sentences(&requests(settings, async |_| checkout(65, 70).await));
        assert!(!findings.concat().contains("banner"), "{findings:?}");
    }
    assert_eq!(
        sentences(&requests("", async |_| checkout(65, 70).await)),
        ["pay takes 30% of request's latency (p50 30.00 ms)."]
    );
}

#[test]
fn nor_is_one_that_ends_just_after_the_chain_has_gone_on() {
    assert_eq!(
        sentences(&requests("", async |_| checkout(72, 70).await)),
        ["pay takes 30% of request's latency (p50 30.00 ms)."]
    );
}

#[test]
fn nor_is_it_the_cause_of_a_slow_call() {
    let profile = requests("", async |id| match id {
        7 => checkout(650, 700).await,
        _ => checkout(65, 70).await,
    });
    assert_eq!(of_kind(&profile, Outlier), [""; 0]);
}

#[test]
fn a_slow_child_is_the_cause_if_the_wait_after_it_is_the_usual_one() {
    let profile = requests("", async |id| {
        let search = wait_in(info_span!("search"), if id == 7 { 650 } else { 65 });
        tokio::join!(search, wait_in(info_span!("token"), 10));
        wait(5).await;
    });
    assert_eq!(
        sentences(&profile),
        [
            "The slowest request (655.0 ms) spent 650.0 ms in search, usually 65.00 ms. \
          See view=slowest."
        ]
    );
}

#[test]
fn it_is_blamed_only_for_the_calls_that_it_ended() {
    let profile = requests("", async |id| {
        checkout(if id % 4 == 3 { 400 } else { 65 }, 70).await
    });
    assert_eq!(
        sentences(&profile),
        [
            "25% of request are slow (400.0 ms, usually 100.0 ms): they spend 400.0 ms in banner, \
          usually 65.00 ms. See view=tail."
        ]
    );
}

#[test]
fn a_join_that_the_parent_goes_on_from_is_named_despite_a_wait_elsewhere() {
    let profile = requests("", async |_| {
        wait(5).await;
        let banner = wait_in(info_span!("banner"), 65);
        tokio::join!(banner, wait_in(info_span!("token"), 10));
        wait_in(info_span!("pay"), 30).await;
    });
    assert_eq!(
        of_kind(&profile, TypicalCost),
        ["banner takes 65% of request's latency (p50 65.00 ms)."]
    );
}

#[test]
fn a_child_that_ran_alone_is_named_despite_a_wait_after_it() {
    let profile = requests("", async |_| {
        tokio::spawn(wait_in(info_span!("audit"), 500));
        wait_in(info_span!("banner"), 65).await;
        wait(5).await;
        wait_in(info_span!("pay"), 30).await;
    });
    assert_eq!(
        of_kind(&profile, TypicalCost),
        ["banner takes 65% of request's latency (p50 65.00 ms)."]
    );
}
