//! The translations of *external* systems, which ran elsewhere and are only compared with.

use std::collections::HashMap;
use std::path::Path;

use hiero_io::{Error, Result};
use hiero_metrics::Document;
use hiero_report::System;

use super::config::Config;
use super::corpora::Corpora;
use super::system::Direction;

/// Each external system's output, by its name and the direction.
pub(super) struct ExternalTranslations(HashMap<(String, Direction), System>);

impl ExternalTranslations {
    /// Reads the files of the config's `[translations]`, and checks that each pairs up with its
    /// test set.
    pub fn read(config: &Config, corpora: &Corpora) -> Result<Self> {
        let mut all = HashMap::new();
        for (name, files) in &config.translations {
            for (direction, path) in files {
                let system = System::read(name, path)?;
                let reference = corpora.document(config.test_set(direction), &direction.to);
                Document::pair_up(&mut [system.translations.clone(), reference.clone()])?;
                all.insert((name.clone(), direction.clone()), system);
            }
        }
        Ok(Self(all))
    }

    pub fn get(&self, name: &str, direction: &Direction) -> &System {
        &self.0[&(name.to_owned(), direction.clone())]
    }
}

/// Checks that no external translation is in `folder`, which the experiment overwrites.
pub(super) fn check_outside(config: &Config, folder: &Path) -> Result<()> {
    let Ok(folder) = folder.canonicalize() else { return Ok(()) };
    let mut paths = config.translations.values().flat_map(|files| files.values());
    let inside = paths.find(|path| path.canonicalize().is_ok_and(|it| it.starts_with(&folder)));
    inside.map_or(Ok(()), |path| {
        Err(Error::file(path.display(), "this run would replace the file; copy it elsewhere"))
    })
}
