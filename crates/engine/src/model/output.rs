//! Creates the output file of a command such as `align` or `extract`, without overwriting its
//! inputs or a model.

use std::path::Path;

use hiero_io::{Error, OutputFile, Result};

use crate::model::inspection::is_part_of_model;

/// Checks that `path` can be written, that it is none of the `other_files` that the command reads
/// or writes, and that it is not part of a model. A model would no longer open if one of its files
/// were replaced.
pub fn output_file(
    path: &Path,
    other_files: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<OutputFile> {
    let output = OutputFile::create_distinct_from(path, other_files)?;
    if output.resolved_path().is_some_and(is_part_of_model) {
        return Err(Error::file(
            path.display(),
            "this file is part of a model, which would not open with another in its place; name another to write",
        ));
    }
    Ok(output)
}
