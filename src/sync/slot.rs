//! A reusable cell that its owner reaches with no atomic operation, until it is shared.
//!
//! A slot either belongs to an [`Owner`], and then whoever holds that owner may use it, or is shared
//! and has a lock of its own. Only the holder of the owner can share it.

#![allow(unsafe_code)]

use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    mem::ManuallyDrop,
    ops::{Deref, DerefMut},
    sync::atomic::Ordering::{Acquire, Relaxed, Release},
};

use super::{atomic::AtomicU32, back_off};

/// The state's low bits hold its tag, and the other 18 say who may use the slot.
const TAG_BITS: u32 = 14;
const USER: u32 = u32::MAX << TAG_BITS;
/// With this bit, the user's others are the owner's number.
const OWNED: u32 = 1 << 31;
/// In a shared slot. The user's bits below it are a signature.
const LOCKED: u32 = 1 << 30;
/// The user that no slot has.
const NOBODY: u32 = USER;

/// Tells one use of a slot from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(u32);

impl Tag {
    /// That of a slot which is not in use.
    pub(crate) const FREE: Self = Self(1 << (TAG_BITS - 1));

    /// `number` is below 2^13.
    #[inline(always)]
    pub(crate) fn new(number: u32) -> Self {
        Self(number)
    }

    #[inline(always)]
    pub(crate) fn number(self) -> Option<u32> {
        (self != Self::FREE).then_some(self.0)
    }

    #[inline(always)]
    fn of(state: u32) -> Self {
        Self(state & !USER)
    }
}

/// The right to use the slots that belong to one number, and the shared ones, one at a time.
#[derive(Debug)]
pub(crate) struct Owner {
    /// `NOBODY` for an owner that can have no slots.
    user: u32,
    /// What it leaves in the slots that it [signs](Access::sign).
    pub(crate) signature: u16,
}

impl Owner {
    /// # Safety
    ///
    /// No other owner with this number may be used on the same slots.
    pub(crate) unsafe fn new(number: u32) -> Self {
        let user = OWNED | number.min(!OWNED >> TAG_BITS) << TAG_BITS;
        Self { user, signature: 0 }
    }

    pub(crate) fn badge(&self) -> Badge {
        Badge(self.user)
    }

    /// An owner of nothing, which reaches the shared slots.
    pub(crate) fn guest() -> Self {
        let user = NOBODY;
        Self { user, signature: 0 }
    }
}

/// Tells an owner's slots from others, without the right to use them.
#[derive(Clone, Copy)]
pub(crate) struct Badge(u32);

#[repr(align(64))]
pub(crate) struct Slot<T> {
    state: AtomicU32,
    /// It belongs with the value, but takes no room here.
    holds: UnsafeCell<u32>,
    value: UnsafeCell<T>,
}

// SAFETY: the cells are reached only through an `Access` or a `Retired`, of which a slot has one at a time.
unsafe impl<T: Send> Sync for Slot<T> {}

impl<T: Default> Default for Slot<T> {
    fn default() -> Self {
        Self {
            state: AtomicU32::new(Tag::FREE.0),
            holds: UnsafeCell::default(),
            value: UnsafeCell::default(),
        }
    }
}

impl<T> Slot<T> {
    #[inline(always)]
    pub(crate) fn tag(&self) -> Tag {
        Tag::of(self.state.load(Acquire))
    }

    /// The number of the slot's owner, unless it is shared or [`Retired`].
    #[inline(always)]
    pub(crate) fn owner(&self) -> Option<u32> {
        Some(self.state.load(Acquire).checked_sub(OWNED)? >> TAG_BITS)
    }

    #[inline(always)]
    pub(crate) fn belongs_to(&self, badge: Badge, tag: Tag) -> bool {
        self.state.load(Acquire) == tag.0 | badge.0
    }

    /// `None` if the slot belongs to another owner.
    #[inline(always)]
    pub(crate) fn access<'o>(&self, owner: &'o mut Owner) -> Option<Access<'_, 'o, T>> {
        self.access_as(None, owner)
    }

    /// As [`Slot::access`], unless a tag is given and the slot has another.
    #[inline(always)]
    pub(crate) fn access_as<'o>(
        &self,
        tag: Option<Tag>,
        owner: &'o mut Owner,
    ) -> Option<Access<'_, 'o, T>> {
        let mut state = self.state.load(Acquire);
        let is_own = match tag {
            Some(tag) => state == tag.0 | owner.user,
            None => state & USER == owner.user,
        };
        if !is_own {
            state = self.lock_if_shared(tag)?;
        }
        Some(Access {
            slot: self,
            state,
            owner,
            borrows: PhantomData,
        })
    }

    #[inline(never)]
    #[cold]
    fn lock_if_shared(&self, tag: Option<Tag>) -> Option<u32> {
        let mut attempts = 0;
        loop {
            let free = self.state.load(Relaxed) & !(OWNED | LOCKED);
            if tag.is_some_and(|tag| tag != Tag::of(free)) {
                return None;
            }
            match (self.state).compare_exchange(free, free | LOCKED, Acquire, Relaxed) {
                Ok(_) => return Some(free),
                Err(state) if state & OWNED != 0 => return None,
                Err(_) => back_off(&mut attempts),
            }
        }
    }
}

/// The sole use of a slot. Changes to the tag and the owner show when it is dropped.
pub(crate) struct Access<'s, 'o, T> {
    slot: &'s Slot<T>,
    state: u32,
    owner: &'o mut Owner,
    borrows: PhantomData<&'s mut T>,
}

