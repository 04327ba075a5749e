//! Formats the fields that a setting names, and no others.

use std::{
    fmt::{self, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use tracing_core::field::{Field, Visit};

use crate::{
    allocator::Uncounted,
    profile::limit,
    record::{FieldUse, Recorder, Span},
    settings::Recording,
};

pub(crate) struct Fields {
    wanted: Vec<Wanted>,
    /// Each name once, in the order of the settings.
    pub(crate) label_names: Vec<Box<str>>,
}

struct Wanted {
    field: String,
    span: Option<String>,
    purpose: FieldUse,
}

impl Fields {
    pub(crate) fn new(settings: &Recording) -> Self {
        let mut label_names: Vec<Box<str>> = Vec::new();
        let mut wanted = Vec::new();
        for choice in &settings.fields {
            let known = label_names.iter().position(|name| **name == choice.field);
            let index = known.unwrap_or_else(|| {
                label_names.push(choice.field.as_str().into());
                label_names.len() - 1
            });
            wanted.push(Wanted {
                field: choice.field.clone(),
                span: choice.span.clone(),
                purpose: FieldUse::Label(index),
            });
        }
        if let (Some(_), Some(field)) = (settings.slow, &settings.slow_field) {
            wanted.push(Wanted {
                field: field.clone(),
                span: None,
                purpose: FieldUse::Slow,
            });
        }
        Self {
            wanted,
            label_names,
        }
    }

    #[inline]
    pub(super) fn are_wanted(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Formatting is the user's code, so this thread must not be inside the recorder.
    #[inline(never)]
    pub(super) fn capture(
        &self,
        recorder: &Recorder,
        span: Span,
        visit: impl FnOnce(&mut dyn Visit),
    ) {
        let _ours = Uncounted::begin();
        let wanted = &self.wanted;
        visit(&mut Capture {
            wanted,
            recorder,
            span,
        });
    }
}

struct Capture<'a> {
    wanted: &'a [Wanted],
    recorder: &'a Recorder,
    span: Span<'a>,
}

impl Capture<'_> {
    fn store(&self, field: &Field, format: impl FnOnce(&mut ShortText) -> fmt::Result) {
        let span_name = self.span.site().name();
        let mut matches = (self.wanted.iter())
            .filter(|wanted| wanted.field == field.name())
            .filter(|wanted| wanted.span.as_ref().is_none_or(|name| name == span_name))
            .peekable();
        if matches.peek().is_none() {
            return;
        }
        let mut text = ShortText::default();
        // Without us the value might never have been formatted, so its panic is not the program's.
        let formatted = catch_unwind(AssertUnwindSafe(|| format(&mut text)));
        let text = formatted.map_or("(panicked)", |_| text.finish());
        self.recorder.on_this_thread(|thread| {
            matches.for_each(|wanted| thread.set_field(self.span, wanted.purpose, text));
            Some(())
        });
    }
}

impl Visit for Capture<'_> {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.store(field, |text| write!(text, "{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.store(field, |text| text.write_str(value));
    }
}

/// The start of a value, on the stack.
struct ShortText {
    bytes: [u8; limit::LABEL_BYTES],
    length: usize,
    is_cut: bool,
}

impl Default for ShortText {
    fn default() -> Self {
        Self {
            bytes: [0; limit::LABEL_BYTES],
            length: 0,
            is_cut: false,
        }
    }
}

impl ShortText {
    fn finish(&mut self) -> &str {
        const ELLIPSIS: &str = "…";
        if self.is_cut {
            self.length = self
                .whole_characters(limit::LABEL_BYTES - ELLIPSIS.len())
                .len();
            let _ = self.write_str(ELLIPSIS);
        }
        self.whole_characters(self.length)
    }

    fn whole_characters(&self, length: usize) -> &str {
        (self.bytes[..length].utf8_chunks().next()).map_or("", |chunk| chunk.valid())
    }
}

impl Write for ShortText {
    /// Never fails: a `Debug` that unwraps its writes would panic.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = &mut self.bytes[self.length..];
        let taken = text.len().min(room.len());
        room[..taken].copy_from_slice(&text.as_bytes()[..taken]);
        self.length += taken;
        self.is_cut |= taken < text.len();
        Ok(())
    }
}
