//! The saved profile. `docs/formats.md` describes it.

mod decode;
mod encode;
mod integer;
mod refusal;
mod schema;
mod validate;

use std::io::{self, Read, Write};

use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use self::{integer::Int, refusal::Refusal};
use crate::profile::{
    Profile,
    bounds::{Excess, MAX_ROWS, MAX_THREADS},
};

const FORMAT: &str = "timetree";
const VERSION: u64 = 1;
const MAX_BYTES: usize = 512_000_000;
/// A smaller file can't take much memory, whatever it lists.
const COUNT_FIRST_BYTES: usize = 16_000_000;

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    validate::check_whole(profile)?;
    for row in profile.rows() {
        validate::check_row(row.figures(), profile.run())
            .map_err(|flaw| flaw.in_row(row.index(), row.name()))?;
    }
    let mut json = serde_json::to_vec(&encode::document(profile))?;
    json.push(b'\n');
    check_size(&json)?;
    out.write_all(&json)
}

pub(super) fn read(reader: impl Read) -> io::Result<Profile> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    check_size(&bytes)?;
    let document = parse(&to_utf8(bytes)?)?;
    let profile = decode::profile(document)?;
    validate::check_whole(&profile)?;
    Ok(profile)
}

fn check_size(file: &[u8]) -> Result<(), Refusal> {
    if file.len() > MAX_BYTES {
        return Err(Refusal::TooLarge);
    }
    Ok(())
}

/// Windows PowerShell redirects to UTF-16, and some editors add a byte order mark.
fn to_utf8(mut bytes: Vec<u8>) -> Result<Vec<u8>, Refusal> {
    let (text, unit): (_, fn([u8; 2]) -> u16) = match &bytes[..] {
        [0xff, 0xfe, text @ ..] | text @ [b'{', 0, ..] => (text, u16::from_le_bytes),
        [0xfe, 0xff, text @ ..] | text @ [0, b'{', ..] => (text, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, ..] => return Ok(bytes.split_off(3)),
        _ => return Ok(bytes),
    };
    let units: Vec<u16> = text.as_chunks().0.iter().copied().map(unit).collect();
    let text = String::from_utf16(&units).map_err(|_| Refusal::BadUtf16)?;
    Ok(text.into_bytes())
}

fn parse(json: &[u8]) -> Result<schema::Document, Refusal> {
    match json.trim_ascii_start().first() {
        None => return Err(Refusal::Empty),
        Some(b'{') => {}
        Some(_) => return Err(Refusal::NoJsonObject),
    }
    if json.len() > COUNT_FIRST_BYTES {
        check_header(json)?;
        check_lengths(json)?;
    }
    let parsed = serde_json::from_slice::<schema::Document>(json);
    let is_ours = |file: &schema::Document| file.format == FORMAT && file.version.0 == VERSION;
    if !parsed.as_ref().is_ok_and(is_ours) {
        check_header(json)?;
    }
    Ok(parsed?)
}

/// Its refusal goes before any other, since the rest of a foreign or newer file can have any shape.
fn check_header(json: &[u8]) -> Result<(), Refusal> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Header {
        format: Value,
        version: Value,
    }

    // serde_json takes a number that is cut after its sign or point for a syntax error.
    let uncut = json.strip_suffix(b"-").or(json.strip_suffix(b"."));
    let header: Header = serde_json::from_slice(uncut.unwrap_or(json))?;
    match Int::<u64>::deserialize(&header.version) {
        _ if header.format != FORMAT => Err(Refusal::ForeignJson),
        Ok(Int(VERSION)) => Ok(()),
        Ok(Int(version)) if version > VERSION => Err(Refusal::Newer(version)),
        _ => Err(Refusal::NoVersion),
    }
}

/// Counts the lists without building them.
fn check_lengths(json: &[u8]) -> Result<(), Refusal> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Lists {
        rows: Vec<IgnoredAny>,
        threads: Vec<IgnoredAny>,
    }

    let lists: Lists = serde_json::from_slice(json)?;
    if lists.rows.len() > MAX_ROWS {
        Err(Excess::Rows.into())
    } else if lists.threads.len() > MAX_THREADS {
        Err(Excess::Threads.into())
    } else {
        Ok(())
    }
}
