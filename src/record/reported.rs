//! Calls that have no span. sqlx reports each in an event, once it has ended.
//!
//! Such a call is known only at its end. So in a row that has had one, no child gets its share before
//! the parent ends.

use std::mem;

use super::{
    ending::{Afterwards, end_call},
    observe::Ended,
    pool::Evidence,
    recorder::Recorder,
    row::{Place, Site, site},
    span::{Blame, Call, Condition, LEAST_POOL_WAIT, SpanId},
    this_thread::ThisThread,
    thread::{Tables, Thread},
};

#[derive(Clone, Copy)]
pub(crate) enum Reported<'a> {
    /// With the name of its row.
    Query(&'a str),
    /// A wait for a connection of a pool.
    Acquire,
}

impl Recorder {
    /// Adds a call that ends now and took `nanos`. A query gets none if its parent's site `covers` it.
    pub(crate) fn add_reported(
        &self,
        reported: Reported,
        nanos: u64,
        parent: impl FnOnce(&mut ThisThread) -> Option<SpanId>,
        covers: fn(Site) -> bool,
    ) {
        let mut afterwards = Afterwards::default();
        ThisThread::with(self, |mut this| {
            let parent = parent(&mut this).and_then(|id| self.span(id));
            let parents_site = parent.and_then(|span| this.site(span));
            if matches!(reported, Reported::Query(_)) && parents_site.is_some_and(covers) {
                return;
            }
            // Without a reading of the thread's clocks, which would put the query's sleep on its parent.
            let now = self.clock.time(&mut this.local.last_reading);
            let thread = &mut *this.lock();
            thread.stack.advance(now);
            if !self.clock.is_paused() {
                let parent = parent.map(|span| span.id);
                let mut call = begin(&self.tables, thread, reported, nanos, parent);
                self.explain(thread, &mut call, reported);
                let ended = Ended::new(SpanId::NONE, &mut call);
                end_call(self, thread, ended, &mut afterwards);
            }
        });
        if afterwards.notices.is_some() {
            self.follow_up(afterwards);
        }
    }

    /// Gives the call those of its parent's waits that lie within it, and an acquire its holder.
    fn explain(&self, thread: &mut Thread, call: &mut Call, reported: Reported) {
        let (during, spare) = (call.awaited(), &mut thread.spare_details);
        let parent = call.parent.filter(|_| self.tables.explains);
        let Some(mut parent) = parent.and_then(|id| self.tables.spans.call(id, &mut thread.owner))
        else {
            return;
        };
        let Some(row) = parent.row else { return };
        let (ours, theirs) = (call.waits(spare), parent.waits(spare));
        theirs.move_to(ours, during.clone());
        let wait_before = theirs.take_wait_before(during.start);
        match reported {
            Reported::Query(_) => {
                if let Some(wait) = wait_before.filter(|_| theirs.connection_since.is_none())
                    && let Some(holder) = self.pool_uses.holder_of_all(wait.clone())
                {
                    theirs.blame_instead(Blame::woken(holder), wait);
                }
                // Between two queries it may have given the connection back, and would then say so.
                let since = theirs
                    .connection_since
                    .as_mut()
                    .map(|it| mem::replace(it, during.end));
                let since = since.unwrap_or(during.start).min(during.start);
                self.pool_uses.add(row, since..during.end, Evidence::Query);
            }
            Reported::Acquire => {
                theirs.connection_since = Some(during.end);
                let is_wait = during.end - during.start >= LEAST_POOL_WAIT + ours.sum();
                if is_wait && let Some(holder) = self.pool_uses.holder(during.clone()) {
                    ours.add(
                        Blame::woken(holder),
                        Condition::IsOwnWaiting,
                        during.clone(),
                    );
                    // Those further back in the queue have waited for it too.
                    self.pool_uses.add(holder, during, Evidence::Query);
                }
            }
        }
    }
}

fn begin(
    tables: &Tables,
    thread: &mut Thread,
    reported: Reported,
    nanos: u64,
    parent: Option<SpanId>,
) -> Call {
    let now = thread.stack.last;
    let mut start = now.saturating_sub(nanos).max(tables.epoch()).min(now);
    let mut call = Call::new(match reported {
        Reported::Query(_) => &site::QUERY,
        Reported::Acquire => &site::ACQUIRE,
    });
    let mut above = None;
    if let Some(mut parents_call) = parent.and_then(|id| tables.spans.call(id, &mut thread.owner)) {
        (call.parent, above) = (parent, parents_call.row);
        if parents_call.has_begun() {
            start = start.max(parents_call.first_entry).min(now);
        }
        let children = &mut thread.spare_details.of(&mut parents_call.details).children;
        children.open += u32::from(tables.explains);
        children.latest_start = children.latest_start.max(start);
    }
    if let Some(above) = above {
        tables.awaiting.add_reported_child(above);
    }

    let place = Place {
        parent: above,
        site: call.site,
    };
    let (cache, stack) = (&mut thread.cache, &thread.stack);
    let row = match reported {
        Reported::Query(name) => cache.query_row(&tables.rows, place, name),
        Reported::Acquire => cache.row(&tables.rows, place, stack),
    };
    // What its parent's entry has spent meanwhile was spent on it.
    let mut self_time = 0;
    if let Some(frame) = thread.stack.innermost()
        && Some(frame.span.id) == call.parent
    {
        self_time = frame.self_time.min(now - start);
        frame.self_time -= self_time;
    }
    call.begin(start, false);
    call.end_entry(now, 0, self_time, false);
    (call.row, call.waited) = (Some(row), call.latency() - self_time);
    (call.thread, call.is_reported) = (thread.shown_number, true);
    let node = thread.nodes.of(row);
    node.add_whole_call(start, self_time, &tables.histograms);
    call
}
