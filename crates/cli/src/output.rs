//! The files that the step commands write.

use std::path::Path;

use hiero_engine::internal::is_part_of_model;
use hiero_io::{Error, OutputFile, Result};

/// Checks that `path` can be written, and that it is neither one of the command's `other` files nor
/// a file of a model, which would not open with another in its place.
pub(crate) fn output_file(
    path: &Path,
    others: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<OutputFile> {
    let output = OutputFile::apart_from(path, others)?;
    if output.resolved_path().is_some_and(is_part_of_model) {
        return Err(Error::file(
            path.display(),
            "this file is part of a model, which would not open with another in its place; name another to write",
        ));
    }
    Ok(output)
}
