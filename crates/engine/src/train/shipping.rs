//! Makes a copy of a model that does not contain its training text, for giving to others.
//!
//! The rules that an indexed grammar would extract on demand are all listed in a table, with the
//! same features. So the tuned weights and the reranker hold, and the copy translates as the model
//! does without its translation memory and its learned pairs.

use std::path::Path;

use hiero_grammar::write_table;
use hiero_io::{Error, Result, create_directory, write_file};
use serde::Serialize;

use crate::event::{Event, Observer, progress};
use crate::model::files::{FIRST_LEG, GRAMMAR, JOURNAL, TRANSFORMER};
use crate::model::manifest::Manifest;
use crate::model::opening::LoadScope;
use crate::model::staging::StagedDirectory;
use crate::model::system::System;
use crate::model::writing::{copy_language_models, copy_transformer, write_tuned_files};

/// What [`ship`] reports.
#[derive(Clone, Copy, Serialize)]
pub struct Shipped {
    /// The number of rules in the copy's tables.
    pub rules: u64,
    /// The total size of its files.
    pub bytes: u64,
}

/// Copies the model in `directory` to `out`. Rules that were extracted fewer than `min_count` times
/// are left out, except those of a single word.
pub fn ship(directory: &Path, out: &Path, min_count: usize, observer: Observer) -> Result<Shipped> {
    let manifest = Manifest::read(directory)?;
    if out.canonicalize().is_ok_and(|out| directory.canonicalize().is_ok_and(|own| own == out)) {
        return Err(Error::file(
            out.display(),
            "this is the model itself; name a new directory for its copy",
        ));
    } else if out.join(JOURNAL).exists() {
        return Err(Error::file(
            out.display(),
            "this model has learned pairs, which a copy for shipping must not have; name a new directory",
        ));
    }
    let system =
        System::from_manifest(directory, &manifest, LoadScope::All(hiero_neural::Precision::Auto))?;
    if [directory, &directory.join(FIRST_LEG)].iter().any(|it| it.join(JOURNAL).exists()) {
        observer(Event::Warning(
            "the pairs that the model has learned are text too, and are not copied; train on them to have their rules in the copy",
        ));
    }
    let staged = StagedDirectory::create(out)?;
    let mut rules = 0;
    if let Some(leg) = &system.first_leg {
        let (from, to) = (directory.join(FIRST_LEG), staged.path().join(FIRST_LEG));
        rules += copy_as_table(leg, Manifest::read(&from)?, [&from, &to], min_count, observer)?;
    }
    if manifest.hybrid.is_some() {
        copy_transformer(&directory.join(TRANSFORMER), &staged.path())?;
    }
    rules += copy_as_table(&system, manifest, [directory, &staged.path()], min_count, observer)?;
    // The files were copied by name, and another run may have replaced them since they were opened.
    System::open(&staged.path(), None, LoadScope::Statistical)?;
    let bytes = Manifest::read(&staged.path())?.total_bytes(&staged.path())?;
    staged.commit().map(|()| Shipped { rules, bytes })
}

/// Stores one leg, and returns the number of its rules.
fn copy_as_table(
    system: &System,
    manifest: Manifest,
    [from, to]: [&Path; 2],
    min_count: usize,
    observer: Observer,
) -> Result<u64> {
    observer(Event::Step("extract"));
    create_directory(to).map_err(|cause| Error::io(to.display(), cause))?;
    let (path, mut rules) = (to.join(GRAMMAR), 0);
    write_file(&path, |out| {
        write_table(&system.grammar, min_count, out, &progress(observer)).map(|count| rules = count)
    })?;
    copy_language_models(&manifest, from, to)?;
    let grammar = hiero_grammar::Grammar::open(&path)?.into();
    write_tuned_files(&System { grammar, ..system.clone() }, manifest, to).map(|_| rules)
}
