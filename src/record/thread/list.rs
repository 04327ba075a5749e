//! The threads of a recording, from their first span until after their thread-locals are destroyed.

use std::{
    cell::Cell,
    collections::VecDeque,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed},
    },
};

use rustc_hash::FxHashMap;

use super::{Archive, Counts, Stack, Tables, Thread};
use crate::{
    profile::{Measured, ThreadName, limit},
    record::span::{Call, Span, SpanId, SpareDetails},
    sync::{Access, Guard, Mutex, Owner, Segmented, ThreadLock, visit_each},
};

const MOST_DEPARTED: usize = 64;

/// Tells threads apart. Unlike `ThreadId`, it can be read at any point of a thread's life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ThreadKey(u64);

impl ThreadKey {
    pub(crate) fn of_this_thread() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        thread_local! {
            static KEY: Cell<Option<ThreadKey>> = const { Cell::new(None) };
        }
        let key = KEY
            .get()
            .unwrap_or_else(|| Self(ISSUED.fetch_add(1, Relaxed)));
        KEY.set(Some(key));
        key
    }
}

pub(crate) struct Threads {
    /// By number. A new thread takes the place of an ended one, with the calls that belong to it.
    places: Segmented<OnceLock<Arc<ThreadLock<Thread>>>>,
    members: Mutex<Members>,
    /// Whether a thread may have ended with entries open.
    has_departed: AtomicBool,
    /// The thread that made the recorder.
    builder: ThreadKey,
    /// That of no place while the builder has none.
    builders_number: AtomicU32,
    measured: Measured,
    reads_sqlx: bool,
    spare_details: SpareDetails,
}

#[derive(Default)]
struct Members {
    running: FxHashMap<ThreadKey, Member>,
    /// Threads whose thread-locals were destroyed while they were inside a span, and when. One may
    /// be about to leave it in a later destructor, or be the one that called `exit`.
    departed: FxHashMap<ThreadKey, (Member, u64)>,
    /// Those whose counters are not in the archive yet.
    ended: Vec<Member>,
    /// The latest threads to end, which can come back for a span in a later destructor.
    recent_names: VecDeque<(ThreadKey, ThreadName)>,
    vacant: Vec<u32>,
    places: u32,
    arrivals: u64,
}

struct Member {
    number: u32,
    name: ThreadName,
    has_ended_before: bool,
    /// How many entries were open when its thread-locals were destroyed. Any more are under way.
    left_open: Option<usize>,
}

impl Threads {
    pub(crate) fn new(measured: Measured, reads_sqlx: bool) -> Self {
        Self {
            places: Segmented::default(),
            members: Mutex::default(),
            has_departed: AtomicBool::new(false),
            builder: ThreadKey::of_this_thread(),
            builders_number: AtomicU32::new(u32::MAX),
            measured,
            reads_sqlx,
            spare_details: SpareDetails::new(),
        }
    }

    /// Every place, with its number. Some may be vacant.
    pub(crate) fn all(&self) -> impl Iterator<Item = (u32, &ThreadLock<Thread>)> {
        let places = self.places.iter();
        places.filter_map(|(number, place)| Some((number, &**place.get()?)))
    }

    pub(crate) fn get(&self, number: u32) -> Option<&ThreadLock<Thread>> {
        Some(self.places.get(number)?.get()?)
    }

    /// The span that the builder's thread is inside, for another thread, which may then use its call.
    #[inline(never)]
    pub(crate) fn builders_span(&self, tables: &Tables, asking: u32) -> Option<SpanId> {
        let number = Some(self.builders_number.load(Relaxed)).filter(|&n| n != asking)?;
        let builder = &mut *self.get(number)?.lock();
        let id = builder
            .stack
            .entries()
            .find(|frame| !frame.is_blocked)?
            .span
            .id;
        let span = tables.spans.get(id)?;
        tables.spans.share(span, &mut builder.owner);
        Some(id)
    }

    /// Gives the calling thread its place, or the one that it had.
    pub(crate) fn arrive(
        &self,
        tables: &Tables,
        name: Option<String>,
    ) -> (u32, Arc<ThreadLock<Thread>>) {
        let key = ThreadKey::of_this_thread();
        let mut members = self.members.lock();
        let member = match members.departed.remove(&key) {
            Some((member, _)) => member,
            None => self.admit(&mut members, key, name),
        };
        // Only to bound memory: the latest may be the thread that is calling `exit`.
        if members.departed.len() > MOST_DEPARTED {
            self.end_departed_among(&mut members, tables, None);
        }
        let number = member.number;
        if key == self.builder {
            self.builders_number.store(number, Relaxed);
        }
        members.running.insert(key, member);
        (number, Arc::clone(self.place(number)))
    }

