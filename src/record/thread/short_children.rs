use crate::record::{
    row::RowId,
    span::{Child, Details, SpanId},
};

/// What `observe::short_children` has gathered on one thread.
#[derive(Default)]
pub(crate) struct ShortChildren {
    /// With its row. It is open, since its close clears this.
    pub(crate) parent: Option<(SpanId, RowId)>,
    pub(crate) calls: Vec<Child>,
    /// For its list of these calls and all beneath them.
    pub(crate) details: Option<Box<Details>>,
}

impl ShortChildren {
    /// The row of `parent`, if its children are the ones that are gathered.
    #[inline]
    pub(crate) fn row_of(&self, parent: Option<SpanId>) -> Option<RowId> {
        let (id, row) = self.parent?;
        (Some(id) == parent).then_some(row)
    }
}
