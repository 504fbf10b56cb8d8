//! Makes one model directory of trained parts: two systems that are chained through a pivot
//! language, a system and a Transformer, or all three.

use std::path::{Path, PathBuf};

use hiero_corpus::{StoredVocabulary, WordId};
use hiero_io::{Error, Result};

use crate::dev::files::DevFiles;
use crate::event::{Event, Observer};
use crate::model::files::FIRST_LEG;
use crate::model::manifest::Manifest;
use crate::model::opening::Parts;
use crate::model::staging::StagedDirectory;
use crate::model::system::{DirectedTransformer, Languages, System};
use crate::model::writing::{copy_system, copy_transformer};
use crate::train::hybrid::{HybridReport, train_hybrid};

/// What `hiero combine` is to join.
pub struct Combination {
    /// The system into the pivot language, if there is one.
    pub first_leg: Option<PathBuf>,
    /// The system into the target language.
    pub model: PathBuf,
    /// The direction of the result, if not the one that its parts have recorded.
    pub languages: Option<Languages>,
    /// A Transformer's directory, and the dev set to join it on.
    pub neural: Option<(PathBuf, DevFiles)>,
    /// Whether the dev set's files are checked for pairing up.
    pub checks: bool,
    /// The seed of the hybrid's training.
    pub seed: u64,
}

impl Combination {
    /// Returns the report of the hybrid's reranker, if there is one.
    pub fn run(&self, out: &Path, observer: Observer) -> Result<Option<HybridReport>> {
        let staged = StagedDirectory::create(out)?;
        let open = |directory: &Path| {
            let manifest = Manifest::read(directory)?;
            System::of_manifest(directory, &manifest, Parts::Statistical).map(|it| (it, manifest))
        };
        let warn =
            |model: &Path, text| observer(Event::Warning(&format!("{}: {text}", model.display())));
        let only_statistical =
            "it is a hybrid, and only its statistical system goes into the chain";
        let (mut model, mut manifest) = open(&self.model)?;
        let mut first_leg = manifest.pivots.then(|| self.model.join(FIRST_LEG));
        if let Some(directory) = &self.first_leg {
            let (first, first_manifest) = open(directory)?;
            check_chain((&first, directory), (&model, &self.model))?;
            if first_manifest.hybrid.is_some() {
                warn(directory, only_statistical);
            }
            let ends = first_manifest.languages.zip(manifest.languages);
            manifest.languages =
                ends.map(|(first, last)| Languages { from: first.from, to: last.to });
            (model.first_leg, first_leg) = (Some(first.into()), Some(directory.clone()));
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
            let transformer = DirectedTransformer::open(path, &languages, model.text)?;
            let dev = dev.prepare_for(&model, manifest.metric, self.checks, observer)?;
            observer(Event::Step("hybrid"));
            let (hybrid, found) = train_hybrid(&model, transformer, &dev, self.seed, observer)?;
            (model.hybrid, report) = (Some(hybrid), Some(found));
            copy_transformer(path, &directory)?;
            manifest.hybrid = Some(languages);
        }

        if let Some((first, from)) = model.first_leg.as_ref().zip(first_leg) {
            let mut manifest = Manifest::read(&from)?;
            manifest.hybrid = None;
            copy_system(first, manifest, &from, &directory.join(FIRST_LEG))?;
        }
        manifest.pivots = model.first_leg.is_some();
        copy_system(&model, manifest, &self.model, &directory)?;
        // The parts were copied by name, and another run may have replaced them meanwhile.
        open(&directory)?;
        staged.commit()?;
        Ok(report)
    }
}

/// Checks that the second system can read what the first writes.
fn check_chain((first, name): (&System, &Path), second: (&System, &Path)) -> Result<()> {
    if let Some((_, name)) = [(first, name), second].iter().find(|one| one.0.first_leg.is_some()) {
        return Err(Error::file(name.display(), "it is a chain of two systems already"));
    }
    if let Some((Languages { to: written, .. }, Languages { from: read, .. })) =
        first.languages.as_ref().zip(second.0.languages.as_ref())
        && !written.eq_ignore_ascii_case(read)
    {
        return Err(Error::Invalid(format!(
            "{} writes {written:?}, but {} reads {read:?}; give the system into the pivot language first, and the one out of it second",
            name.display(),
            second.1.display()
        )));
    }
    first.text.check_same(second.0.text.form(), second.1)?;
    let shared = |written: &StoredVocabulary, read: &StoredVocabulary| {
        let words = (0..written.len() as u32).map(|id| written.word(WordId(id)));
        words.filter(|word| read.id(word).is_some()).count()
    };
    let [first, last] = [first, second.0].map(|model| &model.grammar);
    // Names and numbers are shared by any two languages, but the pivot shares more with itself.
    let through_pivot = shared(first.target_words(), last.source_words());
    let otherwise = [
        shared(last.target_words(), first.source_words()),
        shared(first.target_words(), last.target_words()),
        shared(first.source_words(), last.source_words()),
    ];
    if otherwise.into_iter().any(|shared| shared > 2 * through_pivot) {
        return Err(Error::Invalid(format!(
            "{} does not read the language that {} writes; give the system into the pivot language first, and the one out of it second",
            second.1.display(),
            name.display()
        )));
    }
    Ok(())
}
