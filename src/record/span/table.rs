//! The slots of all open spans, in pages that never move.

use std::{
    mem,
    ptr::NonNull,
    sync::{
        OnceLock,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
};

use smallvec::SmallVec;

use super::{Call, SpanId, id::REGISTRY_SHARDS};
use crate::sync::{Access, Badge, Owner, Pool, Segmented, Slot, Tag};

const PAGE: u32 = 64;
/// The first pages of so many shards are the quickest to reach, and our own ids are spread over them.
const NEAR_SHARDS: u32 = 64;
const OWN_SHARDS: u32 = NEAR_SHARDS - 1;

type Page = [Slot<Call>; PAGE as usize];

type LazyPage = OnceLock<Box<Page>>;

fn new_page() -> Box<Page> {
    // Built on the heap: the host's stack may be small.
    let slots: Box<[_]> = (0..PAGE).map(|_| Slot::default()).collect();
    (slots.try_into()).unwrap_or_else(|_| unreachable!("a page has {PAGE} slots"))
}

/// Who gives the spans their ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ids {
    #[default]
    Ours,
    /// Any that we issue keep clear of them.
    Registry,
}

/// The ids that one thread can give to new spans.
#[derive(Default)]
pub(crate) struct FreeIds {
    /// The one that was freed last.
    next: Option<SpanId>,
    others: Vec<SpanId>,
}

#[repr(C)]
pub(crate) struct SpanTable {
    /// By shard.
    first_pages: Segmented<LazyPage, { NEAR_SHARDS as usize }>,
    /// By shard, then by page.
    later_pages: Segmented<OnceLock<Box<Segmented<LazyPage>>>>,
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

/// A [`Span`] for those who cannot borrow the table. It saves a lookup.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bookmark {
    pub(crate) id: SpanId,
    slot: NonNull<Slot<Call>>,
}

#[allow(unsafe_code)]
// SAFETY: it stands for a reference to a slot, which is `Sync`.
unsafe impl Send for Bookmark {}

impl SpanTable {
    pub(crate) fn new(ids: Ids) -> Self {
        Self {
            first_pages: Segmented::default(),
            later_pages: Segmented::default(),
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
        let page = match id.is_below(NEAR_SHARDS, PAGE) {
            true => self.first_pages.get(id.shard() % NEAR_SHARDS)?.get()?,
            false => self.far_page(id)?,
        };
        let slot = &page[(id.index() % PAGE) as usize];
        Some(Span { id, slot })
    }

    /// The span of this table from which `bookmark` was taken.
    #[inline(always)]
    pub(crate) fn at(&self, Bookmark { id, slot }: Bookmark) -> Span<'_> {
        debug_assert!(
            self.get(id)
                .is_some_and(|span| span.bookmark().slot == slot)
        );
        #[allow(unsafe_code)]
        // SAFETY: a recorder's spans meet only its own table, whose pages stay until it is dropped.
        let slot = unsafe { slot.as_ref() };
        Span { id, slot }
    }