impl<T> Access<'_, '_, T> {
    #[inline(always)]
    pub(crate) fn tag(&self) -> Tag {
        Tag::of(self.state)
    }

    #[inline(always)]
    pub(crate) fn is_shared(&self) -> bool {
        self.state & OWNED == 0
    }

    /// Also signs the slot.
    #[inline(always)]
    pub(crate) fn share(&mut self) {
        self.state = self.state & !USER | u32::from(self.owner.signature) << TAG_BITS;
    }

    /// A slot that is not shared bears its owner's signature anyway.
    #[inline(always)]
    pub(crate) fn sign(&mut self) {
        if self.is_shared() {
            self.share();
        }
    }

    #[inline(always)]
    pub(crate) fn signature(&self) -> u16 {
        match self.is_shared() {
            true => (self.state >> TAG_BITS) as u16,
            false => self.owner.signature,
        }
    }

    /// Begins a new use of the slot, which then belongs to the owner, if that can have any.
    #[inline(always)]
    pub(crate) fn take_over(&mut self, tag: Tag) {
        self.state = match self.owner.user {
            NOBODY => tag.0,
            user => tag.0 | user,
        };
    }

    /// A count of those who keep the value in use.
    #[inline(always)]
    pub(crate) fn holds(&mut self) -> &mut u32 {
        // SAFETY: as in `deref_mut`.
        unsafe { &mut *self.slot.holds.get() }
    }
}

impl<'s, T> Access<'s, '_, T> {
    /// Frees the slot. The value can still be used, while the owner goes on to other slots.
    #[inline(always)]
    pub(crate) fn retire(self) -> Retired<'s, T> {
        let this = ManuallyDrop::new(self);
        this.slot.state.store(Tag::FREE.0 | LOCKED, Relaxed);
        Retired {
            slot: this.slot,
            state: Tag::FREE.0 | this.state & USER,
        }
    }
}

impl<T> Deref for Access<'_, '_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: we have locked the slot, or borrow its one owner mutably.
        unsafe { &*self.slot.value.get() }
    }
}

impl<T> DerefMut for Access<'_, '_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: we have locked the slot, or borrow its one owner mutably, and are borrowed so too.
        unsafe { &mut *self.slot.value.get() }
    }
}

impl<T> Drop for Access<'_, '_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.slot.state.store(self.state, Release);
    }
}

/// The sole use of a slot that has just been freed. Only those who take any tag wait for it.
pub(crate) struct Retired<'a, T> {
    slot: &'a Slot<T>,
    state: u32,
}

impl<T> Retired<'_, T> {
    #[inline(always)]
    pub(crate) fn value(&mut self) -> &mut T {
        // SAFETY: we have locked the slot, and are borrowed mutably.
        unsafe { &mut *self.slot.value.get() }
    }
}

impl<T> Drop for Retired<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.slot.state.store(self.state, Release);
    }
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use loom::{cell::Cell, sync::Arc, thread};

    use super::*;
    use crate::sync::SpinLock;

    /// One thread opens a slot and enters it for the first time. The other finds it in any state,
    /// has it shared if need be, and enters it too.
    #[test]
    fn a_first_use_and_a_strangers_never_overlap() {
        loom::model(|| {
            // SAFETY: the numbers differ.
            let owners = [0, 1].map(|number| SpinLock::new(unsafe { Owner::new(number) }));
            let both = Arc::new((owners, Slot::<Cell<u32>>::default()));
            let increment = |access: &Access<Cell<u32>>| access.set(access.get() + 1);
            let theirs = Arc::clone(&both);
            let stranger = thread::spawn(move || {
                let (owners, slot) = &*theirs;
                loop {
                    if let Some(owner) = slot.owner() {
                        let mut owner = owners[owner as usize].lock();
                        slot.access(&mut owner).unwrap().share();
                    }
                    if let Some(access) = slot.access(&mut owners[1].lock()) {
                        return increment(&access);
                    }
                    thread::yield_now();
                }
            });
            let (owners, slot) = &*both;
            slot.access(&mut owners[0].lock())
                .unwrap()
                .take_over(Tag::new(1));
            increment(&slot.access(&mut owners[0].lock()).unwrap());
            stranger.join().unwrap();
            assert_eq!(slot.access(&mut owners[0].lock()).unwrap().get(), 2);
        });
    }

    /// One thread closes a shared span. The other looks for that span, and then opens the next.
    #[test]
    fn a_retired_slot_is_not_found_and_not_used_again_too_early() {
        loom::model(|| {
            let slot = Arc::new(Slot::<Cell<u32>>::default());
            let (mut guest, tag) = (Owner::guest(), Tag::new(1));
            slot.access(&mut guest).unwrap().take_over(tag);
            let theirs = Arc::clone(&slot);
            let next = thread::spawn(move || {
                let mut guest = Owner::guest();
                let found = (theirs.access_as(Some(tag), &mut guest)).map(|open| open.get());
                match found {
                    Some(value) => assert_eq!(value, 0),
                    None => assert_eq!(theirs.access(&mut guest).unwrap().get(), 1),
                }
            });
            let mut retired = slot.access_as(Some(tag), &mut guest).unwrap().retire();
            retired.value().set(1);
            drop(retired);
            next.join().unwrap();
        });
    }
}
