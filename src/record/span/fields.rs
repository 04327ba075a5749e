//! The values of those fields of a span that a setting names.

use std::mem;

/// Why a field's value is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FieldUses {
    /// As the label at this index of the fields that split rows.
    pub(crate) label: Option<usize>,
    /// As the subject of a slow call's line.
    pub(crate) subject: bool,
}

#[derive(Default)]
struct Value {
    name: &'static str,
    uses: FieldUses,
    text: String,
}

#[derive(Default)]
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
    fn set_values(&self) -> impl Iterator<Item = &Value> {
        self.values[..self.count].iter()
    }
}
