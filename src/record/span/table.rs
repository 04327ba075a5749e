//! The slots of all open spans, in pages that never move.

use std::{
    mem,
    num::NonZeroU64,
    ptr::NonNull,
    sync::{
        OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use smallvec::SmallVec;

use super::{Call, SpanId, id::REGISTRY_SHARDS};
use crate::{
    record::row::Site,
    sync::{Access, Freed, Owner, Pool, Segmented, Slot, Tag},
};

const PAGE: u32 = 64;
/// The first pages of so many shards are the quickest to reach, and our own ids are spread over them.
const NEAR_SHARDS: u32 = 64;
const OWN_SHARDS: u32 = NEAR_SHARDS - 1;

type Page = [Slot<Call>; PAGE as usize];

fn new_page() -> Box<Page> {
    // Built on the heap: the host's stack may be small.
    let slots: Box<[_]> = (0..PAGE).map(|_| Slot::default()).collect();
    let page = slots.try_into();
    page.unwrap_or_else(|_| unreachable!("a page has {PAGE} slots"))
}

/// A burst of spans can leave a great many of these, so a snapshot skips the empty ones.
#[derive(Default)]
struct FarPage {
    slots: OnceLock<Box<Page>>,
    open_spans: AtomicU32,
}

/// Who gives the spans their ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ids {
    #[default]
    Ours,
    /// Any that we issue keep clear of them.
    Registry,
}

#[repr(C)]
pub(crate) struct SpanTable {
    /// By shard.
    near_pages: [OnceLock<Box<Page>>; NEAR_SHARDS as usize],
    /// By shard, then by page.
    far_pages: Segmented<OnceLock<Box<Segmented<FarPage>>>>,
    first_own_shard: u32,
    own_pages: AtomicU32,
    free_ids: Pool<SpanId>,
}

/// An id with its slot, in which the span may or may not be open.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) id: SpanId,
    slot: &'a Slot<Call>,
}

/// Where a span's slot is, for those who cannot borrow the table. It saves a lookup.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SpanHint {
    pub(crate) id: SpanId,
    slot: NonNull<Slot<Call>>,
}

#[allow(unsafe_code)]
// SAFETY: it stands for a reference to a slot, which is `Sync`.
unsafe impl Send for SpanHint {}

impl SpanTable {
    pub(crate) fn new(ids: Ids) -> Self {
        Self {
            near_pages: [const { OnceLock::new() }; NEAR_SHARDS as usize],
            far_pages: Segmented::default(),
            first_own_shard: match ids {
                Ids::Ours => 1,
                Ids::Registry => REGISTRY_SHARDS,
            },
            own_pages: AtomicU32::new(0),
            free_ids: Pool::new(usize::MAX),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, id: SpanId) -> Option<Span<'_>> {
        let page = if is_near(id) {
            self.near_pages[(id.shard() % NEAR_SHARDS) as usize].get()?
        } else {
            self.far_page(id)?.slots.get()?
        };
        let slot = &page[(id.index() % PAGE) as usize];
        Some(Span { id, slot })
    }

