//! From a model's directory to a [`System`], with each file checked against the manifest.

use std::path::Path;
use std::sync::Arc;

use hiero_io::store::file_checksum;
use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use hiero_rerank::Reranker;

use crate::model::checksum::Checksum;
use crate::model::files::{
    FIRST_LEG, GRAMMAR, HYBRID, MANIFEST, RERANKER, TRANSFORMER, WEIGHTS, file_path,
    transformer_files,
};
use crate::model::manifest::Manifest;
use crate::model::system::{DirectedTransformer, Hybrid, System};

/// How often a model is opened while other runs keep changing it.
const ATTEMPTS: usize = 5;

/// What to open of a model.
#[derive(Clone, Copy, PartialEq)]
pub enum Parts {
    /// Everything.
    All,
    /// Without a hybrid's Transformer.
    Statistical,
    /// Without that and without rerankers.
    Decoder,
}

impl System {
    /// Opens `parts` of the model in `directory`. With other `weights` in place of its own, it has
    /// no reranker.
    pub fn open(directory: &Path, weights: Option<&Path>, parts: Parts) -> Result<Self> {
        let open = || {
            let manifest = Manifest::read(directory)?;
            match weights {
                None => Self::of_manifest(directory, &manifest, parts),
                Some(_) => Self::untuned(directory, &manifest, parts),
            }
        };
        // Readers take no lock, so a run that replaces the model may do so between two of its files.
        let modified = || directory.metadata().and_then(|metadata| metadata.modified()).ok();
        let mut attempts = 1..ATTEMPTS;
        let mut model = loop {
            let (before, outcome) = (modified(), open());
            if modified() == before || attempts.next().is_none() {
                break outcome?;
            }
        };
        weights.iter().try_for_each(|path| model.read_weights(path)).map(|()| model)
    }

    /// Opens `parts` of the model in `directory`, as `manifest` describes it.
    pub(crate) fn of_manifest(directory: &Path, manifest: &Manifest, parts: Parts) -> Result<Self> {
        let mut model = Self::untuned(directory, manifest, parts)?;
        model.read_weights(&file_path(directory, WEIGHTS))?;
        let is_edited = manifest.has_edited_weights(directory)?;
        let reranker = |name| {
            let reranker = Reranker::open(&file_path(directory, name))?;
            manifest.check_file(directory, name, reranker.checksum()).map(|()| Arc::new(reranker))
        };
        if manifest.reranked && parts != Parts::Decoder {
            if is_edited {
                let message = "these are not the weights that the reranker was learned with, and \
                               it would undo the change; use them with `decode --no-rerank`, or let \
                               `hiero tune --model` start from them";
                return Err(Error::file(file_path(directory, WEIGHTS).display(), message));
            }
            model.reranker = Some(reranker(RERANKER)?);
        }
        if let Some(languages) = manifest.hybrid.clone().filter(|_| parts == Parts::All) {
            manifest.check_transformer(directory)?;
            let reranker = reranker(HYBRID)?;
            let transformer =
                DirectedTransformer::open(&directory.join(TRANSFORMER), &languages, model.text)?;
            model.hybrid = Some(Hybrid { transformer, reranker });
        }
        Ok(model)
    }

    /// The model without what tuning has learned. A pivot's first system has its own.
    fn untuned(directory: &Path, manifest: &Manifest, parts: Parts) -> Result<Self> {
        let lms = &manifest.parts.language_models;
        let lms: Vec<_> = lms.iter().map(|name| directory.join(name)).collect();
        let mut model = Self::from_files(&directory.join(GRAMMAR), &lms)?;
        for (name, checksum) in model.large_files(directory, manifest)? {
            manifest.check_file(directory, &name, checksum)?;
        }
        (model.text, model.decoder.limits) = (manifest.text, manifest.search);
        model.languages.clone_from(&manifest.languages);
        if manifest.pivots {
            let (name, first_leg) = first_leg_manifest(directory)?;
            manifest.check_file(directory, &name, first_leg.identity())?;
            let parts = if parts == Parts::All { Parts::Statistical } else { parts };
            model.first_leg =
                Some(Self::of_manifest(&directory.join(FIRST_LEG), &first_leg, parts)?.into());
        }
        Ok(model)
    }

    /// The names and checksums of its grammar and LMs, which are in `directory`.
    fn large_files(&self, directory: &Path, manifest: &Manifest) -> Result<Vec<(String, u32)>> {
        let of_lm = |(name, lm): (&String, &LanguageModel)| {
            let checksum =
                lm.checksum().map_or_else(|| file_checksum(&directory.join(name)), Ok)?;
            Ok((name.clone(), checksum))
        };
        let lms =
            manifest.parts.language_models.iter().zip(self.decoder.language_models()).map(of_lm);
        [Ok((GRAMMAR.to_owned(), self.grammar.origin()))].into_iter().chain(lms).collect()
    }

    /// Lists in `manifest` the checksums of the files in `directory` that tuning does not change.
    pub(crate) fn list_checksums(&self, directory: &Path, manifest: &mut Manifest) -> Result<()> {
        let mut files = self.large_files(directory, manifest)?;
        for name in transformer_files().filter(|_| manifest.hybrid.is_some()) {
            files.push((name.clone(), file_checksum(&directory.join(name))?));
        }
        if manifest.pivots {
            let (name, first_leg) = first_leg_manifest(directory)?;
            files.push((name, first_leg.identity()));
        }
        manifest.checksums = files.into_iter().map(|(name, sum)| (name, Checksum(sum))).collect();
        Ok(())
    }
}

/// The manifest of the first system of the pivot model in `directory`, after its path there.
fn first_leg_manifest(directory: &Path) -> Result<(String, Manifest)> {
    Ok((format!("{FIRST_LEG}/{MANIFEST}"), Manifest::read(&directory.join(FIRST_LEG))?))
}
