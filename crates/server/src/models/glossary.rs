//! One glossary for several directions, each of which gets the terms of its own two languages.

use std::path::Path;
use std::sync::Arc;

use hiero_engine::Glossary;
use hiero_formats::is_missing_language;
use hiero_io::{Error, Result};
use itertools::Itertools;

use super::direction::{Direction, UNDETERMINED};

/// The terms of one direction, or `None` if the file names its languages and lacks these.
pub(super) fn read(path: &Path, from: &str, to: &str) -> Result<Option<Glossary>> {
    let [from, to] = [from, to].map(|tag| Some(tag).filter(|&tag| tag != UNDETERMINED));
    match Glossary::open(path, from, to) {
        Err(error) if is_missing_language(&error) => Ok(None),
        glossary => glossary.map(Some),
    }
}

/// Checks that the glossary at `path` is for some of the `directions`, and that it is clear for which.
pub(super) fn check(path: &Path, directions: &[Arc<Direction>]) -> Result<()> {
    if directions.iter().all(|direction| direction.options.glossary.is_none()) {
        // This fails, and says which languages the file has.
        Glossary::open(path, Some(&directions[0].from), Some(&directions[0].to))?;
    }
    // ISO 639 keeps these two codes for private use, so only a file that names no language has them.
    let fits_any_direction = read(path, "qaa", "qab")?.is_some_and(|it| !it.terms().is_empty());
    if fits_any_direction && !directions.iter().map(|it| (&it.source, &it.target)).all_equal() {
        let message =
            "several pairs of languages are served, so it needs a header that names its own";
        return Err(Error::file(path.display(), message));
    }
    Ok(())
}
