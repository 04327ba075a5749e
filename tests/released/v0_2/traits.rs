//! Every type's traits, every function's signature, and every variant.

use std::{fmt::Display, hash::Hash, ops::RangeInclusive, str::FromStr, time::Duration};

use tracing_subscriber::{Registry, filter::LevelFilter, layer::Filter};
use tracing_timetree::*;

use crate::traits::Value;

implement!(Call<'static> => Value + Copy);
implement!(Finding<'static> => Value + Display);
implement!(View, Column, Sort, FindingKind, ErrorKind => Value + Copy + Eq + Hash);
implement!(TimingFilter => Value + Copy + Eq + Hash + Filter<Registry>);
implement!(Format => Display + FromStr<Err = Error>);

const _: fn(LevelFilter) -> TimingFilter = filter;
const _: fn(&Error) -> ErrorKind = Error::kind;
const _: fn(Format) -> &'static str = Format::extension;
const _: fn(f64) -> Column = Column::percentile;

const _: [fn(Builder, bool) -> Builder; 2] = [Builder::with_adopt, Builder::with_explain];
const _: [fn(Builder, usize) -> Builder; 2] = [Builder::with_keep, Builder::with_slowest];
const _: [fn(Builder, String) -> Builder; 2] = [Builder::with_capture, Builder::with_outcome];
const _: [fn(Builder, String, &'static str) -> Builder; 2] =
    [Builder::with_span_capture, Builder::with_span_outcome];
const _: fn(Builder, Option<Duration>) -> Builder = Builder::with_slow_latency;

const _: fn(&Profile) -> bool = Profile::is_empty;
const _: fn(&'static Profile) -> Vec<Finding<'static>> = Profile::findings;
const _: fn(&Distribution) -> Duration = Distribution::standard_deviation;

type KeptRow = Row<'static>;
const _: fn(&KeptRow) -> usize = Row::depth;
const _: fn(&KeptRow) -> u64 = Row::errors;
const _: [fn(&KeptRow) -> Option<Duration>; 3] =
    [Row::critical, Row::own_latency, Row::own_waiting];

type KeptCall = Call<'static>;
const _: fn(&KeptCall) -> KeptRow = Call::row;
const _: fn(&KeptCall) -> u64 = Call::count;
const _: [fn(&KeptCall) -> bool; 2] = [Call::failed, Call::is_open];
const _: [fn(&KeptCall) -> Duration; 4] =
    [Call::start, Call::latency, Call::self_time, Call::critical];

const _: fn(&Finding<'static>) -> FindingKind = Finding::kind;
const _: fn(&Finding<'static>) -> Option<KeptRow> = Finding::row;
const _: fn(&Finding<'static>) -> Option<KeptCall> = Finding::call;

const _: fn(&'static Profile, KeptRow, KeptCall) = |profile, row, call| {
    fn iterates<T>(_: impl Iterator<Item = T> + Send + Sync + Unpin + 'static) {}
    iterates::<KeptRow>(profile.top_rows());
    iterates::<KeptRow>(row.ancestors());
    iterates::<KeptCall>(row.slowest());
    iterates::<KeptCall>(call.children());
    iterates::<(&str, &str)>(call.fields());
    iterates::<(RangeInclusive<Duration>, u64)>(row.latency().buckets());
};

const _: &[Sort] = &[Sort::First, Sort::Time, Sort::By(Column::Calls), Sort::Name];
const _: &[Column] = {
    use Column::*;
    &[
        Time,
        OfParent,
        OfLatency,
        OfTotal,
        SelfTime,
        OfSelf,
        Calls,
        Entries,
        Running,
        Waiting,
        Elapsed,
        Critical,
        OwnLatency,
        OwnWaiting,
        Errors,
        EntryMax,
        EntryP99,
        Mean,
        Min,
        Max,
        StandardDeviation,
        Sparkline,
        Cpu,
        SelfCpu,
        User,
        System,
        Allocations,
        SelfAllocations,
        Bytes,
        SelfBytes,
        NetBytes,
        PeakBytes,
    ]
};

/// A cast to an integer shows a variant's place.
#[test]
fn variants_keep_their_places() {
    use {ErrorKind::*, FindingKind::*, View::*};
    assert_eq!(
        [
            Tree, Cforall, Histograms, Flat, Callers, Categories, Groups, Threads, Slowest
        ]
        .map(|it| it as u8),
        [0, 1, 2, 3, 4, 5, 6, 7, 8]
    );
    assert_eq!(
        [
            TypicalCost,
            Outlier,
            OwnWaiting,
            LongPoll,
            OutsideSpans,
            StretchedLatency,
            Orphans
        ]
        .map(|it| it as u8),
        [0, 1, 2, 3, 4, 5, 6]
    );
    assert_eq!(
        [
            InvalidSetting,
            SubscriberAlreadySet,
            MergeTooLarge,
            UnknownFormat
        ]
        .map(|it| it as u8),
        [0, 1, 2, 3]
    );
    assert_eq!(Format::Perfetto as u8, 6);
}
