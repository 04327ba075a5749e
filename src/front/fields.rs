//! Formats the fields that a setting names, and no others.

use std::{
    cell::Cell,
    fmt::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use tracing_core::field::{Field, Visit};

use super::short_text::ShortText;
use crate::{
    allocator::Uncounted,
    record::{FieldUses, Fields, Site},
    settings::{FieldChoice, Recording},
};

thread_local! {
    /// Keeps its buffers from one span to the next.
    static SCRATCH: Cell<Option<Box<Fields>>> = const { Cell::new(None) };
}

pub(crate) struct WantedFields {
    wanted: Vec<Wanted>,
    /// Each name once, in the order of the settings.
    pub(crate) label_names: Vec<Box<str>>,
}

struct Wanted {
    choice: FieldChoice,
    purpose: Purpose,
}

impl Wanted {
    #[inline]
    fn is_field(&self, name: &str) -> bool {
        let field = &self.choice.field;
        field == name || (self.purpose == Purpose::Capture && field == "all")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Label(usize),
    Subject,
    Capture,
    Outcome,
}

impl WantedFields {
    pub(crate) fn new(settings: &Recording) -> Self {
        let mut label_names: Vec<Box<str>> = Vec::new();
        let mut wanted = Vec::new();
        let mut want = |choice: &FieldChoice, purpose| {
            let choice = choice.clone();
            wanted.push(Wanted { choice, purpose });
        };
        for choice in &settings.fields {
            let known = label_names.iter().position(|name| **name == choice.field);
            let index = known.unwrap_or_else(|| {
                label_names.push(choice.field.as_str().into());
                label_names.len() - 1
            });
            want(choice, Purpose::Label(index));
        }
        (settings.subject().iter()).for_each(|choice| want(choice, Purpose::Subject));
        (settings.captures.iter()).for_each(|choice| want(choice, Purpose::Capture));
        (settings.outcomes.iter()).for_each(|choice| want(choice, Purpose::Outcome));
        Self {
            wanted,
            label_names,
        }
    }

    #[inline]
    pub(super) fn are_any(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Whether a span of this site may have any.
    #[inline]
    pub(super) fn may_be_in(&self, site: Site) -> bool {
        self.are_any() && !site.fields().is_empty()
    }

    /// Formats the wanted values among those that `visit` offers.
    ///
    /// Formatting is the user's code, so this thread must not be inside the recorder.
    #[inline]
    pub(super) fn format(&self, site: Site, visit: impl FnOnce(&mut dyn Visit)) -> Formatted {
        let uncounted = Uncounted::begin();
        let spare = SCRATCH.try_with(Cell::take).unwrap_or_default();
        let mut fields = spare.unwrap_or_default();
        visit(&mut Formatter {
            wanted: &self.wanted,
            span_name: site.name(),
            fields: &mut fields,
        });
        Formatted {
            fields: Some(fields),
            _uncounted: uncounted,
        }
    }
}

/// Its buffers go back to the thread when it is dropped.
pub(super) struct Formatted {
    fields: Option<Box<Fields>>,
    _uncounted: Uncounted,
}

impl Formatted {
    /// `None` if there are none.
    pub(super) fn values(&mut self) -> Option<&mut Fields> {
        self.fields
            .as_deref_mut()
            .filter(|fields| !fields.is_empty())
    }
}

impl Drop for Formatted {
    fn drop(&mut self) {
        if let Some(mut fields) = self.fields.take() {
            fields.clear();
            let _ = SCRATCH.try_with(|scratch| scratch.set(Some(fields)));
        }
    }
}

struct Formatter<'a> {
    wanted: &'a [Wanted],
    span_name: &'static str,
    fields: &'a mut Fields,
}

impl Formatter<'_> {
    /// Where the field's value goes, if it is wanted.
    #[inline]
    fn text_of(&mut self, field: &Field) -> Option<ShortText<'_>> {
        let (name, mut uses) = (field.name(), FieldUses::default());
        for wanted in self.wanted {
            if wanted.is_field(name) && wanted.choice.is_in(self.span_name) {
                match wanted.purpose {
                    Purpose::Label(index) => uses.label = Some(index),
                    Purpose::Subject => uses.subject = true,
                    Purpose::Capture => uses.capture = true,
                    Purpose::Outcome => uses.outcome = true,
                }
            }
        }
        (uses != FieldUses::default()).then(|| ShortText::new(self.fields.set(name, uses)))
    }
}

impl Visit for Formatter<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if let Some(mut text) = self.text_of(field) {
            // Without us the value might never have been formatted, so its panic is not the program's.
            match catch_unwind(AssertUnwindSafe(|| write!(text, "{value:?}"))) {
                Ok(_) => text.finish(),
                Err(_) => text.replace_with("(panicked)"),
            }
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if let Some(mut text) = self.text_of(field) {
            text.push(value);
            text.finish();
        }
    }
}
