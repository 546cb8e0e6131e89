//! The envelope of every file that we store: a marker, a version and a checksum around MessagePack.
//!
//! Fields are stored by name, so a later release can add some and still open this one's files.

use serde::{Serialize, de::DeserializeOwned};
use std::{
    io::{self, Write},
    path::Path,
};
use xxhash_rust::xxh3::xxh3_64;

pub struct FileKind {
    pub name: &'static str,
    pub marker: &'static [u8; 16],
    /// The version that is written, and the newest that is read.
    pub version: u32,
}

/// How every marker starts.
pub const SIGNATURE: &[u8] = b"chunkpass ";
/// The marker, the version, and the checksum of the rest.
const HEADER_BYTES: usize = 16 + 4 + 8;

/// The checksum of a sealed file's content.
pub fn checksum(file: &[u8]) -> u64 {
    u64::from_le_bytes(std::array::from_fn(|i| file[20 + i]))
}

impl FileKind {
    pub fn seal(&self, content: &impl Serialize) -> Vec<u8> {
        self.wrap(&rmp_serde::to_vec_named(content).expect("plain data can be written to memory"))
    }

    pub fn wrap(&self, body: &[u8]) -> Vec<u8> {
        [self.marker.as_slice(), &self.version.to_le_bytes(), &xxh3_64(body).to_le_bytes(), body].concat()
    }

    pub fn unseal<T: DeserializeOwned>(&self, file: &[u8]) -> Result<T, String> {
        let name = self.name;
        if !file.starts_with(self.marker) {
            return Err(format!("this is not a chunkpass {name}"));
        }
        let Some(body) = file.get(HEADER_BYTES..) else {
            return Err(format!("the {name} is damaged: it ends within its header"));
        };
        let version = u32::from_le_bytes(std::array::from_fn(|i| file[16 + i]));
        if version > self.version {
            let known = self.version;
            return Err(format!(
                "the {name} has format {version}, and this release reads up to {known}; upgrade chunkpass"
            ));
        }
        if version == 0 || checksum(file) != xxh3_64(body) {
            return Err(format!("the {name} is damaged or cut short: its checksum does not match"));
        }
        rmp_serde::from_slice(body).map_err(|error| format!("the {name} is damaged: {error}"))
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A new file beside `path`, to be given that name once it is whole.
pub fn draft_of(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().prefix(".chunkpass-").make_in(folder_of(path), |path| std::fs::File::create_new(path))
}

/// Writes a file so that a crash leaves either the old one or the new one.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = draft_of(path)?;
    draft.write_all(bytes)?;
    publish(draft, path)
}

/// Gives a whole draft its name, once it is on the disk.
pub fn publish(draft: tempfile::NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
