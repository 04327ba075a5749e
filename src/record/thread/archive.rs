//! All that has been taken from the threads: sums by row, and each thread's share in them.

use std::collections::BTreeMap;

use unsigned_varint::{decode, encode};

use super::{Counters, Counts, Tables};
use crate::profile::{Nanos, ThreadName, limit};

#[derive(Default)]
pub(crate) struct Archive {
    /// By row.
    pub(crate) totals: Vec<Counters>,
    pub(crate) threads: BTreeMap<ThreadName, Record>,
    pub(crate) stray_entries: u64,
    /// The profile's clock at the last reset.
    pub(crate) epoch: u64,
    /// The same moment in nanoseconds since the Unix epoch.
    pub(crate) reset_at: Option<u64>,
    pub(crate) resets: u64,
    /// How many records are of ended threads.
    ended: usize,
    ended_are_grouped: bool,
}

/// The shares of one thread, or of a group of ended ones.
#[derive(Default)]
pub(crate) struct Record {
    /// How many ended threads it stands for.
    pub(crate) count: u64,
    /// The part of its Self that was measured elsewhere.
    pub(crate) recorded: Nanos,
    has_ended: bool,
    /// Each number in as few bytes as it needs: hundreds of threads can each have run every row.
    shares: Vec<u8>,
    /// The length of `shares` when no row came twice.
    compact_length: usize,
}

impl Archive {
    pub(crate) fn add(&mut self, name: &ThreadName, counts: Counts, tables: &Tables) {
        counts.extras.cohorts.move_to(&tables.bands);
        self.stray_entries += counts.extras.stray_entries;
        let mut record = Record {
            recorded: counts.extras.recorded,
            ..Record::default()
        };
        for node in counts.nodes.into_iter() {
            let (index, counters) = (node.row.index(), &node.counters);
            if self.totals.len() <= index {
                self.totals.resize_with(index + 1, Counters::default);
            }
            self.totals[index].add(counters);
            record.push([
                index as u128,
                counters.calls.into(),
                counters.time,
                counters.self_time,
            ]);
            node.samples.move_to(node.row, &tables.histograms);
        }
        if !record.shares.is_empty() {
            self.threads.entry(name.clone()).or_default().add(record);
        }
    }

    /// `count` is zero for a thread that had ended once, and came back for a span in a destructor.
    pub(crate) fn end_thread(&mut self, name: &ThreadName, count: u64) {
        if let Some(mut record) = self.threads.remove(name) {
            self.ended -= usize::from(record.has_ended);
            record.count += count;
            self.add_ended(name, record);
        }
        if !self.ended_are_grouped && self.ended > limit::ENDED_THREADS {
            (self.ended_are_grouped, self.ended) = (true, 0);
            let all = std::mem::take(&mut self.threads).into_iter();
            let (ended, live): (BTreeMap<_, _>, _) = all.partition(|(_, record)| record.has_ended);
            self.threads = live;
            for (name, record) in ended {
                self.add_ended(&name, record);
            }
        }
    }

    pub(crate) fn reset(&mut self, epoch: u64, reset_at: Option<u64>) {
        let resets = self.resets + 1;
        *self = Self {
            epoch,
            reset_at,
            resets,
            ..Self::default()
        };
    }

    fn add_ended(&mut self, name: &ThreadName, record: Record) {
        let group = self.threads.entry(self.group_of(name)).or_default();
        self.ended += usize::from(!std::mem::replace(&mut group.has_ended, true));
        group.add(record);
    }

    /// Where a thread's shares go when it ends.
    fn group_of(&self, thread: &ThreadName) -> ThreadName {
        let group = match thread {
            ThreadName::One { name, .. } if self.ended_are_grouped => {
                ThreadName::Ended { name: name.clone() }
            }
            _ => return thread.clone(),
        };
        if self.ended < limit::ENDED_THREADS || self.threads.contains_key(&group) {
            group
        } else {
            ThreadName::Others
        }
    }
}

impl Record {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.recorded += other.recorded;
        if self.shares.is_empty() {
            self.shares = other.shares;
            self.shares.shrink_to_fit();
            self.compact_length = self.shares.len();
        } else {
            self.shares.extend(other.shares);
        }
        if self.shares.len() > 2 * self.compact_length {
            self.compact();
        }
    }

    fn compact(&mut self) {
        let mut all: Vec<_> = self.shares().collect();
        all.sort_by_key(|&[row, ..]| row);
        self.shares.clear();
        for same in all.chunk_by(|a, b| a[0] == b[0]) {
            let sum = |at: usize| same.iter().map(|numbers| numbers[at]).sum();
            self.push([same[0][0], sum(1), sum(2), sum(3)]);
        }
        self.compact_length = self.shares.len();
    }

    fn push(&mut self, numbers: [u128; 4]) {
        for number in numbers {
            let mut buffer = encode::u128_buffer();
            self.shares.extend(encode::u128(number, &mut buffer));
        }
    }

    /// A row's index, Calls, Time and Self. A row can come more than once.
    pub(crate) fn shares(&self) -> impl Iterator<Item = [u128; 4]> {
        let mut rest = &self.shares[..];
        std::iter::from_fn(move || {
            let mut numbers = [0; 4];
            for number in &mut numbers {
                (*number, rest) = decode::u128(rest).ok()?;
            }
            Some(numbers)
        })
    }
}
