//! What a span keeps beside its slot under the settings `field` and `slow`.

use parking_lot::MutexGuard;

use super::{Recorder, Span};

/// Why a field's value is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldUse {
    /// As the label at this index of [`Config::label_fields`](super::Config::label_fields).
    Label(usize),
    /// As the subject of a slow call's line.
    Slow,
}

/// Like an `Option<String>`, but it keeps its buffer for the slot's next span.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Value {
    is_set: bool,
    text: String,
}

impl Value {
    pub(super) fn new(text: Option<&str>) -> Self {
        let mut value = Self::default();
        value.set(text);
        value
    }

    pub(super) fn get(&self) -> Option<&str> {
        self.is_set.then_some(&self.text)
    }

    fn set(&mut self, text: Option<&str>) {
        self.is_set = text.is_some();
        self.text.clear();
        self.text.push_str(text.unwrap_or(""));
    }
}

#[derive(Default)]
pub(super) struct Annex {
    /// Empty, or one for each label field.
    pub(super) labels: Vec<Value>,
    pub(super) slow_subject: Value,
    /// Of the call's finished entries.
    pub(super) self_time: u64,
}

impl Annex {
    pub(super) fn set(&mut self, field: FieldUse, text: &str, label_fields: usize) {
        let value = match field {
            FieldUse::Slow => &mut self.slow_subject,
            FieldUse::Label(index) => {
                self.labels.resize_with(label_fields, Value::default);
                &mut self.labels[index]
            }
        };
        value.set(Some(text));
    }

    pub(super) fn clear(&mut self) {
        for value in self.labels.iter_mut().chain([&mut self.slow_subject]) {
            value.set(None);
        }
        self.self_time = 0;
    }
}

impl Recorder {
    #[inline]
    pub(super) fn annex(&self, span: Span) -> Option<MutexGuard<'_, Annex>> {
        Some(self.annexes.as_ref()?.get_or_grow(span.slot()).lock())
    }
}
