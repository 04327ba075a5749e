//! A reusable cell that its owner uses with no atomic operation, until it is shared.
//!
//! A slot either belongs to an [`Owner`], and then whoever holds that owner may use it, or is shared
//! and has a lock of its own. Only the holder of the owner can share it.

#![allow(unsafe_code)]

use std::{
    cell::UnsafeCell,
    marker::PhantomData,
    mem::ManuallyDrop,
    ops::{Deref, DerefMut},
    sync::atomic::{
        self as std_atomic,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use super::{atomic::AtomicU64, parking};

/// A slot's state is a tag in the low bits, and above it one of `SHARED`, `LOCKED` and an owner's id.
const TAG_BITS: u32 = 14;
const TAG_MASK: u64 = (1 << TAG_BITS) - 1;
const SHARED: u64 = 0;
const LOCKED: u64 = 1 << TAG_BITS;
/// An owner's id has its number in these bits, and above them a serial number from 1.
const NUMBER_BITS: u32 = 18;
const SERIAL_SHIFT: u32 = TAG_BITS + NUMBER_BITS;
/// An id that no slot ever has.
const GUEST: u64 = 2 << TAG_BITS;

/// Tells one use of a slot from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tag(u64);

impl Tag {
    /// That of a slot which is not in use.
    pub(crate) const FREE: Self = Self(1 << (TAG_BITS - 1));

    /// It keeps the low 13 bits.
    #[inline]
    pub(crate) fn new(generation: u64) -> Self {
        Self(generation % Self::FREE.0)
    }

    pub(crate) fn generation(self) -> Option<u64> {
        (self != Self::FREE).then_some(self.0)
    }
}

/// The right to use the slots that belong to it, and the shared ones, one at a time.
pub(crate) struct Owner {
    /// No other owner in the process has it, unless it is `GUEST`.
    id: u64,
}

impl Owner {
    /// Others learn `number` from the slots that belong to it.
    pub(crate) fn new(number: u32) -> Self {
        static ISSUED: std_atomic::AtomicU64 = std_atomic::AtomicU64::new(1);
        let serial = ISSUED.fetch_add(1, Relaxed);
        if number >> NUMBER_BITS != 0 || serial >> (u64::BITS - SERIAL_SHIFT) != 0 {
            return Self::guest();
        }
        let id = serial << SERIAL_SHIFT | u64::from(number) << TAG_BITS;
        Self { id }
    }

    /// It uses shared slots only, and those that it fills are shared.
    pub(crate) fn guest() -> Self {
        Self { id: GUEST }
    }
}

pub(crate) struct Slot<T> {
    state: AtomicU64,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through an `Access` or a `Freed`, of which a slot has one at a time.
unsafe impl<T: Send> Sync for Slot<T> {}

impl<T: Default> Default for Slot<T> {
    fn default() -> Self {
        Self {
            state: AtomicU64::new(SHARED | Tag::FREE.0),
            value: UnsafeCell::default(),
        }
    }
}

impl<T> Slot<T> {
    #[inline]
    pub(crate) fn tag(&self) -> Tag {
        Tag(self.state.load(Acquire) & TAG_MASK)
    }

    /// The number of the slot's owner, unless it is shared.
    #[inline]
    pub(crate) fn owner(&self) -> Option<u32> {
        let state = self.state.load(Acquire);
        (state >> SERIAL_SHIFT != 0).then_some(state as u32 >> TAG_BITS)
    }

    /// Whether it is free, and belongs to an owner of that number.
    #[inline]
    pub(crate) fn is_free_for(&self, number: u32) -> bool {
        let state = self.state.load(Acquire);
        state >> SERIAL_SHIFT != 0 && state as u32 == number << TAG_BITS | Tag::FREE.0 as u32
    }

    /// `None` if the slot has another tag, or belongs to another owner.
    #[inline(always)]
    pub(crate) fn access<'o>(&self, tag: Tag, owner: &'o mut Owner) -> Option<Access<'_, 'o, T>> {
        let mut state = self.state.load(Acquire);
        if state != owner.id | tag.0 {
            state = self.lock(tag)?;
        }
        Some(Access {
            slot: self,
            state,
            owner,
            value: PhantomData,
        })
    }

    /// Returns the state with which to unlock it, if the slot is shared and has this tag.
    #[cold]
    #[inline(never)]
    fn lock(&self, tag: Tag) -> Option<u64> {
        let (unlocked, locked) = (SHARED | tag.0, LOCKED | tag.0);
        let attempt = || match self
            .state
            .compare_exchange(unlocked, locked, Acquire, Relaxed)
        {
            Ok(_) => Some(Some(unlocked)),
            Err(state) if state == locked => None,
            Err(_) => Some(None),
        };
        attempt().unwrap_or_else(|| parking::wait_for(self, attempt))
    }
}

/// The sole use of a slot.
pub(crate) struct Access<'s, 'o, T> {
    slot: &'s Slot<T>,
    /// As it was when this began, and unlocked.
    state: u64,
    owner: &'o mut Owner,
    value: PhantomData<&'s mut T>,
}

impl<T> Access<'_, '_, T> {
    #[inline]
    pub(crate) fn is_shared(&self) -> bool {
        self.state <= TAG_MASK
    }

    pub(crate) fn share(self) {
        let state = SHARED | self.state & TAG_MASK;
        self.end_with(state);
    }

    /// Begins a use of the slot. It then belongs to the owner, unless that is a guest.
    #[inline]
    pub(crate) fn retag(self, tag: Tag) {
        let user = match self.owner.id {
            GUEST => SHARED,
            id => id,
        };
        self.end_with(user | tag.0);
    }

    #[inline]
    fn end_with(self, state: u64) {
        ManuallyDrop::new(self).publish(state);
    }

    #[inline]
    fn publish(&self, state: u64) {
        self.slot.state.store(state, Release);
        if self.is_shared() {
            parking::wake(self.slot);
        }
    }
}

impl<'s, T> Access<'s, '_, T> {
    /// Ends a use of the slot. The value can still be used, while the owner goes on to other slots.
    #[inline]
    pub(crate) fn free(self) -> Freed<'s, T> {
        let this = ManuallyDrop::new(self);
        this.slot.state.store(LOCKED | Tag::FREE.0, Relaxed);
        // A shared slot stays so, since another thread is likely to fill it.
        Freed {
            slot: this.slot,
            state: this.state & !TAG_MASK | Tag::FREE.0,
        }
    }
}

