//! The flags that limit a command's memory.

use std::path::{Path, PathBuf};

use hiero_engine::internal::{parse_memory, scratch_for};
use hiero_io::Result;
use hiero_io::scratch::Scratch;

#[derive(clap::Args)]
pub(crate) struct MemoryFlags {
    /// Keep within this much memory, such as 4G, and hold the other rules and n-grams on disk
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<usize>,
    /// Where the rest goes [default: beside --out]
    #[arg(long, value_name = "DIRECTORY", requires = "memory")]
    pub temp_dir: Option<PathBuf>,
}

impl MemoryFlags {
    /// For a command that writes `out`.
    pub fn scratch(&self, out: &Path) -> Result<Scratch> {
        scratch_for(out, self.memory, self.temp_dir.as_deref())
    }
}
