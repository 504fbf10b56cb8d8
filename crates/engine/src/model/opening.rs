//! Opens a model's directory as a [`System`], and checks each file against the manifest.
//!
//! The *manifest* is `model.toml`. A *hybrid* has a Transformer and a second reranker beside its
//! statistical system. A *pivot* has a *first leg*, a system that translates the input into the
//! grammar's source language.

use std::path::Path;
use std::sync::Arc;

use hiero_io::store::file_checksum;
use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use hiero_neural::Precision;
use hiero_rerank::Reranker;

use crate::model::checksum::Checksum;
use crate::model::files::{
    FIRST_LEG, GRAMMAR, HYBRID, MANIFEST, RERANKER, TRANSFORMER, WEIGHTS, file_path,
    transformer_files,
};
use crate::model::manifest::Manifest;
use crate::model::system::{DirectedTransformer, Hybrid, System};

/// The most attempts to open a model while other runs keep changing it.
const ATTEMPTS: usize = 5;

/// How much of a model to load.
#[derive(Clone, Copy, PartialEq)]
pub enum LoadScope {
    /// Everything. A hybrid's Transformer computes in this precision.
    All(Precision),
    /// Everything but a hybrid's Transformer and second reranker.
    Statistical,
    /// Only what the decoder needs: no Transformer and no reranker.
    Decoder,
}

impl System {
    /// Opens the model in `directory`. If `weights` are given in place of its own, the system has
    /// no reranker.
    pub fn open(directory: &Path, weights: Option<&Path>, scope: LoadScope) -> Result<Self> {
        let open = || {
            let manifest = Manifest::read(directory)?;
            match weights {
                None => Self::from_manifest(directory, &manifest, scope),
                Some(_) => Self::open_untuned(directory, &manifest, scope),
            }
        };
        // Readers take no lock, so another run may replace the model between the reading of two
        // files. If the directory changed meanwhile, the model is opened again.
        let modified = || directory.metadata().and_then(|metadata| metadata.modified()).ok();
        let mut attempts = 1..ATTEMPTS;
        let mut system = loop {
            let (before, outcome) = (modified(), open());
            if modified() == before || attempts.next().is_none() {
                break outcome?;
            }
        };
        weights.iter().try_for_each(|path| system.read_weights(path)).map(|()| system)
    }

    /// Opens the model in `directory`, as `manifest` describes it.
    pub(crate) fn from_manifest(
        directory: &Path,
        manifest: &Manifest,
        scope: LoadScope,
    ) -> Result<Self> {
        let mut system = Self::open_untuned(directory, manifest, scope)?;
        system.read_weights(&file_path(directory, WEIGHTS))?;
        let is_edited = manifest.has_edited_weights(directory)?;
        let tables = &system.grammar.lexical_tables().clone();
        let reranker = |name| {
            let reranker = Reranker::open(&file_path(directory, name))?.with_tables(tables);
            manifest.check_file(directory, name, reranker.checksum()).map(|()| Arc::new(reranker))
        };
        if manifest.reranked && scope != LoadScope::Decoder {
            if is_edited {
                let message = "these are not the weights that the reranker was learned with, and \
                               it would undo the change; use them with `decode --no-rerank`, or let \
                               `hiero tune --model` start from them";
                return Err(Error::file(file_path(directory, WEIGHTS).display(), message));
            }
            system.reranker = Some(reranker(RERANKER)?);
        }
        if let (Some(languages), LoadScope::All(precision)) = (&manifest.hybrid, scope) {
            manifest.check_transformer(directory)?;
            let reranker = reranker(HYBRID)?;
            let transformer = DirectedTransformer::open(
                &directory.join(TRANSFORMER),
                languages,
                &system.text,
                precision,
            )?;
            system.hybrid = Some(Hybrid { transformer, reranker });
        }
        Ok(system)
    }

    /// Opens the grammar and the LMs, with default weights. A pivot's first leg has its tuned
    /// weights.
    fn open_untuned(directory: &Path, manifest: &Manifest, scope: LoadScope) -> Result<Self> {
        let lms = &manifest.parts.language_models;
        let lms: Vec<_> = lms.iter().map(|name| directory.join(name)).collect();
        let mut system = Self::from_files(&directory.join(GRAMMAR), &lms)?;
        for (name, checksum) in system.component_checksums(directory, manifest)? {
            manifest.check_file(directory, &name, checksum)?;
        }
        system.set_text(&manifest.text);
        system.decoder.limits = manifest.search;
        system.languages = manifest.languages.as_ref().or(manifest.hybrid.as_ref()).cloned();
        if manifest.pivots {
            let (name, first_leg) = first_leg_manifest(directory)?;
            manifest.check_file(directory, &name, first_leg.combined_checksum())?;
            let scope =
                if matches!(scope, LoadScope::All(_)) { LoadScope::Statistical } else { scope };
            system.first_leg =
                Some(Self::from_manifest(&directory.join(FIRST_LEG), &first_leg, scope)?.into());
        }
        Ok(system)
    }

    /// The names and checksums of its grammar and LMs, which are in `directory`. A filtered grammar
    /// gives the checksum of its unfiltered origin, so that it may take that file's place.
    fn component_checksums(
        &self,
        directory: &Path,
        manifest: &Manifest,
    ) -> Result<Vec<(String, u32)>> {
        let lm_checksum = |(name, lm): (&String, &LanguageModel)| {
            let checksum =
                lm.checksum().map_or_else(|| file_checksum(&directory.join(name)), Ok)?;
            Ok((name.clone(), checksum))
        };
        let lms = manifest
            .parts
            .language_models
            .iter()
            .zip(self.decoder.language_models())
            .map(lm_checksum);
        [Ok((GRAMMAR.to_owned(), self.grammar.origin()))].into_iter().chain(lms).collect()
    }

    /// Records in `manifest` the checksums of the files in `directory` that tuning does not change.
    pub(crate) fn record_checksums(&self, directory: &Path, manifest: &mut Manifest) -> Result<()> {
        let mut files = self.component_checksums(directory, manifest)?;
        for name in transformer_files().filter(|_| manifest.hybrid.is_some()) {
            files.push((name.clone(), file_checksum(&directory.join(name))?));
        }
        if manifest.pivots {
            let (name, first_leg) = first_leg_manifest(directory)?;
            files.push((name, first_leg.combined_checksum()));
        }
        manifest.checksums = files.into_iter().map(|(name, sum)| (name, Checksum(sum))).collect();
        Ok(())
    }
}

/// The relative path and the contents of the first leg's manifest, for the pivot model in
/// `directory`.
fn first_leg_manifest(directory: &Path) -> Result<(String, Manifest)> {
    Ok((format!("{FIRST_LEG}/{MANIFEST}"), Manifest::read(&directory.join(FIRST_LEG))?))
}
