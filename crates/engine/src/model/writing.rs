//! Writes the files of a new model into its directory.
//!
//! The *manifest* is `model.toml`, which has the model's settings and its files' checksums.

use std::fs;
use std::path::Path;

use hiero_io::{Error, Result, create_directory, sync_parent_directory, write_together};

use crate::model::files::{GRAMMAR, TRANSFORMER};
use crate::model::manifest::Manifest;
use crate::model::system::System;

/// Stores `system`, whose grammar and LMs are in the directory `from`, in the directory `to`.
pub(crate) fn copy_system(
    system: &System,
    manifest: Manifest,
    from: &Path,
    to: &Path,
) -> Result<()> {
    copy_language_models(&manifest, from, to)?;
    copy([GRAMMAR], from, to)?;
    write_tuned_files(system, manifest, to).map(drop)
}

/// Copies the LMs that `manifest` lists from one directory to another.
pub(crate) fn copy_language_models(manifest: &Manifest, from: &Path, to: &Path) -> Result<()> {
    copy(manifest.parts.language_models.iter().map(String::as_str), from, to)
}

/// Copies the Transformer at `from` into the model in `directory`.
pub(crate) fn copy_transformer(from: &Path, directory: &Path) -> Result<()> {
    copy(hiero_neural::files::MODEL, from, &directory.join(TRANSFORMER))
}

/// Writes the weights, rerankers and manifest of `system` into `directory`, which must already hold
/// its other files. Returns the manifest as it was written.
pub(crate) fn write_tuned_files(
    system: &System,
    mut manifest: Manifest,
    directory: &Path,
) -> Result<Manifest> {
    system.record_checksums(directory, &mut manifest)?;
    let files = manifest.tuned_files(system);
    system.check_unchanged()?;
    let files = files.into_iter().map(|(name, bytes)| (directory.join(name), bytes));
    write_together(&files.collect::<Vec<_>>())?;
    Manifest::read(directory)
}

/// The files are copied and not hard-linked, since overwriting a linked file would destroy both
/// models. A file system that can share the blocks of a copy does so.
fn copy<'a>(names: impl IntoIterator<Item = &'a str>, from: &Path, to: &Path) -> Result<()> {
    create_directory(to).map_err(|cause| Error::io(to.display(), cause))?;
    for name in names {
        let (from, to) = (from.join(name), to.join(name));
        from.metadata().map_err(|cause| Error::io(from.display(), cause))?;
        fs::copy(&from, &to)
            .and_then(|_| fs::File::open(&to)?.sync_all())
            .and_then(|()| sync_parent_directory(&to))
            .map_err(|cause| Error::io(to.display(), cause))?;
    }
    Ok(())
}
