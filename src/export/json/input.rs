//! A file's bytes as UTF-8. Memory that is refused is an error here, and no abort.

use std::io::{self, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{MAX_BYTES, refusal::Refusal};

const LEAST_GROWTH: usize = 64 * 1024;

pub(super) struct Input {
    pub(super) json: Vec<u8>,
    /// Only the start is here if the rest did not fit in memory. It may still show a passed bound.
    pub(super) is_whole: bool,
}

impl Input {
    pub(super) fn read(reader: impl Read) -> io::Result<Self> {
        let mut reader = reader.take(MAX_BYTES as u64 + 1);
        let mut json = Vec::new();
        let is_whole = loop {
            // Small steps, since doubling would fail with half of the memory unused.
            let step = (json.len() / 4).max(LEAST_GROWTH);
            if json.try_reserve_exact(step + 1).is_err() {
                break false;
            } else if reader.by_ref().take(step as u64).read_to_end(&mut json)? < step {
                break true;
            }
        };
        if !is_whole {
            // Leave the program some memory.
            json.truncate(json.len() / 8 * 7);
            json.shrink_to_fit();
            io::copy(&mut reader, &mut io::sink())?;
        }
        if reader.limit() == 0 {
            return Err(Refusal::TooLarge.into());
        }
        json.shrink_to_fit();
        Ok(Self { json, is_whole }.into_utf8()?)
    }

    /// Windows PowerShell redirects to UTF-16, and some editors add a byte order mark.
    fn into_utf8(mut self) -> Result<Self, Refusal> {
        let (encoding, mark) = Encoding::for_bom(&self.json).unwrap_or(match self.json[..] {
            [b'{', 0, ..] => (UTF_16LE, 0),
            [0, b'{', ..] => (UTF_16BE, 0),
            _ => (UTF_8, 0),
        });
        if encoding == UTF_8 {
            self.json.drain(..mark);
            return Ok(self);
        }
        let mut decoder = encoding.new_decoder_without_bom_handling();
        let (mut rest, mut text) = (&self.json[mark..], String::new());
        while text.try_reserve_exact(rest.len() / 2 + 4).is_ok() {
            // A character that is cut at the end is left out, and the file is found truncated.
            match decoder.decode_to_string_without_replacement(rest, &mut text, false) {
                (DecoderResult::OutputFull, read) => rest = &rest[read..],
                (DecoderResult::Malformed(..), _) => return Err(Refusal::BadUtf16),
                (DecoderResult::InputEmpty, _) => {
                    self.json = text.into_bytes();
                    return Ok(self);
                }
            }
        }
        Err(Refusal::OutOfMemory)
    }
}