    /// The calling thread can no longer keep its place. It has `open` entries, at the time `now`.
    pub(crate) fn depart(&self, open: usize, now: u64) {
        let key = ThreadKey::of_this_thread();
        let mut members = self.members.lock();
        let Some(mut member) = members.running.remove(&key) else {
            return;
        };
        if key == self.builder {
            self.builders_number.store(u32::MAX, Relaxed);
        }
        if open == 0 {
            return members.end(key, member);
        }
        member.left_open = Some(member.left_open.unwrap_or(open).min(open));
        members.departed.insert(key, (member, now));
        self.has_departed.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn has_departed(&self) -> bool {
        self.has_departed.load(Relaxed)
    }

    /// Ends the entries that departed threads left open, but for those of the thread `spared`.
    pub(crate) fn end_departed(&self, tables: &Tables, spared: Option<ThreadKey>) {
        if self.has_departed() {
            self.end_departed_among(&mut self.members.lock(), tables, spared);
        }
    }

    /// Moves the counters of the ended threads to the archive, and frees their places.
    pub(crate) fn archive_ended(&self, tables: &Tables, archive: &mut Archive) {
        let ended = std::mem::take(&mut self.members.lock().ended);
        for member in ended {
            let counts = vacate(&mut self.place(member.number).lock());
            archive.add(&member.name, counts, tables);
            archive.end_thread(&member.name, u64::from(!member.has_ended_before));
            self.members.lock().vacant.push(member.number);
        }
    }

    /// Calls `read` on each open span's call, holding its thread for just that long.
    pub(crate) fn visit_calls<'a>(
        &self,
        spans: impl Iterator<Item = Span<'a>>,
        mut read: impl FnMut(Span, &mut Access<Call>),
    ) {
        let mut busy = Vec::new();
        let mut read_as = |owner: &mut Owner, span: Span| {
            if let Some(mut call) = span.call(owner) {
                read(span, &mut call);
            }
        };
        for span in spans {
            let Some(owner) = span.owner().and_then(|number| self.get(number)) else {
                read_as(&mut Owner::guest(), span);
                continue;
            };
            match owner.try_lock() {
                Some(mut thread) => read_as(&mut thread.owner, span),
                None => busy.push((owner, span)),
            }
        }
        visit_each(busy, |mut thread, &span| read_as(&mut thread.owner, span));
    }

    /// Calls `visit` on each thread with its number, holding one at a time.
    pub(crate) fn visit_all<'a>(&'a self, mut visit: impl FnMut(Guard<'a, Thread>, u32)) {
        let all = self.all().map(|(number, thread)| (thread, number));
        visit_each(all.collect(), |thread, &number| visit(thread, number));
    }

    /// Runs `action` while no thread can record, arrive or end. The threads are in order of number.
    pub(crate) fn hold_all<T>(&self, action: impl FnOnce(&mut [Guard<Thread>]) -> T) -> T {
        let members = self.members.lock();
        let mut held: Vec<_> = (0..members.places).map(|_| None).collect();
        self.visit_all(|thread, number| held[number as usize] = Some(thread));
        action(&mut held.into_iter().flatten().collect::<Vec<_>>())
    }

    /// The calling thread's place, if it has one.
    pub(crate) fn number_of(&self, key: ThreadKey) -> Option<u32> {
        let members = self.members.lock();
        let departed = || members.departed.get(&key).map(|(member, _)| member);
        Some(members.running.get(&key).or_else(departed)?.number)
    }

    /// Threads outlive a recorder, and hold their places until they end or meet another.
    pub(crate) fn vacate_all(&self) {
        for (_, thread) in self.all() {
            vacate(&mut thread.lock());
        }
    }

    fn admit(&self, members: &mut Members, key: ThreadKey, name: Option<String>) -> Member {
        let recent = members
            .recent_names
            .iter()
            .rposition(|&(ended, _)| ended == key);
        let earlier = recent.and_then(|position| members.recent_names.remove(position));
        let stack =
            Stack::of_this_thread(self.measured, name.as_deref().filter(|_| self.reads_sqlx));
        let has_ended_before = earlier.is_some();
        members.arrivals += u64::from(!has_ended_before);
        let number = members.arrivals;
        let name = earlier.map_or(ThreadName::One { number, name }, |(_, name)| name);

        let number = members.vacant.pop().unwrap_or_else(|| {
            members.places += 1;
            members.places - 1
        });
        let mut thread = self.place(number).lock();
        thread.shown_number = match name {
            ThreadName::One { number, .. } => number.try_into().unwrap_or(0),
            _ => 0,
        };
        thread.name = Some(name.clone());
        thread.stack = stack;
        Member {
            number,
            name,
            has_ended_before,
            left_open: None,
        }
    }

    fn place(&self, number: u32) -> &Arc<ThreadLock<Thread>> {
        self.places.get_or_grow(number).get_or_init(|| {
            Arc::new(ThreadLock::new(Thread {
                owner: Owner::new(number),
                name: None,
                shown_number: 0,
                exits: 0,
                stack: Stack::default(),
                nodes: Default::default(),
                cache: Default::default(),
                spare_details: self.spare_details.for_new_thread(),
                short_children: Default::default(),
                extras: Default::default(),
                stalls: Default::default(),
                latest_span: None,
                last_row: None,
                last_task: (0, 0),
                idle_until: 0,
            }))
        })
    }

    fn end_departed_among(
        &self,
        members: &mut Members,
        tables: &Tables,
        spared: Option<ThreadKey>,
    ) {
        let is_over = |key: &ThreadKey, (member, _): &mut (Member, u64)| {
            let open = self.place(member.number).lock().stack.entries().count();
            Some(*key) != spared && Some(open) <= member.left_open
        };
        let over: Vec<_> = members.departed.extract_if(is_over).collect();
        for (key, (member, time)) in over {
            let mut thread = self.place(member.number).lock();
            for position in (0..thread.stack.frames.len()).rev() {
                thread.end_without_exit(tables, position, time);
            }
            members.end(key, member);
        }
        let has_departed = !members.departed.is_empty();
        self.has_departed.store(has_departed, Relaxed);
    }
}

impl Members {
    fn end(&mut self, key: ThreadKey, member: Member) {
        if self.recent_names.len() == limit::ENDED_THREADS {
            self.recent_names.pop_front();
        }
        self.recent_names.push_back((key, member.name.clone()));
        self.ended.push(member);
    }
}

/// The place keeps its spare details for the next thread.
fn vacate(thread: &mut Thread) -> Counts {
    (thread.name, thread.stack, thread.cache) = Default::default();
    (thread.stalls, thread.latest_span, thread.last_row) = Default::default();
    thread.take_counts()
}