    /// As [`SpanTable::get`], and quicker if the hint is of that span.
    ///
    /// # Safety
    ///
    /// The hint is of a span from this table.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(crate) unsafe fn find(&self, id: SpanId, hint: Option<SpanHint>) -> Option<Span<'_>> {
        match hint {
            // SAFETY: the caller vouches for the hint.
            Some(hint) if hint.id == id => Some(unsafe { self.at(hint) }),
            _ => self.get(id),
        }
    }

    /// # Safety
    ///
    /// The hint is of a span from this table.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub(crate) unsafe fn at(&self, hint: SpanHint) -> Span<'_> {
        // SAFETY: a table's pages stay until it is dropped.
        let slot = unsafe { hint.slot.as_ref() };
        Span { id: hint.id, slot }
    }

    #[inline(always)]
    pub(crate) fn get_or_grow(&self, id: SpanId) -> Span<'_> {
        self.get(id).unwrap_or_else(|| self.grow(id))
    }

    /// The call of the span `id`, if that is open and not another owner's.
    #[inline(always)]
    pub(crate) fn call<'o>(
        &self,
        id: SpanId,
        owner: &'o mut Owner,
    ) -> Option<Access<'_, 'o, Call>> {
        self.get(id)?.call(owner)
    }

    /// Puts a new call in the span's slot, which then belongs to `owner`. Returns false if it is not free.
    #[inline(always)]
    pub(crate) fn open(
        &self,
        span: Span,
        site: Site,
        owner: &mut Owner,
        fill: impl FnOnce(&mut Call),
    ) -> bool {
        let Some(mut slot) = span.slot.access(Tag::FREE, owner) else {
            return false;
        };
        // The last call here gave up its details as it closed.
        mem::forget(mem::replace(&mut *slot, Call::new(site)));
        fill(&mut slot);
        slot.retag(span.id.tag());
        if let Some(open_spans) = self.count_of_page(span.id) {
            open_spans.fetch_add(1, Relaxed);
        }
        true
    }

    #[inline]
    pub(crate) fn close<'a>(&self, id: SpanId, call: Access<'a, '_, Call>) -> Freed<'a, Call> {
        if let Some(open_spans) = self.count_of_page(id) {
            open_spans.fetch_sub(1, Relaxed);
        }
        call.free()
    }

    /// Our id for one that `tracing` has.
    pub(crate) fn id_of(&self, id: NonZeroU64) -> Option<SpanId> {
        if self.first_own_shard == REGISTRY_SHARDS {
            return SpanId::of_registry(id);
        }
        Some(SpanId::from_bits(id))
    }

    pub(crate) fn is_open(&self, id: SpanId) -> bool {
        self.get(id).is_some_and(Span::is_open)
    }

    pub(crate) fn was_used(&self) -> bool {
        self.near_pages.iter().any(|page| page.get().is_some())
            || self.far_pages.iter().next().is_some()
    }

    pub(crate) fn open_spans(&self) -> impl Iterator<Item = Span<'_>> {
        let mut pages = Vec::new();
        for (shard, page) in (0..).zip(&self.near_pages) {
            pages.extend(page.get().map(|slots| (shard, 0, slots)));
        }
        for (shard, of_shard) in self.far_pages.iter() {
            for (number, page) in of_shard.get().into_iter().flat_map(|all| all.iter()) {
                if page.open_spans.load(Relaxed) > 0 {
                    pages.extend(page.slots.get().map(|slots| (shard, number * PAGE, slots)));
                }
            }
        }
        pages.into_iter().flat_map(|(shard, first, slots)| {
            let numbered = (first..).zip(slots.iter());
            numbered.filter_map(move |(index, slot)| occupant(shard, index, slot))
        })
    }

    /// An id that no open span has, unless four billion are open. `free` is the thread's own list.
    #[inline]
    pub(crate) fn issue_id(&self, free: &mut Vec<SpanId>) -> Option<SpanId> {
        let used_before = self.free_ids.take(free);
        used_before.or_else(|| self.issue_from_new_page(free))
    }

    /// Gives out the slot of a closed span again, if its id is one of ours.
    #[inline]
    pub(crate) fn recycle_id(&self, closed: SpanId, free: &mut Vec<SpanId>) {
        if closed.shard() >= self.first_own_shard {
            self.free_ids.give(free, closed.successor());
        }
    }

    pub(crate) fn take_back_ids(&self, free: &mut Vec<SpanId>) {
        self.free_ids.take_back(free, 0);
    }

    /// Lets every thread use a slot of `owner`, and those of its ancestors, which callbacks need too.
    #[cold]
    pub(crate) fn share(&self, span: Span, owner: &mut Owner) {
        if let Some(free) = span.slot.access(Tag::FREE, owner) {
            return free.share();
        }
        let mut owned = SmallVec::<[Span; 8]>::new();
        let mut next = span.occupant();
        while let Some(span) = next
            && let Some(mut call) = span.call(owner)
            && !call.is_shared()
            // A parent's id can outlive it, and by chance lead in a circle.
            && !call.is_being_shared
        {
            call.is_being_shared = true;
            owned.push(span);
            next = call.parent.and_then(|id| self.get(id));
        }
        // From the top, so that whoever finds a span shared finds its ancestors so too.
        for span in owned.iter().rev() {
            if let Some(mut call) = span.call(owner) {
                call.is_being_shared = false;
                call.share();
            }
        }
    }

    #[inline]
    fn count_of_page(&self, id: SpanId) -> Option<&AtomicU32> {
        if is_near(id) {
            return None;
        }
        Some(&self.far_page(id)?.open_spans)
    }

    #[cold]
    #[inline(never)]
    fn far_page(&self, id: SpanId) -> Option<&FarPage> {
        let of_shard = self.far_pages.get(id.shard())?.get()?;
        of_shard
            .get(id.index() / PAGE)
            .filter(|_| id.is_well_formed())
    }

    #[cold]
    fn grow(&self, id: SpanId) -> Span<'_> {
        let page = if is_near(id) {
            &self.near_pages[id.shard() as usize]
        } else {
            let of_shard = self.far_pages.get_or_grow(id.shard());
            let of_shard = of_shard.get_or_init(Box::default);
            &of_shard.get_or_grow(id.index() / PAGE).slots
        };
        let slot = &page.get_or_init(new_page)[(id.index() % PAGE) as usize];
        Span { id, slot }
    }

    #[cold]
    fn issue_from_new_page(&self, free: &mut Vec<SpanId>) -> Option<SpanId> {
        let one_more = |pages: u32| (pages / OWN_SHARDS < u32::MAX / PAGE).then_some(pages + 1);
        let page = self.own_pages.fetch_update(Relaxed, Relaxed, one_more);
        let page = page.ok()?;
        let shard = self.first_own_shard + page % OWN_SHARDS;
        let first = page / OWN_SHARDS * PAGE;
        let ids = (first..first + PAGE).filter_map(|index| SpanId::new(shard, index, 0));
        free.extend(ids.rev());
        free.pop()
    }
}

