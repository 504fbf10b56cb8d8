//! The flags that limit a command's memory.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use hiero_text::scratch::{Scratch, return_large_buffers};

use crate::Result;

const LEAST: ByteSize = ByteSize::mb(64);
/// What the process takes before it has read anything.
const PROGRAM_BYTES: usize = 12_000_000;

#[derive(clap::Args)]
pub(super) struct MemoryFlags {
    /// Keep within this much memory, such as 4G, and hold the other rules and n-grams on disk
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// Where the rest goes [default: beside --out]
    #[arg(long, value_name = "DIRECTORY", requires = "memory")]
    temp_dir: Option<PathBuf>,
}

pub(super) fn size(text: &str) -> Result<usize, String> {
    let size = text.parse::<ByteSize>().ok().filter(|&size| size >= LEAST);
    size.map(|size| size.0.try_into().unwrap_or(usize::MAX))
        .ok_or_else(|| "give a size with its unit, such as 4G, and at least 64M".to_owned())
}

impl MemoryFlags {
    /// For a command that writes `out`. The system's own temporary directory is often in memory.
    pub fn scratch(&self, out: &Path) -> Result<Scratch> {
        let is_device = out.exists() && !out.is_file() && !out.is_dir();
        let beside = out.ancestors().skip(1).find(|directory| directory.is_dir() && !is_device);
        let directory = self.temp_dir.as_deref().or(beside).unwrap_or(Path::new("."));
        limited(self.memory, |limit| Scratch::new(limit, directory))
    }
}

/// What the program leaves of the `scratch` for a limit on `memory`, if there is one.
pub(super) fn limited(
    memory: Option<usize>,
    scratch: impl FnOnce(usize) -> Result<Scratch>,
) -> Result<Scratch> {
    let Some(limit) = memory else { return Ok(Scratch::default()) };
    return_large_buffers(limit);
    scratch(limit)?.beside(PROGRAM_BYTES, "the program")
}
