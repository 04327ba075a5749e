//! Every type's traits, the automatic ones included, and every function's signature.

use std::{
    alloc::{GlobalAlloc, System},
    fmt::{Debug, Display},
    hash::Hash,
    io,
    panic::{RefUnwindSafe, UnwindSafe},
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use tracing::Subscriber;
use tracing_subscriber::{
    Layer, Registry,
    filter::Targets,
    layer::{Identity, Layered},
};
use tracing_timetree::*;

macro_rules! implement {
    ($($type:ty),+ => $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: $($bounds)+>() {}
            $(check::<$type>();)+
        };
    };
}

pub trait Portable: Debug + Send + Sync + Unpin + 'static {}
impl<T: Debug + Send + Sync + Unpin + 'static> Portable for T {}

/// Plain data.
pub trait Value: Portable + Clone + UnwindSafe + RefUnwindSafe {}
impl<T: Portable + Clone + UnwindSafe + RefUnwindSafe> Value for T {}

implement!(Builder => Portable + Default);
implement!(Handle => Portable + Clone);
implement!(TimingLayer => Portable + Layer<Registry> + Layer<Layered<Identity, Registry>>);
implement!(TimingSubscriber => Portable + Subscriber);
implement!(CountingAllocator, CountingAllocator<System> => Value + Copy + Default + GlobalAlloc);
implement!(Error => Value + Eq + std::error::Error);
implement!(Profile => Value + Display);
implement!(Row<'static>, ThreadShare<'static> => Value + Copy);
implement!(Distribution => Value + Default + Eq);
implement!(Cpu, Memory => Value + Copy + Eq);
implement!(RowKey => Value + Ord + Hash);
implement!(RowKind => Value + Copy + Ord + Hash);
implement!(Location => Value + Ord + Hash + Display);
implement!(ReportOptions => Value + Default + Eq + FromStr<Err = Error>);
implement!(Format => Value + Copy + Eq + Hash);
implement!(Nest, ClockSource => Value + Copy + Default + Eq + Hash);
#[cfg(all(unix, feature = "signals"))]
implement!(Signals => Value + Copy + Eq + Hash);

const _: CountingAllocator<u8> = CountingAllocator::new(0);

const _: fn() -> Builder = builder;
const _: fn() -> TimingLayer = layer;
const _: fn() -> Handle = init;
const _: fn() -> Result<Handle, Error> = try_init;
const _: fn(fn() -> u8) -> u8 = blocked::<u8>;

