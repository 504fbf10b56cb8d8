//! The checksums that tie a model's files together.

use std::fmt;
use std::path::Path;

use hiero_io::{Result, read_text, text_checksum};
use serde::{Deserialize, Serialize};

/// The comment by which a weights file declares that the manifest, `model.toml`, has its checksum.
/// While a file has this line, any change to it is an error. A user deletes the line to edit the
/// weights.
pub(crate) const WEIGHTS_SEAL: &str =
    "# model.toml has a checksum of these weights; to edit them, delete this line";

/// A CRC-32, written as eight hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Checksum(pub u32);

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0)
    }
}

impl From<Checksum> for String {
    fn from(checksum: Checksum) -> Self {
        checksum.to_string()
    }
}

impl TryFrom<String> for Checksum {
    type Error = &'static str;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u32::from_str_radix(&digits, 16).map(Self).map_err(|_| "expected a hexadecimal checksum")
    }
}

/// A weights file's checksum, and whether the file declares that it must match the manifest's.
pub(crate) struct WeightsChecksum {
    pub checksum: Checksum,
    /// Whether it has the [`WEIGHTS_SEAL`].
    pub is_sealed: bool,
}

impl WeightsChecksum {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self::of(&read_text(path)?))
    }

    pub fn of(text: &str) -> Self {
        let is_sealed = text.lines().any(|line| line.trim() == WEIGHTS_SEAL);
        Self { checksum: Checksum(text_checksum(text.lines())), is_sealed }
    }
}