#[inline]
fn is_near(id: SpanId) -> bool {
    id.is_below(NEAR_SHARDS, PAGE)
}

#[inline]
fn occupant(shard: u32, index: u32, slot: &Slot<Call>) -> Option<Span<'_>> {
    let id = SpanId::new(shard, index, slot.tag().generation()?)?;
    Some(Span { id, slot })
}

impl<'a> Span<'a> {
    #[inline]
    pub(crate) fn hint(self) -> SpanHint {
        let (id, slot) = (self.id, self.slot.into());
        SpanHint { id, slot }
    }

    #[inline]
    pub(crate) fn is_open(self) -> bool {
        self.slot.tag() == self.id.tag()
    }

    /// The number of the thread that the slot belongs to, unless it is shared.
    #[inline]
    pub(crate) fn owner(self) -> Option<u32> {
        self.slot.owner()
    }

    /// Whether the slot is free, and belongs to the thread of that number.
    #[inline]
    pub(crate) fn is_free_for(self, thread: u32) -> bool {
        self.slot.is_free_for(thread)
    }

    /// Whichever span is open in this slot.
    #[inline]
    pub(crate) fn occupant(self) -> Option<Self> {
        occupant(self.id.shard(), self.id.index(), self.slot)
    }

    /// `None` if the span is not open, or another owner's.
    #[inline(always)]
    pub(crate) fn call<'o>(self, owner: &'o mut Owner) -> Option<Access<'a, 'o, Call>> {
        self.slot.access(self.id.tag(), owner)
    }
}
