//! Profiles to files and back.

#[cfg(feature = "export")]
mod csv;
mod file;
#[cfg(feature = "export")]
mod folded;
mod format;
#[cfg(feature = "export")]
pub(crate) mod html;
#[cfg(feature = "json")]
mod json;
#[cfg(feature = "export")]
mod names;
#[cfg(feature = "export")]
mod openmetrics;
#[cfg(feature = "export")]
mod perfetto;
#[cfg(feature = "export")]
mod pprof;
#[cfg(feature = "export")]
mod stacks;

use std::{
    io::{self, BufWriter, ErrorKind, Write},
    path::Path,
};

pub(crate) use file::check_writable;
pub(crate) use format::EXTENSIONS;
pub use format::Format;
#[cfg(feature = "cli")]
pub(crate) use json::check_size;

use crate::profile::Profile;

type Encoder = fn(&Profile, &mut dyn Write) -> io::Result<()>;

impl Profile {
    /// Writes the profile in `format`, and flushes. The writer needs no buffer of its own.
    ///
    /// ```
    /// # #[cfg(feature = "json")] {
    /// use tracing_timetree::{Format, Profile};
    ///
    /// let profile = tracing_timetree::builder().layer().handle().snapshot();
    /// let mut json = Vec::new();
    /// profile.write(Format::Json, &mut json)?;
    /// assert_eq!(Profile::read(&json[..])?.total(), profile.total());
    /// # }
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of the writer; [`ErrorKind::Unsupported`] if the format's cargo feature is off; and
    /// [`ErrorKind::InvalidData`] if the profile is too large for the format.
    pub fn write(&self, format: Format, writer: impl Write) -> io::Result<()> {
        let mut writer = BufWriter::new(writer);
        encoder(format)?(self, &mut writer)?;
        writer.flush()
    }

    /// Writes the profile to a file, in the [format that its extension names](Format::from_path).
    ///
    /// The file is replaced in one step, so no reader sees half of it, and after an error the old
    /// file is as it was. A symbolic link is followed. The directory must exist.
    ///
    /// The file keeps its permissions and hard links, and on Unix its owner. Where a rename would
    /// lose those or is not possible, as on a bind mount, the file is overwritten in place.
    ///
    /// ```no_run
    /// let handle = tracing_timetree::init();
    /// // … the program's work …
    /// handle.snapshot().save("profile.json")?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Profile::write`] and of the file system, and [`ErrorKind::InvalidInput`] for an
    /// unknown extension. As in [`std::fs`], the message does not repeat the path.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let format = Format::from_path(path).ok_or_else(|| {
            let message = format!("unknown file extension; expected {EXTENSIONS}");
            io::Error::new(ErrorKind::InvalidInput, message)
        })?;
        // No file is touched until all is encoded, which can fail or run out of memory.
        let mut contents = Vec::new();
        encoder(format)?(self, &mut contents)?;
        file::replace(path, &contents)
    }

    /// Reads a profile that was saved as [JSON](Format::Json). The reader needs no buffer.
    ///
    /// The file may have been reformatted since, or converted to UTF-16.
    ///
    /// ```no_run
    /// let profile = tracing_timetree::Profile::read(std::fs::File::open("profile.json")?)?;
    /// println!("{profile}");
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of the reader, and [`ErrorKind::InvalidData`] with the cause if the input is empty,
    /// truncated, no profile, of a newer version, larger than 512 MB or at odds with itself.
    /// [`ErrorKind::OutOfMemory`] if there is plainly too little memory for it.
    #[cfg(feature = "json")]
    pub fn read(reader: impl io::Read) -> io::Result<Profile> {
        json::read(reader)
    }
}

fn encoder(format: Format) -> io::Result<Encoder> {
    match format {
        #[cfg(feature = "json")]
        Format::Json => Ok(json::write),
        #[cfg(feature = "export")]
        Format::Folded => Ok(folded::write),
        #[cfg(feature = "export")]
        Format::Pprof => Ok(pprof::write),
        #[cfg(feature = "export")]
        Format::Csv => Ok(csv::write),
        #[cfg(feature = "export")]
        Format::OpenMetrics => Ok(openmetrics::write),
        #[cfg(feature = "export")]
        Format::Html => Ok(html::write),
        #[cfg(feature = "export")]
        Format::Perfetto => Ok(perfetto::write),
        #[cfg(not(feature = "export"))]
        _ => {
            let feature = format.feature();
            let message = format!("this format needs tracing-timetree's cargo feature `{feature}`");
            Err(io::Error::new(ErrorKind::Unsupported, message))
        }
    }
}
