//! The oldest calls that are still open, and where each stands: where a hung program hangs.

use std::cmp::Reverse;

use super::{
    context::name_of,
    waterfall::{fields, thread_name},
};
use crate::{
    profile::{Call, CallState, Profile},
    text::{Medium, units},
};

/// A call of this age is always listed.
const OLD: u64 = 1_000_000_000;
/// From this age, one is listed if no finished call of its row took as long.
const YOUNG: u64 = 10_000_000;
const MOST_PLACES: usize = 3;
/// A longer path loses its middle.
const MOST_LEVELS: usize = 6;

pub(crate) const HEADING: &str = "Still open";

pub(crate) struct OpenCall<'a> {
    pub(crate) call: Call<'a>,
    /// The paths from below the call down to where it stands, the oldest first. A path is empty if
    /// that is the call itself.
    places: Vec<Vec<Call<'a>>>,
    more_places: usize,
}

impl<'a> OpenCall<'a> {
    /// Those that are worth a mention, the oldest first. A busy server always has young ones.
    pub(crate) fn all(profile: &'a Profile) -> Vec<Self> {
        let trees = profile.kept().open.iter();
        let calls: Vec<Self> = (trees.map(|tree| Call::root_of(tree, profile)))
            .filter(|&call| {
                let longest = call.row().latency().finished.max();
                age(call) >= OLD || age(call) >= YOUNG && age(call) > longest
            })
            .map(Self::of)
            .collect();
        match &calls[..] {
            [only] if only.is_told_by_marks() => Vec::new(),
            _ => calls,
        }
    }

    fn of(call: Call<'a>) -> Self {
        let is = |wanted: fn(CallState) -> bool| move |it: Call| wanted(it.node().state);
        let (is_open, is_running) = (
            is(|it| it != CallState::Closed),
            is(|it| it == CallState::Running),
        );
        // Each call with its parent's position, parents first.
        let mut calls = vec![(call, 0)];
        let mut position = 0;
        while let Some(&(call, _)) = calls.get(position) {
            calls.extend(call.children().map(|child| (child, position)));
            position += 1;
        }
        let mut open_below = vec![false; calls.len()];
        let mut running_below = open_below.clone();
        for (position, &(call, parent)) in calls.iter().enumerate().skip(1).rev() {
            open_below[parent] |= open_below[position] || is_open(call);
            running_below[parent] |= running_below[position] || is_running(call);
        }
        let mut ends: Vec<usize> = (0..calls.len())
            .filter(|&position| match calls[position].0 {
                call if is_running(call) => !running_below[position],
                call => is_open(call) && !open_below[position],
            })
            .collect();
        ends.sort_by_key(|&position| Reverse(age(calls[position].0)));
        let path = |&end: &usize| {
            let upwards = std::iter::successors(Some(end), |&position| Some(calls[position].1));
            let mut path: Vec<Call> = (upwards.take_while(|&position| position > 0))
                .map(|position| calls[position].0)
                .collect();
            path.reverse();
            path
        };
        Self {
            call,
            places: ends.iter().take(MOST_PLACES).map(path).collect(),
            more_places: ends.len().saturating_sub(MOST_PLACES),
        }
    }

    /// One thread inside its spans, as when a program exits in `main`: the table marks them `*`.
    fn is_told_by_marks(&self) -> bool {
        matches!(&self.places[..], [path] if {
            let end = path.last().unwrap_or(&self.call);
            let is_running = |call: &Call| call.node().state == CallState::Running;
            path.iter().chain([&self.call]).all(is_running) && end.fields().next().is_none()
        })
    }

    /// A line on the call, and one on each place where it stands. The user's text in them is not
    /// yet escaped.
    pub(crate) fn lines(&self, profile: &Profile, medium: Medium) -> (String, Vec<String>) {
        let time = |call| medium.plain(units::duration(age(call).into()));
        let named = |call: Call, inherited: usize| {
            let mut name = name_of(call.row(), medium).into_owned();
            if call.count() > 1 {
                name += &medium.times(call.count());
            }
            match fields(call.fields().skip(inherited), medium) {
                fields if fields.is_empty() => name,
                fields => format!("{name} ({fields})"),
            }
        };
        let place = |path: &Vec<Call<'a>>| {
            let end = *path.last().unwrap_or(&self.call);
            let doing = match (end.node().state, end.node().thread) {
                (CallState::Running, Some(thread)) => {
                    format!("running on {}", thread_name(thread, profile.run()))
                }
                (CallState::Running, None) => "running".to_owned(),
                _ => "waiting".to_owned(),
            };
            let own = |&call: &Call| named(call, call.fields().count() - call.node().fields.len());
            let mut names: Vec<String> = path.iter().map(own).collect();
            if names.len() > MOST_LEVELS {
                names.splice(
                    2..names.len() + 3 - MOST_LEVELS,
                    [medium.ellipsis().to_owned()],
                );
            }
            match names.join(" > ") {
                _ if path.is_empty() => format!("{doing} in no child span"),
                names => format!("{doing} in {names}, open for {}", time(end)),
            }
        };
        let mut places: Vec<String> = self.places.iter().map(place).collect();
        if self.more_places > 0 {
            let more = units::counted(self.more_places as u64, "more place", "more places");
            places.push(format!("and in {more}"));
        }
        let call = named(self.call, 0);
        (
            format!("{call} has been open for {}", time(self.call)),
            places,
        )
    }
}

/// Of merged calls, that of the oldest.
fn age(call: Call) -> u64 {
    call.node().end.saturating_sub(call.node().start)
}
