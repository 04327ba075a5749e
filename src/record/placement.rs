//! Finds a span's row, without the shared tree once this thread has met the path.

use std::ptr;

use rustc_hash::FxHashMap;

use super::{
    Recorder, Site, Span,
    annex::Value,
    labels::{LabelCache, LabelId},
    rows::RowId,
    site,
};
use crate::profile::RowKey;

/// A parent row and labels in one word, and the address of a site.
type Path = (u64, usize);

#[derive(Default)]
pub(super) struct Placement {
    rows: FxHashMap<Path, RowId>,
    labels: LabelCache,
}

impl Placement {
    /// The row that `span` would have under `parent`.
    #[inline]
    pub(super) fn row_for(
        &mut self,
        recorder: &Recorder,
        parent: Option<RowId>,
        span: Span,
    ) -> RowId {
        if recorder.config.label_fields.is_empty() {
            self.plain_row(recorder, parent, span.site())
        } else {
            self.labelled_row(recorder, parent, span)
        }
    }

    #[inline]
    pub(super) fn plain_row(
        &mut self,
        recorder: &Recorder,
        parent: Option<RowId>,
        site: Site,
    ) -> RowId {
        self.row(recorder, parent, site, LabelId::NONE, &[])
    }

    #[inline(never)]
    fn labelled_row(&mut self, recorder: &Recorder, parent: Option<RowId>, span: Span) -> RowId {
        let annex = recorder.annex(span);
        let values = annex.as_ref().map_or(&[][..], |annex| &annex.labels);
        let labels = self.labels.id(recorder, span.site().name(), values);
        self.row(recorder, parent, span.site(), labels, values)
    }

    /// The row of `span`, settling it and any ancestors that were never entered.
    #[cold]
    pub(super) fn settle_with_ancestors(
        &mut self,
        recorder: &Recorder,
        span: Span,
    ) -> Option<RowId> {
        let parent_of = |child: &Span| recorder.span(child.parent()?);
        let mut row = None;
        let mut unsettled = smallvec::SmallVec::<[Span; 8]>::new();
        for ancestor in std::iter::successors(Some(span), parent_of) {
            row = ancestor.row();
            if row.is_some() {
                break;
            }
            unsettled.push(ancestor);
        }
        for &ancestor in unsettled.iter().rev() {
            let found = self.row_for(recorder, row, ancestor);
            let _locked = ancestor.timing().lock();
            row = Some(ancestor.settle(found));
        }
        row
    }

    #[inline]
    fn row(
        &mut self,
        recorder: &Recorder,
        parent: Option<RowId>,
        site: Site,
        labels: LabelId,
        values: &[Value],
    ) -> RowId {
        let path = (
            u64::from(RowId::to_bits(parent)) | u64::from(labels.0) << 32,
            ptr::from_ref(site).addr(),
        );
        match self.rows.get(&path) {
            Some(&row) => row,
            None => self.remember(
                recorder,
                path,
                new_row(recorder, parent, site, labels, values),
            ),
        }
    }

    #[cold]
    fn remember(&mut self, recorder: &Recorder, path: Path, row: RowId) -> RowId {
        // Under `(overflow)` there is no end to the paths that lead to the same few rows.
        if self.rows.len() > 2 * recorder.config.max_rows as usize + 10_000 {
            self.rows.clear();
        }
        self.rows.insert(path, row);
        row
    }
}

#[cold]
fn new_row(
    recorder: &Recorder,
    parent: Option<RowId>,
    site: Site,
    labels: LabelId,
    values: &[Value],
) -> RowId {
    let key = RowKey {
        labels: labels.labels(&recorder.config.label_fields, values),
        line: site.line().filter(|_| recorder.config.lines),
        ..site::bare_key(site)
    };
    recorder
        .rows
        .lock()
        .place(parent, key, site::location(site))
}
