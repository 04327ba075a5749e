//! A waker that takes a note, and passes each wake on to the executor's waker.
//!
//! It holds that waker only while it is polled or has a clone somewhere. Some executors drop a task
//! with its last waker, and the task owns the relay.

#![allow(unsafe_code)]

use std::{
    mem::ManuallyDrop,
    sync::Arc,
    task::{Context, RawWaker, RawWakerVTable, Waker},
};

use super::{
    ThreadLock,
    atomic::{AtomicUsize, Ordering::AcqRel, Ordering::Acquire, Ordering::Relaxed},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WokenBy {
    Value,
    Reference,
}

pub(crate) trait Observer: Send + Sync + 'static {
    type Note: Copy + Send;

    /// Runs on the waking thread, and calls `pass_on` once. Before that it must not wait.
    fn on_wake(&self, how: WokenBy, wakers: usize, pass_on: impl FnOnce(Self::Note));
}

pub(crate) struct Relay<O: Observer>(Arc<Shared<O>>);

struct Shared<O: Observer> {
    observer: O,
    /// A constant can have several addresses. All wakers of a task need the same, for `will_wake`.
    table: &'static RawWakerVTable,
    /// The clones of our waker, and one more during a poll.
    holders: AtomicUsize,
    state: ThreadLock<State<O::Note>>,
}

struct State<Note> {
    host: Option<Waker>,
    /// Of the first wake since the last poll began.
    note: Option<Note>,
}

impl<O: Observer> Relay<O> {
    pub(crate) fn new(observer: O, note: Option<O::Note>) -> Self {
        Self(Arc::new(Shared {
            observer,
            table: Shared::<O>::TABLE,
            holders: AtomicUsize::new(0),
            state: ThreadLock::new(State { host: None, note }),
        }))
    }

    pub(crate) fn observer(&self) -> &O {
        &self.0.observer
    }

    /// Begins a poll, in which our waker stands in for `host`. `note` gets that of the wake that led to it.
    #[inline(always)]
    pub(crate) fn lend(&self, host: &Waker, note: &mut Option<O::Note>) -> Lent<'_, O> {
        self.0.holders.fetch_add(1, Relaxed);
        let holding = Holding(&*self.0);
        let mut state = self.0.state.lock();
        *note = state.note;
        state.note = None;
        let mut outdated = None;
        if !state
            .host
            .as_ref()
            .is_some_and(|known| known.will_wake(host))
        {
            outdated = state.host.replace(host.clone());
        }
        // The drop of a waker can drop a task, which can wake this one.
        drop(state);
        drop(outdated);
        // SAFETY: the pointer is an `Arc`'s, as the table expects. This waker is never dropped, and is
        // only lent out while `self` keeps the `Arc` alive.
        let waker = unsafe { Waker::new(Arc::as_ptr(&self.0).cast(), self.0.table) };
        Lent {
            waker: ManuallyDrop::new(waker),
            _holding: holding,
        }
    }
}

/// Our waker, for one poll.
pub(crate) struct Lent<'a, O: Observer> {
    waker: ManuallyDrop<Waker>,
    _holding: Holding<'a, O>,
}

impl<O: Observer> Lent<'_, O> {
    #[inline]
    pub(crate) fn context(&self) -> Context<'_> {
        Context::from_waker(&self.waker)
    }
}

/// One of the `holders`.
struct Holding<'a, O: Observer>(&'a Shared<O>);

impl<O: Observer> Drop for Holding<'_, O> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.holders.fetch_sub(1, AcqRel) == 1 {
            self.0.let_go_of_host();
        }
    }
}

impl<O: Observer> Shared<O> {
    const TABLE: &RawWakerVTable =
        &RawWakerVTable::new(Self::clone, Self::wake, Self::wake_by_ref, Self::drop);

    #[inline(never)]
    fn let_go_of_host(&self) {
        let mut state = self.state.lock();
        // A poll may have begun meanwhile.
        let host = state.host.take_if(|_| self.holders.load(Acquire) == 0);
        drop(state);
        drop(host);
    }

