//! How a call ended, by the value of a field that the setting `outcome` names.

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Outcome {
    pub(crate) field: Box<str>,
    /// `None` for all values past the limit.
    pub(crate) value: Option<Box<str>>,
}
