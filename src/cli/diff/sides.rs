//! The old and the new.

/// One thing of each side.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sides<T> {
    pub(super) old: T,
    pub(super) new: T,
}

impl<T> Sides<T> {
    pub(super) fn map<U>(&self, mut convert: impl FnMut(&T) -> U) -> Sides<U> {
        Sides {
            old: convert(&self.old),
            new: convert(&self.new),
        }
    }
}
