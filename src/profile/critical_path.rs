//! Where the top-level rows' latency went, row by row.

use super::{Figures, Nanos, Profile, Split, TreeBuilder, split::fraction_of};

impl Profile {
    /// A copy in which a row's own latency counts only as far as the top-level row waited for it, so
    /// that all of them add up to the top-level rows' awaited parts. It has no kept calls.
    ///
    /// Sums don't tell which of a row's calls were waited for, so all count alike. Nor do they tell
    /// who waited for a row under `(overflow)`, so that counts whole.
    pub(crate) fn along_critical_path(&self) -> Profile {
        let has_overflow = self.rows().any(|row| row.key().is_overflow());
        let mut waited_for: Vec<Nanos> = (self.rows())
            .map(|row| match row.parent() {
                _ if row.key().is_overflow() => 0,
                Some(parent) if parent.key().is_overflow() => row.figures().split.own_latency,
                Some(_) => 0,
                None => row.figures().split.awaited,
            })
            .collect();
        let mut tree = TreeBuilder::with_capacity(waited_for.len());
        tree.add_rows(self, |row, figures| {
            let (time, split) = (waited_for[row.index()], row.figures().split);
            let listed = row.latency_whole().unwrap_or(0);
            // Children that went to a top-level `(overflow)` have their shares there.
            let whole = match row.parent() {
                Some(parent) if parent.key().is_overflow() => listed,
                _ if has_overflow => listed.max(split.awaited),
                _ => listed,
            };
            let mut own_latency = time - fraction_of(time, whole - listed, whole);
            for child in row.children().filter(|_| !row.key().is_overflow()) {
                let share =
                    fraction_of(time, child.figures().split.critical, whole).min(own_latency);
                own_latency -= share;
                waited_for[child.index()] = if child.key().is_overflow() { 0 } else { share };
            }
            *figures = Figures {
                split: Split {
                    own_latency,
                    ..Split::default()
                },
                ..row.figures().clone()
            };
        });
        tree.finish(self.run().clone())
    }
}
