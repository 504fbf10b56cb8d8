//! Turns a user's limit on memory into a [`Scratch`], which spills to disk what does not fit.

use std::path::Path;

use bytesize::ByteSize;
use hiero_io::Result;
use hiero_io::scratch::{Scratch, return_large_buffers};

/// The lowest limit that a user may set, in bytes.
pub(crate) const MIN_MEMORY: usize = 64_000_000;
/// The memory that the process takes before it has read anything.
const PROGRAM_BYTES: usize = 12_000_000;

/// Parses a limit such as `4G` into bytes.
pub fn parse_memory(text: &str) -> Result<usize, String> {
    let bytes = text.parse::<ByteSize>().map(|size| size.as_u64().try_into().unwrap_or(usize::MAX));
    let bytes = bytes.ok().filter(|&bytes| bytes >= MIN_MEMORY);
    bytes.ok_or_else(|| "give a size with its unit, such as 4G, and at least 64M".to_owned())
}

/// The scratch space for a job that writes `out`. What does not fit in `memory` goes to `temp_dir`,
/// or else to the nearest existing directory above `out`, since the operating system's temporary
/// directory is often in memory. If `out` is a device or a pipe, or has no such directory, the
/// current directory is used.
pub fn scratch_for(out: &Path, memory: Option<usize>, temp_dir: Option<&Path>) -> Result<Scratch> {
    let is_device = out.exists() && !out.is_file() && !out.is_dir();
    let beside = out.ancestors().skip(1).find(|directory| directory.is_dir() && !is_device);
    let directory = temp_dir.or(beside).unwrap_or(Path::new("."));
    limited_scratch(memory, |limit| Scratch::new(limit, directory))
}

/// The scratch space that `scratch` makes for the limit `memory`, less what the program itself
/// takes. Without a limit, it is unbounded. A limit also makes glibc's allocator return large
/// buffers to the operating system.
pub fn limited_scratch(
    memory: Option<usize>,
    scratch: impl FnOnce(usize) -> Result<Scratch>,
) -> Result<Scratch> {
    let Some(limit) = memory else { return Ok(Scratch::default()) };
    return_large_buffers(limit);
    scratch(limit)?.with_resident(PROGRAM_BYTES, "the program")
}
