//! The values of those fields of a span that a setting names.

use std::{mem, sync::Arc};

use crate::{profile::FieldValue, sync::Mutex};

/// Why a field's value is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FieldUses {
    /// As the label at this index of the fields that split rows.
    pub(crate) label: Option<usize>,
    /// As the subject of a slow call's line.
    pub(crate) subject: bool,
    pub(crate) capture: bool,
    pub(crate) outcome: bool,
}

#[derive(Clone, Default)]
struct Value {
    name: &'static str,
    uses: FieldUses,
    text: String,
}

#[derive(Clone, Default)]
pub(crate) struct Fields {
    /// Those from `count` on are only kept for their buffers.
    values: Vec<Value>,
    count: usize,
}

impl Fields {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.count = 0;
    }

    /// An empty buffer for the field's new value.
    #[inline]
    pub(crate) fn set(&mut self, name: &'static str, uses: FieldUses) -> &mut String {
        let known = self.set_values().position(|value| value.name == name);
        let position = known.unwrap_or(self.count);
        if position == self.values.len() {
            self.values.push(Value::default());
        }
        self.count = self.count.max(position + 1);
        let value = &mut self.values[position];
        (value.name, value.uses) = (name, uses);
        value.text.clear();
        &mut value.text
    }

    /// Moves all values of `newer` here.
    #[inline]
    pub(crate) fn update(&mut self, newer: &mut Self) {
        if self.is_empty() {
            return mem::swap(self, newer);
        }
        for value in &mut newer.values[..mem::take(&mut newer.count)] {
            mem::swap(self.set(value.name, value.uses), &mut value.text);
        }
    }

    #[inline]
    pub(crate) fn label(&self, index: usize) -> Option<&str> {
        self.find(|uses| uses.label == Some(index))
    }

    pub(crate) fn subject(&self) -> Option<&str> {
        self.find(|uses| uses.subject)
    }

    /// Each name with its value.
    #[inline]
    pub(crate) fn captured(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.named(|uses| uses.capture)
    }

    /// Each name with its value.
    #[inline]
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.named(|uses| uses.outcome)
    }

    pub(crate) fn copy_captured(&self) -> Vec<FieldValue> {
        let copy = |(name, value): (&str, &str)| (name.into(), value.into());
        self.captured().map(copy).collect()
    }

    /// Once the span has its row, values that are only labels are of no more use.
    #[inline]
    pub(crate) fn drop_if_only_labels(&mut self) {
        let is_only_label = |value: &Value| {
            let label = value.uses.label;
            value.uses
                == FieldUses {
                    label,
                    ..FieldUses::default()
                }
        };
        if self.set_values().all(is_only_label) {
            self.clear();
        }
    }

    #[inline]
    fn find(&self, wanted: impl Fn(FieldUses) -> bool) -> Option<&str> {
        Some(&self.set_values().find(|value| wanted(value.uses))?.text)
    }

    #[inline]
    fn named(&self, wanted: fn(FieldUses) -> bool) -> impl Iterator<Item = (&'static str, &str)> {
        let values = self.set_values().filter(move |value| wanted(value.uses));
        values.map(|value| (value.name, &*value.text))
    }

    #[inline]
    fn set_values(&self) -> impl Iterator<Item = &Value> {
        self.values[..self.count].iter()
    }
}

/// The captured values of a call, for its kept descendants. They can still change after those closed.
#[derive(Clone)]
pub(crate) struct SharedFields(Arc<Mutex<Vec<FieldValue>>>);

impl SharedFields {
    pub(super) fn of(fields: &Fields) -> Self {
        Self(Arc::new(Mutex::new(fields.copy_captured())))
    }

    pub(super) fn set(&self, fields: &Fields) {
        let values = fields.copy_captured();
        *self.0.lock() = values;
    }

    pub(crate) fn values(&self) -> Vec<FieldValue> {
        self.0.lock().clone()
    }

    pub(crate) fn bytes(&self) -> usize {
        /// With the counts of the `Arc`s.
        const EACH: usize = 2 * size_of::<FieldValue>();
        let bytes = |(name, value): &FieldValue| EACH + name.len() + value.len();
        EACH + self.0.lock().iter().map(bytes).sum::<usize>()
    }
}
