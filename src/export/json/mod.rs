//! The saved profile. `docs/formats.md` describes it.

mod bands;
mod decode;
mod encode;
mod input;
mod integer;
mod kept;
mod list;
mod refusal;
mod schema;
mod validate;
mod waits;

use std::io::{self, Read, Write};

use serde::Deserialize;
use serde_json::value::RawValue;

use self::{integer::Int, refusal::Refusal};
use crate::profile::Profile;

const FORMAT: &str = "timetree";
const VERSION: u64 = 1;
const MAX_BYTES: usize = 512_000_000;

pub(super) fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    validate::check_whole(profile)?;
    for row in profile.rows() {
        validate::check_row(row.figures(), profile.run())
            .map_err(|flaw| flaw.in_row(row.index(), row.name()))?;
    }
    kept::check(profile.kept(), profile.rows().len())?;
    let mut json = serde_json::to_vec(&encode::document(profile))?;
    json.push(b'\n');
    check_size(json.len() as u64)?;
    out.write_all(&json)
}

pub(crate) fn check_size(bytes: u64) -> io::Result<()> {
    if bytes > MAX_BYTES as u64 {
        return Err(Refusal::TooLarge.into());
    }
    Ok(())
}

pub(super) fn read(reader: impl Read) -> io::Result<Profile> {
    let document = parse(&input::read(reader)?)?;
    let profile = decode::profile(document)?;
    validate::check_whole(&profile)?;
    Ok(profile)
}

fn parse(json: &[u8]) -> Result<schema::Document<decode::Rows>, Refusal> {
    match json.trim_ascii_start().first() {
        None => return Err(Refusal::Empty),
        Some(b'{') => {}
        Some(_) => return Err(Refusal::NoJsonObject),
    }
    let parsed = serde_json::from_slice(json).map_err(|error| Refusal::unparsed(error, json));
    let is_ours = |file: &schema::Document<_>| file.format == FORMAT && file.version.0 == VERSION;
    if !parsed.as_ref().is_ok_and(is_ours) {
        check_header(json)?;
    }
    parsed
}

/// Its refusal goes before any other, since the rest of a foreign or newer file can have any shape.
fn check_header(json: &[u8]) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct Header<'a> {
        #[serde(borrow)]
        format: Option<&'a RawValue>,
        #[serde(borrow)]
        version: Option<&'a RawValue>,
    }

    fn value<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
        serde_json::from_str(raw?.get()).ok()
    }

    // serde_json takes a number that is cut after its sign or point for a syntax error.
    let uncut = json.strip_suffix(b"-").or(json.strip_suffix(b"."));
    let header: Header = serde_json::from_slice(uncut.unwrap_or(json))
        .map_err(|error| Refusal::unparsed(error, json))?;
    match value(header.version) {
        _ if value::<String>(header.format).as_deref() != Some(FORMAT) => Err(Refusal::ForeignJson),
        Some(Int(VERSION)) => Ok(()),
        Some(Int(version)) if version > VERSION => Err(Refusal::Newer(version)),
        _ => Err(Refusal::NoVersion),
    }
}