const _: fn(Builder) -> Builder = Builder::with_env;
const _: fn(Builder, &str) -> Result<Builder, Error> = Builder::with_settings;
const _: fn(Builder, ReportOptions) -> Builder = Builder::with_report;
const _: fn(Builder, Targets) -> Builder = Builder::with_targets;
const _: fn(Builder, PathBuf) -> Builder = Builder::with_output_file;
const _: fn(Builder, &'static str) -> Builder = Builder::with_output_file;
const _: fn(Builder, fn() -> io::Stdout) -> Builder = Builder::with_writer;
const _: fn(Builder, fn() -> u64) -> Builder = Builder::with_clock;
const _: fn(Builder, ClockSource) -> Builder = Builder::with_clock_source;
const _: fn(Builder, Nest) -> Builder = Builder::with_nest;
const _: fn(Builder, usize) -> Builder = Builder::with_max_rows;
const _: [fn(Builder, bool) -> Builder; 4] = [
    Builder::with_off,
    Builder::with_lines,
    Builder::with_cpu,
    Builder::with_blocked_trace,
];
const _: [fn(Builder, String) -> Builder; 2] = [Builder::with_field, Builder::with_slow_field];
const _: fn(Builder, String, &'static str) -> Builder = Builder::with_span_field;
const _: [fn(Builder, Duration) -> Builder; 2] = [Builder::with_slow, Builder::with_every];
const _: [fn(Builder, Option<Duration>) -> Builder; 2] = [Builder::with_slow, Builder::with_every];
#[cfg(all(unix, feature = "signals"))]
const _: (fn(Builder, Signals) -> Builder, [Signals; 2]) =
    (Builder::with_signals, [Signals::Usr1, Signals::Usr1IntTerm]);
const _: fn(Builder) -> TimingLayer = Builder::layer;
const _: fn(Builder) -> TimingSubscriber = Builder::subscriber;
const _: fn(Builder) -> Handle = Builder::init;
const _: fn(Builder) -> Result<Handle, Error> = Builder::try_init;

const _: fn(&TimingLayer) -> Handle = TimingLayer::handle;
const _: fn(&TimingSubscriber) -> Handle = TimingSubscriber::handle;
const _: fn(&Handle) -> Profile = Handle::snapshot;
const _: fn(&Handle) -> io::Result<()> = Handle::finish;
const _: [fn(&Handle); 3] = [Handle::reset, Handle::pause, Handle::resume];
const _: [fn(&Handle) -> bool; 2] = [Handle::is_recording, Handle::in_span];
const _: fn(&Handle, &str, Duration) = Handle::record;
const _: fn(&Handle, Duration) = Handle::exclude;

const _: fn(&Profile) -> Duration = Profile::total;
const _: for<'a> fn(&'a Profile, &[&str]) -> Option<Row<'a>> = Profile::get;
const _: [fn(&Profile) -> Profile; 2] = [Profile::flat, Profile::folded];
const _: fn(&Profile, &Profile) -> Profile = Profile::since;
const _: fn(&Profile, &Profile) -> Result<Profile, Error> = Profile::merge;
const _: fn(&Profile, Format, Vec<u8>) -> io::Result<()> = Profile::write;
const _: fn(&Profile, PathBuf) -> io::Result<()> = Profile::save;
#[cfg(feature = "json")]
const _: fn(io::Empty) -> io::Result<Profile> = Profile::read;
const _: fn(&Path) -> Option<Format> = Format::from_path;
const _: [fn(&ReportOptions) -> ReportOptions; 2] =
    [ReportOptions::for_stdout, ReportOptions::for_stderr];

/// What a row gives outlives the row.
type Kept = Row<'static>;
const _: [fn(&Kept) -> &'static str; 3] = [Row::name, Row::display_name, Row::target];
const _: fn(&Kept) -> RowKind = Row::kind;
const _: fn(&Kept) -> &'static RowKey = Row::key;
const _: fn(&Kept) -> Option<&'static Location> = Row::location;
const _: [fn(&Kept) -> bool; 2] = [Row::is_detached, Row::is_recursive];
const _: fn(&Kept) -> Option<Kept> = Row::parent;
const _: [fn(&Kept) -> u64; 3] = [Row::calls, Row::entries, Row::running];
const _: [fn(&Kept) -> Duration; 3] = [Row::time, Row::self_time, Row::waiting];
const _: [fn(&Kept) -> &'static Distribution; 2] = [Row::latency, Row::entry_time];
const _: fn(&Kept) -> Option<Cpu> = Row::cpu;
const _: fn(&Kept) -> Option<Memory> = Row::memory;

const _: fn(&Distribution) -> u64 = Distribution::count;
const _: [fn(&Distribution) -> Duration; 4] = [
    Distribution::sum,
    Distribution::min,
    Distribution::max,
    Distribution::mean,
];
const _: fn(&Distribution, f64) -> Duration = Distribution::quantile;
const _: fn(&Location) -> &str = Location::file;
const _: fn(&Location) -> u32 = Location::line;
const _: [fn(&Cpu) -> Duration; 2] = [Cpu::time, Cpu::self_time];
const _: [fn(&Cpu) -> Option<Duration>; 2] = [Cpu::user, Cpu::system];
const _: fn(&Memory) -> i64 = Memory::net_bytes;
const _: [fn(&Memory) -> u64; 5] = [
    Memory::allocations,
    Memory::bytes,
    Memory::peak_bytes,
    Memory::self_allocations,
    Memory::self_bytes,
];
type Share = ThreadShare<'static>;
const _: fn(&Share) -> Option<&'static str> = ThreadShare::name;
const _: fn(&Share) -> String = ThreadShare::display_name;
const _: fn(&Share) -> u64 = ThreadShare::calls;
const _: [fn(&Share) -> Duration; 2] = [ThreadShare::time, ThreadShare::self_time];

/// An opaque type shows its automatic traits, and what it borrows.
const _: fn(&'static Profile, Kept) = |profile, row| {
    fn iterates<T>(_: impl Iterator<Item = T> + Send + Sync + Unpin + UnwindSafe + 'static) {}
    fn both_ways(_: impl ExactSizeIterator + DoubleEndedIterator) {}
    fn shows(_: impl Display + Send + Sync + Unpin + UnwindSafe + 'static) {}
    iterates::<Kept>(profile.rows());
    both_ways(profile.rows());
    iterates::<Kept>(row.children());
    iterates::<(&str, &str)>(row.labels());
    iterates::<Share>(row.threads());
    shows(profile.clone().display(&ReportOptions::default()));
};

/// A cast to an integer, and the order, show a variant's place.
#[test]
fn variants_keep_their_places() {
    use {Format::*, RowKind::*};
    assert_eq!(
        [Span, Overflow, Blocked, Excluded].map(|it| it as u8),
        [0, 1, 2, 3]
    );
    assert_eq!(
        [Json, Folded, Pprof, Csv, OpenMetrics, Html].map(|it| it as u8),
        [0, 1, 2, 3, 4, 5]
    );
    assert_eq!(
        [Nest::Parent as u8, Nest::Stack as u8, Nest::default() as u8],
        [0, 1, 0]
    );
    assert_eq!(
        [ClockSource::Auto, ClockSource::Os, ClockSource::default()].map(|it| it as u8),
        [0, 1, 0]
    );
}
