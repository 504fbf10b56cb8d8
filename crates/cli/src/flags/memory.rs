//! The flags that limit a command's memory.

use std::path::{Path, PathBuf};

use hiero_engine::internal::{parse_memory, scratch_for};
use hiero_io::Result;
use hiero_io::scratch::Scratch;

#[derive(clap::Args)]
pub(crate) struct MemoryFlags {
    /// Use at most this much memory, such as 4G; rules and n-grams that do not fit go to disk
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    pub memory: Option<usize>,
    /// The directory for the temporary files of --memory [default: that of --out]
    #[arg(long, value_name = "DIRECTORY", requires = "memory")]
    pub temp_dir: Option<PathBuf>,
}

impl MemoryFlags {
    /// The scratch space for a command that writes `out`.
    pub fn scratch(&self, out: &Path) -> Result<Scratch> {
        scratch_for(out, self.memory, self.temp_dir.as_deref())
    }
}