    /// # Safety
    ///
    /// Here and below, `data` is from an `Arc<Self>`. Of that it owns a count, unless it is lent.
    unsafe fn clone(data: *const ()) -> RawWaker {
        // SAFETY: see above.
        let shared = unsafe {
            Arc::increment_strong_count(data.cast::<Self>());
            &*data.cast::<Self>()
        };
        shared.holders.fetch_add(1, Relaxed);
        RawWaker::new(data, shared.table)
    }

    unsafe fn wake(data: *const ()) {
        // SAFETY: as for `clone`. The waker is used up, so its count is ours.
        let shared = unsafe { Arc::from_raw(data.cast::<Self>()) };
        let shared = &*shared;
        shared.observer.on_wake(
            WokenBy::Value,
            shared.holders.load(Relaxed),
            #[inline(always)]
            move |note| {
                let mut state = shared.state.lock();
                state.note.get_or_insert(note);
                let host = if shared.holders.fetch_sub(1, AcqRel) == 1 {
                    state.host.take()
                } else {
                    state.host.clone()
                };
                drop(state);
                if let Some(host) = host {
                    host.wake();
                }
            },
        );
    }

    unsafe fn wake_by_ref(data: *const ()) {
        // SAFETY: as for `clone`.
        let shared = unsafe { &*data.cast::<Self>() };
        shared.observer.on_wake(
            WokenBy::Reference,
            shared.holders.load(Relaxed),
            #[inline(always)]
            move |note| {
                let mut state = shared.state.lock();
                state.note.get_or_insert(note);
                let host = state.host.clone();
                drop(state);
                if let Some(host) = host {
                    host.wake_by_ref();
                }
            },
        );
    }

    unsafe fn drop(data: *const ()) {
        // SAFETY: as for `wake`.
        let shared = unsafe { Arc::from_raw(data.cast::<Self>()) };
        drop(Holding(&shared));
    }
}

#[cfg(all(test, timetree_loom))]
mod loom_tests {
    use std::task::Wake;

    use loom::thread;

    use super::*;

    struct Unit;

    impl Observer for Unit {
        type Note = ();

        fn on_wake(&self, _: WokenBy, _: usize, pass_on: impl FnOnce(())) {
            pass_on(());
        }
    }

    #[derive(Default)]
    struct Count(AtomicUsize);

    impl Wake for Count {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Relaxed);
        }
    }

    fn clone_in(relay: &Relay<Unit>, host: &Arc<Count>) -> (Waker, Option<()>) {
        let host = Arc::clone(host).into();
        let mut note = None;
        let waker = relay.lend(&host, &mut note).context().waker().clone();
        (waker, note)
    }

    /// The task moves to another executor, while its old waker is used in each way.
    #[test]
    fn no_wake_is_lost_or_added_and_no_waker_is_kept() {
        let uses: [(fn(Waker), usize); 3] =
            [(Waker::wake, 1), (|it| it.wake_by_ref(), 1), (drop, 0)];
        for (use_up, wakes) in uses {
            loom::model(move || {
                let (relay, hosts) = (Relay::new(Unit, None), <[Arc<Count>; 2]>::default());
                let (old, _) = clone_in(&relay, &hosts[0]);
                let other = thread::spawn(move || use_up(old));
                let (new, note) = clone_in(&relay, &hosts[1]);
                other.join().unwrap();
                let counts = || hosts.each_ref().map(|host| host.0.load(Relaxed));
                // A wake that went to the old executor came before the second poll.
                let early = usize::from(note.is_some());
                assert_eq!(counts(), [early, wakes - early]);
                new.wake();
                assert_eq!(counts(), [early, wakes - early + 1]);
                assert_eq!(hosts.each_ref().map(Arc::strong_count), [1, 1]);
            });
        }
    }

    #[test]
    fn wakers_outlive_their_task() {
        loom::model(|| {
            let (relay, host) = (Relay::new(Unit, None), Arc::default());
            let (first, second) = (clone_in(&relay, &host).0, clone_in(&relay, &host).0);
            let others = [
                thread::spawn(move || first.wake()),
                thread::spawn(move || drop(second)),
            ];
            drop(relay);
            others.into_iter().for_each(|it| it.join().unwrap());
            assert_eq!((host.0.load(Relaxed), Arc::strong_count(&host)), (1, 1));
        });
    }
}
