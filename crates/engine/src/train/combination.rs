//! Combines trained models into one: two systems that are chained through a pivot language, a
//! system and a Transformer, or all three.
//!
//! The two chained systems are the *legs* of a pivot. A system with a Transformer is a *hybrid*.

use std::path::{Path, PathBuf};

use hiero_corpus::{StoredVocabulary, WordId};
use hiero_formats::is_same_language;
use hiero_io::{Error, Result};
use hiero_neural::Precision;

use crate::dev::files::DevFiles;
use crate::event::{Event, Observer};
use crate::model::files::FIRST_LEG;
use crate::model::journal::copy_records;
use crate::model::manifest::Manifest;
use crate::model::opening::LoadScope;
use crate::model::staging::StagedDirectory;
use crate::model::system::{DirectedTransformer, Languages, System};
use crate::model::writing::{copy_system, copy_transformer};
use crate::train::relearning::relearn;
use crate::train::stages::hybrid::{HybridReport, train_hybrid};

/// What `hiero combine` is to join.
pub struct Combination {
    /// The directory of the system into the pivot language, if there is one.
    pub first_leg: Option<PathBuf>,
    /// The directory of the system into the target language.
    pub model: PathBuf,
    /// The direction of the result, or `None` for the one that the input models have recorded.
    pub languages: Option<Languages>,
    /// A Transformer's directory, and the dev set on which the hybrid is trained.
    pub neural: Option<(PathBuf, DevFiles)>,
    /// Whether the dev set's files are checked for pairing up.
    pub checks: bool,
    /// The seed of the hybrid's training.
    pub seed: u64,
}

impl Combination {
    /// Writes the combined model to `out`. Returns the report of the hybrid's training, if it is
    /// one.
    pub fn run(&self, out: &Path, observer: Observer) -> Result<Option<HybridReport>> {
        let staged = StagedDirectory::create(out)?;
        let open = |directory: &Path| {
            let manifest = Manifest::read(directory)?;
            System::from_manifest(directory, &manifest, LoadScope::Statistical)
                .map(|system| (system, manifest))
        };
        let warn =
            |path: &Path, text| observer(Event::Warning(&format!("{}: {text}", path.display())));
        let only_statistical =
            "it is a hybrid, and only its statistical system goes into the chain";
        let (mut system, mut manifest) = open(&self.model)?;
        let mut first_leg_path = manifest.pivots.then(|| self.model.join(FIRST_LEG));
        if let Some(directory) = &self.first_leg {
            let (first, first_manifest) = open(directory)?;
            check_chain(
                Leg { system: &first, path: directory },
                Leg { system: &system, path: &self.model },
            )?;
            if first_manifest.hybrid.is_some() {
                warn(directory, only_statistical);
            }
            let both_legs = first_manifest.languages.zip(manifest.languages);
            manifest.languages =
                both_legs.map(|(first, last)| Languages { from: first.from, to: last.to });
            (system.first_leg, first_leg_path) = (Some(first.into()), Some(directory.clone()));
        }
        if manifest.hybrid.take().is_some() && self.neural.is_none() {
            warn(&self.model, only_statistical);
        }
        manifest.languages = self.languages.clone().or(manifest.languages);
        let directory = staged.path();
        let mut report = None;
        if let Some((path, dev)) = &self.neural {
            let languages = manifest.languages.clone().ok_or_else(|| {
                let message =
                    "--nmt needs --from and --to, since the model has no record of its languages";
                Error::Usage(message.to_owned())
            })?;
            if manifest.reranked && !manifest.spares_dev {
                warn(
                    &self.model,
                    "it was trained without --spare-dev, so its reranker has learned its dev set; the hybrid needs another",
                );
            }
            let transformer =
                DirectedTransformer::open(path, &languages, &system.text, Precision::Auto)?;
            let dev = dev.prepare_for(&system, manifest.metric, self.checks, observer)?;
            observer(Event::Step("hybrid"));
            let (hybrid, hybrid_report) =
                train_hybrid(&system, transformer, &dev, self.seed, observer)?;
            (system.hybrid, report) = (Some(hybrid), Some(hybrid_report));
            copy_transformer(path, &directory)?;
            manifest.hybrid = Some(languages);
        }

        if let Some((first, from)) = system.first_leg.as_ref().zip(first_leg_path) {
            let mut manifest = Manifest::read(&from)?;
            manifest.hybrid = None;
            copy_system(first, manifest, &from, &directory.join(FIRST_LEG))?;
            copy_records(&from, &directory.join(FIRST_LEG), |_| {})?;
        }
        manifest.pivots = system.first_leg.is_some();
        copy_system(&system, manifest, &self.model, &directory)?;
        copy_records(&self.model, &directory, |records| {
            records.iter_mut().for_each(|record| record.from_pivot |= self.first_leg.is_some());
        })?;
        // The files were copied by name, and another run may have replaced them since they were
        // opened. Opening the result checks that they belong together.
        open(&directory)?;
        staged.commit()?;
        relearn(out, observer);
        Ok(report)
    }
}

/// One of the two systems of a pivot, with the directory that it was opened from.
#[derive(Clone, Copy)]
struct Leg<'a> {
    system: &'a System,
    path: &'a Path,
}

/// Checks that the second leg reads the language and the tokens that the first writes.
fn check_chain(first: Leg, second: Leg) -> Result<()> {
    if let Some(leg) = [first, second].iter().find(|leg| leg.system.first_leg.is_some()) {
        return Err(Error::file(leg.path.display(), "it is a chain of two systems already"));
    }
    if let Some((Languages { to: written, .. }, Languages { from: read, .. })) =
        first.system.languages.as_ref().zip(second.system.languages.as_ref())
        && !is_same_language(written, read)
    {
        return Err(Error::Invalid(format!(
            "{} writes {written:?}, but {} reads {read:?}; give the system into the pivot language first, and the one out of it second",
            first.path.display(),
            second.path.display()
        )));
    }
    first.system.text.check_same(second.system.text.form(), second.path)?;
    let shared = |one: &StoredVocabulary, other: &StoredVocabulary| {
        let words = (0..one.len() as u32).map(|id| one.word(WordId(id)));
        words.filter(|word| other.id(word).is_some()).count()
    };
    let [into_pivot, from_pivot] = [first, second].map(|leg| &leg.system.grammar);
    // The legs may have no record of their languages. Any two vocabularies share names and numbers,
    // but the two of the pivot language should share far more than the other pairings do.
    let through_pivot = shared(into_pivot.target_words(), from_pivot.source_words());
    let other_pairings = [
        shared(from_pivot.target_words(), into_pivot.source_words()),
        shared(into_pivot.target_words(), from_pivot.target_words()),
        shared(into_pivot.source_words(), from_pivot.source_words()),
    ];
    if other_pairings.into_iter().any(|shared| shared > 2 * through_pivot) {
        return Err(Error::Invalid(format!(
            "{} does not read the language that {} writes; give the system into the pivot language first, and the one out of it second",
            second.path.display(),
            first.path.display()
        )));
    }
    Ok(())
}
