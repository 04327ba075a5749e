//! Cuts a field's value to the limit, so that values that differ still differ.

use std::fmt::{self, Write};

use crate::profile::limit::LABEL_BYTES;

/// `…#` and 12 hexadecimal digits.
const ENDING_BYTES: usize = 16;

pub(super) struct ShortText<'a> {
    text: &'a mut String,
    /// Of the whole value, once that is too long.
    digest: Option<u64>,
}

impl<'a> ShortText<'a> {
    #[inline]
    pub(super) fn new(text: &'a mut String) -> Self {
        Self { text, digest: None }
    }

    #[inline]
    pub(super) fn push(&mut self, more: &str) {
        if self.digest.is_none() && self.text.len() + more.len() <= LABEL_BYTES {
            self.text.push_str(more);
        } else {
            self.push_past_the_limit(more);
        }
    }

    #[inline]
    pub(super) fn finish(self) {
        if let Some(digest) = self.digest {
            self.text
                .truncate(whole_characters(self.text, LABEL_BYTES - ENDING_BYTES).len());
            let _ = write!(self.text, "…#{:012x}", (digest ^ digest >> 48) % (1 << 48));
        }
    }

    pub(super) fn replace_with(self, text: &str) {
        text.clone_into(self.text);
    }

    #[cold]
    fn push_past_the_limit(&mut self, more: &str) {
        let digest = self.digest.unwrap_or_else(|| {
            let digest = digest_on(0xcbf2_9ce4_8422_2325, self.text);
            (self.text).push_str(whole_characters(more, LABEL_BYTES - self.text.len()));
            digest
        });
        self.digest = Some(digest_on(digest, more));
    }
}

impl Write for ShortText<'_> {
    /// Never fails: a `Debug` that unwraps its writes would panic.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

/// FNV-1a. Rows are matched across runs, so it must not depend on the platform, the release, or the
/// pieces in which a value is written.
fn digest_on(digest: u64, text: &str) -> u64 {
    (text.bytes()).fold(digest, |digest, byte| {
        (digest ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn whole_characters(text: &str, most_bytes: usize) -> &str {
    let end = (0..=most_bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}