    /// As [`SpanTable::get`], and quicker if it is the `likely` span.
    #[inline(always)]
    pub(crate) fn find(&self, id: SpanId, likely: Option<Bookmark>) -> Option<Span<'_>> {
        match likely {
            Some(likely) if likely.id == id => Some(self.at(Bookmark { id, ..likely })),
            _ => self.get(id),
        }
    }

    #[inline(always)]
    pub(crate) fn find_or_grow(&self, id: SpanId, likely: Option<Bookmark>) -> Span<'_> {
        self.find(id, likely).unwrap_or_else(|| self.grow(id))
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

    pub(crate) fn is_open(&self, id: SpanId) -> bool {
        self.get(id).is_some_and(Span::is_open)
    }

    pub(crate) fn was_used(&self) -> bool {
        self.first_pages
            .iter()
            .any(|(_, page)| page.get().is_some())
            || (self.later_pages.iter()).any(|(_, pages)| pages.get().is_some())
    }

    pub(crate) fn open_spans(&self) -> impl Iterator<Item = Span<'_>> {
        let first = (self.first_pages.iter()).map(|(shard, page)| (shard, 0, page));
        let later = (self.later_pages.iter())
            .filter_map(|(shard, pages)| Some((shard, pages.get()?)))
            .flat_map(|(shard, pages)| pages.iter().map(move |(at, page)| (shard, at, page)));
        (first.chain(later))
            .filter_map(|(shard, at, page)| Some((shard, at, page.get()?)))
            .flat_map(|(shard, at, page)| {
                let slots = (at * PAGE..).zip(page.iter());
                slots.filter_map(move |(index, slot)| occupant(shard, index, slot))
            })
    }

    /// An id that no open span has, unless four billion are open.
    #[inline(always)]
    pub(crate) fn issue_id(&self, free: &mut FreeIds) -> Option<SpanId> {
        (free.next.take())
            .or_else(|| self.free_ids.take(&mut free.others))
            .or_else(|| self.issue_from_new_page(free))
    }

    /// Gives out the id of a free slot again, if that is one of ours.
    #[inline(always)]
    pub(crate) fn recycle_id(&self, next: SpanId, free: &mut FreeIds) {
        if next.shard() >= self.first_own_shard
            && let Some(earlier) = free.next.replace(next)
        {
            self.free_ids.give(&mut free.others, earlier);
        }
    }

    pub(crate) fn take_back_ids(&self, free: &mut FreeIds) {
        free.others.extend(free.next.take());
        self.free_ids.take_back(&mut free.others, 0);
    }

    /// Lets every thread reach a span of `owner`, and its ancestors, which its callbacks need too.
    #[cold]
    pub(crate) fn share(&self, span: Span, owner: &mut Owner) {
        let mut owned = SmallVec::<[Span; 8]>::new();
        let mut next = Some(span);
        while let Some(span) = next.take() {
            if let Some(mut call) = span.slot.access(owner).filter(|call| !call.is_shared()) {
                // A parent's id can outlive it, and by chance lead in a circle.
                if !call.is_being_shared() {
                    call.set_being_shared(true);
                    owned.push(span);
                    let parent = call.parent.filter(|_| call.tag() != Tag::FREE);
                    next = parent.and_then(|id| self.get(id)).filter(|s| s.is_open());
                }
            }
        }
        // From the top, so that whoever finds a span shared finds its ancestors so too.
        for span in owned.iter().rev() {
            if let Some(mut call) = span.slot.access(owner) {
                call.set_being_shared(false);
                call.share();
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn far_page(&self, id: SpanId) -> Option<&Page> {
        if id.index() < PAGE {
            return Some(self.first_pages.get(id.shard())?.get()?);
        }
        let pages = self.later_pages.get(id.shard())?.get()?;
        Some(pages.get(id.index() / PAGE)?.get()?)
    }

    #[cold]
    fn grow(&self, id: SpanId) -> Span<'_> {
        let page = match id.index() / PAGE {
            0 => self.first_pages.get_or_grow(id.shard()),
            at => (self.later_pages.get_or_grow(id.shard()))
                .get_or_init(Box::default)
                .get_or_grow(at),
        };
        let slot = &page.get_or_init(new_page)[(id.index() % PAGE) as usize];
        Span { id, slot }
    }

    #[cold]
    fn issue_from_new_page(&self, free: &mut FreeIds) -> Option<SpanId> {
        let one_more = |pages: u32| (pages / OWN_SHARDS < u32::MAX / PAGE).then_some(pages + 1);
        let page = (self.own_pages.fetch_update(Relaxed, Relaxed, one_more)).ok()?;
        let (shard, first) = (
            self.first_own_shard + page % OWN_SHARDS,
            page / OWN_SHARDS * PAGE,
        );
        let ids = (first..first + PAGE).filter_map(|index| SpanId::new(shard, index, 0));
        free.others.extend(ids.rev());
        free.others.pop()
    }
}

#[inline]
fn occupant(shard: u32, index: u32, slot: &Slot<Call>) -> Option<Span<'_>> {
    let id = SpanId::new(shard, index, slot.tag().number()?)?;
    Some(Span { id, slot })
}

impl<'a> Span<'a> {
    #[inline(always)]
    pub(crate) fn bookmark(self) -> Bookmark {
        let (id, slot) = (self.id, self.slot.into());
        Bookmark { id, slot }
    }

    /// The next span in this slot.
    #[inline(always)]
    pub(crate) fn successor(self) -> Self {
        let id = self.id.successor();
        Self { id, ..self }
    }

    #[inline(always)]
    pub(crate) fn is_open(self) -> bool {
        self.slot.tag() == self.id.tag()
    }

    /// The number of the thread that the slot belongs to, unless it is shared.
    #[inline(always)]
    pub(crate) fn owner(self) -> Option<u32> {
        self.slot.owner()
    }

    /// Whether it is open, and not shared or another's.
    #[inline(always)]
    pub(crate) fn belongs_to(self, badge: Badge) -> bool {
        self.slot.belongs_to(badge, self.id.tag())
    }

    #[inline(always)]
    pub(crate) fn is_free_for(self, badge: Badge) -> bool {
        self.slot.belongs_to(badge, Tag::FREE)
    }

    /// Whichever span is open in this slot.
    #[inline(always)]
    pub(crate) fn occupant(self) -> Option<Self> {
        occupant(self.id.shard(), self.id.index(), self.slot)
    }

    /// `None` if the span is not open, or another owner's.
    #[inline(always)]
    pub(crate) fn call<'o>(self, owner: &'o mut Owner) -> Option<Access<'a, 'o, Call>> {
        self.slot.access_as(Some(self.id.tag()), owner)
    }

    /// Puts `call` in the slot, which then belongs to `owner`, with one hold on it.
    #[inline(always)]
    pub(crate) fn open(self, owner: &mut Owner, call: Call) -> Option<()> {
        let mut slot = self.slot.access(owner)?;
        // The last call here gave up its details as it closed.
        mem::forget(mem::replace(&mut *slot, call));
        *slot.holds() = 1;
        slot.take_over(self.id.tag());
        Some(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slot_is_one_cache_line() {
        assert_eq!(size_of::<super::Page>(), 64 * 64);
    }
}