impl<T> Deref for Access<'_, '_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: we have locked the slot, or borrow its one owner mutably.
        unsafe { &*self.slot.value.get() }
    }
}

impl<T> DerefMut for Access<'_, '_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: we have locked the slot, or borrow its one owner mutably, and are borrowed so too.
        unsafe { &mut *self.slot.value.get() }
    }
}

impl<T> Drop for Access<'_, '_, T> {
    #[inline]
    fn drop(&mut self) {
        if self.is_shared() {
            self.publish(self.state);
        }
    }
}

/// A slot that has just been freed. It is locked until this is dropped.
pub(crate) struct Freed<'a, T> {
    slot: &'a Slot<T>,
    state: u64,
}

impl<T> Freed<'_, T> {
    pub(crate) fn value(&mut self) -> &mut T {
        // SAFETY: we have locked the slot, and are borrowed mutably.
        unsafe { &mut *self.slot.value.get() }
    }
}

impl<T> Drop for Freed<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.slot.state.store(self.state, Release);
        if self.state <= TAG_MASK {
            parking::wake(self.slot);
        }
    }
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use loom::{cell::Cell, sync::Arc, thread};

    use super::*;
    use crate::sync::ThreadLock;

    /// One thread fills a slot and uses it. The other finds it in any state, has it shared if need be,
    /// and uses it too.
    #[test]
    fn an_owners_use_and_another_threads_never_overlap() {
        loom::model(|| {
            let owners = [0, 1].map(|number| ThreadLock::new(Owner::new(number)));
            let both = Arc::new((owners, Slot::<Cell<u32>>::default()));
            let increment = |access: &Access<Cell<u32>>| access.set(access.get() + 1);
            let (theirs, tag) = (Arc::clone(&both), Tag::new(1));
            let other = thread::spawn(move || {
                let (owners, slot) = &*theirs;
                loop {
                    if let Some(owner) = slot.owner() {
                        let mut owner = owners[owner as usize].lock();
                        slot.access(tag, &mut owner).unwrap().share();
                    }
                    if let Some(access) = slot.access(tag, &mut owners[1].lock()) {
                        return increment(&access);
                    }
                    thread::yield_now();
                }
            });
            let (owners, slot) = &*both;
            let mut owner = owners[0].lock();
            slot.access(Tag::FREE, &mut owner).unwrap().retag(tag);
            drop(owner);
            increment(&slot.access(tag, &mut owners[0].lock()).unwrap());
            other.join().unwrap();
            assert_eq!(slot.access(tag, &mut owners[0].lock()).unwrap().get(), 2);
        });
    }

    /// One thread frees a shared slot. The other looks for its value, and else fills it again.
    #[test]
    fn a_freed_slot_is_not_found_and_not_used_again_too_early() {
        loom::model(|| {
            let slot = Arc::new(Slot::<Cell<u32>>::default());
            let (mut guest, tag) = (Owner::guest(), Tag::new(1));
            slot.access(Tag::FREE, &mut guest).unwrap().retag(tag);
            let theirs = Arc::clone(&slot);
            let next = thread::spawn(move || {
                let mut guest = Owner::guest();
                match theirs.access(tag, &mut guest).map(|open| open.get()) {
                    Some(value) => assert_eq!(value, 0),
                    None => assert_eq!(theirs.access(Tag::FREE, &mut guest).unwrap().get(), 1),
                }
            });
            let mut freed = slot.access(tag, &mut guest).unwrap().free();
            freed.value().set(1);
            drop(freed);
            next.join().unwrap();
        });
    }
}
