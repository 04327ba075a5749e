//! CPU time and allocations.

use std::time::Duration;

/// What a thread used over some stretch. Whatever was not measured is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// Nanoseconds on a CPU, in user and system mode together.
    pub(crate) cpu: u64,
    /// The part of `cpu` in system mode. It comes from a coarser clock, so it can exceed `cpu`.
    pub(crate) system: u64,
    pub(crate) allocations: u64,
    pub(crate) allocated_bytes: u64,
    pub(crate) net_bytes: i64,
}

impl Usage {
    pub(crate) fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add, i64::saturating_add)
    }

    pub(crate) fn minus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub, i64::saturating_sub)
    }

    /// `self`, but no less than `floor` in anything that only grows.
    pub(crate) fn at_least(self, floor: Self) -> Self {
        self.combine(floor, u64::max, |net_bytes, _| net_bytes)
    }

    pub(crate) fn system_time(self) -> u64 {
        self.system.min(self.cpu)
    }

    pub(crate) fn user_time(self) -> u64 {
        self.cpu - self.system_time()
    }

    fn combine(self, other: Self, unsigned: fn(u64, u64) -> u64, net: fn(i64, i64) -> i64) -> Self {
        Self {
            cpu: unsigned(self.cpu, other.cpu),
            system: unsigned(self.system, other.system),
            allocations: unsigned(self.allocations, other.allocations),
            allocated_bytes: unsigned(self.allocated_bytes, other.allocated_bytes),
            net_bytes: net(self.net_bytes, other.net_bytes),
        }
    }
}

/// The CPU time of the threads that ran a row, from [`Row::cpu`](crate::Row::cpu).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    pub(super) inclusive: Usage,
    pub(super) own: Usage,
    pub(super) split: bool,
}

impl Cpu {
    /// CPU time while the span was entered: the counterpart of [`Row::time`](crate::Row::time).
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.inclusive.cpu)
    }

    /// CPU time while the span was the innermost one: the counterpart of
    /// [`Row::self_time`](crate::Row::self_time).
    pub fn self_time(&self) -> Duration {
        Duration::from_nanos(self.own.cpu)
    }

    /// The part of [`Cpu::time`] in user mode, where the OS tells that per thread.
    pub fn user(&self) -> Option<Duration> {
        (self.split).then(|| Duration::from_nanos(self.inclusive.user_time()))
    }

    /// The part of [`Cpu::time`] in the kernel, where the OS tells that per thread.
    pub fn system(&self) -> Option<Duration> {
        (self.split).then(|| Duration::from_nanos(self.inclusive.system_time()))
    }
}

/// A row's allocations, from [`Row::memory`](crate::Row::memory).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub(super) inclusive: Usage,
    pub(super) own: Usage,
    pub(super) peak_bytes: u64,
}

impl Memory {
    /// Allocations and reallocations while the span was entered.
    pub fn allocations(&self) -> u64 {
        self.inclusive.allocations
    }

    /// Bytes allocated while the span was entered. A reallocation counts with its growth.
    pub fn bytes(&self) -> u64 {
        self.inclusive.allocated_bytes
    }

    /// Bytes allocated less bytes freed while the span was entered.
    pub fn net_bytes(&self) -> i64 {
        self.inclusive.net_bytes
    }

    /// The highest that the net bytes rose within any one entry.
    pub fn peak_bytes(&self) -> u64 {
        self.peak_bytes
    }

    /// [`Memory::allocations`], while the span was the innermost one.
    pub fn self_allocations(&self) -> u64 {
        self.own.allocations
    }

    /// [`Memory::bytes`], while the span was the innermost one.
    pub fn self_bytes(&self) -> u64 {
        self.own.allocated_bytes
    }
}
