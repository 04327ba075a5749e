//! A file's bytes as UTF-8. Memory that is refused is an error here, and no abort.

use std::io::{self, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{MAX_BYTES, refusal::Refusal};

const LEAST_GROWTH: usize = 64 * 1024;

pub(super) fn read(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut reader = reader.take(MAX_BYTES as u64 + 1);
    let bytes = read_if_it_fits(&mut reader)?;
    if bytes.is_none() {
        // More memory is no remedy for a file that is over the limit.
        io::copy(&mut reader, &mut io::sink())?;
    }
    if reader.limit() == 0 {
        return Err(Refusal::TooLarge.into());
    }
    Ok(into_utf8(bytes.ok_or(Refusal::OutOfMemory)?)?)
}

fn read_if_it_fits(reader: &mut impl Read) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    loop {
        // Small steps, since doubling would fail with half of the memory unused.
        let step = (bytes.len() / 4).max(LEAST_GROWTH);
        if bytes.try_reserve_exact(step + 1).is_err() {
            return Ok(None);
        }
        if reader.take(step as u64).read_to_end(&mut bytes)? < step {
            bytes.shrink_to_fit();
            return Ok(Some(bytes));
        }
    }
}

/// Windows PowerShell redirects to UTF-16, and some editors add a byte order mark.
fn into_utf8(mut bytes: Vec<u8>) -> Result<Vec<u8>, Refusal> {
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or(match bytes[..] {
        [b'{', 0, ..] => (UTF_16LE, 0),
        [0, b'{', ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    if encoding == UTF_8 {
        bytes.drain(..mark);
        return Ok(bytes);
    }
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (mut rest, mut text) = (&bytes[mark..], String::new());
    while text.try_reserve_exact(rest.len() / 2 + 4).is_ok() {
        // A character that is cut at the end is left out, and the file is found truncated.
        match decoder.decode_to_string_without_replacement(rest, &mut text, false) {
            (DecoderResult::OutputFull, read) => rest = &rest[read..],
            (DecoderResult::Malformed(..), _) => return Err(Refusal::BadUtf16),
            (DecoderResult::InputEmpty, _) => return Ok(text.into_bytes()),
        }
    }
    Err(Refusal::OutOfMemory)
}
