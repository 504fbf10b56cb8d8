//! Makes one model directory of trained parts: two systems that are chained through a pivot
//! language, a system and a Transformer, or all three.

use std::fs;
use std::path::{Path, PathBuf};

use hiero_text::{
    Error, Result, StoredVocabulary, WordId, create_directory, sync_name, write_together,
};

use crate::dev_files::DevFiles;
use crate::directory::StagedDirectory;
use crate::event::Observer;
use crate::hybrid::{Hybrid, HybridReport, Partner};
use crate::manifest::{BRIDGE, GRAMMAR, Languages, Learned, Manifest, TRANSFORMER};
use crate::model::Parts;
use crate::{Event, Model};

pub(crate) struct Combination {
    /// The system into the pivot language, if there is one.
    pub bridge: Option<PathBuf>,
    /// The system into the target language.
    pub model: PathBuf,
    /// The direction of the result, if not the one that its parts have recorded.
    pub languages: Option<Languages>,
    /// A Transformer's directory, and the dev set to join it on.
    pub neural: Option<(PathBuf, DevFiles)>,
    /// Whether the dev set's files are checked for pairing up.
    pub checks: bool,
    pub seed: u64,
}

impl Combination {
    /// Returns the report of the hybrid's reranker, if there is one.
    pub fn run(&self, out: &Path, observer: Observer) -> Result<Option<HybridReport>> {
        let staged = StagedDirectory::create(out)?;
        let open = |directory: &Path| {
            let manifest = Manifest::read(directory)?;
            Model::of_manifest(directory, &manifest, Parts::Statistical).map(|it| (it, manifest))
        };
        let warn =
            |model: &Path, text| observer(Event::Warning(&format!("{}: {text}", model.display())));
        let only_statistical =
            "it is a hybrid, and only its statistical system goes into the chain";
        let (mut model, mut manifest) = open(&self.model)?;
        let mut bridge = manifest.pivots.then(|| self.model.join(BRIDGE));
        if let Some(directory) = &self.bridge {
            let (first, first_manifest) = open(directory)?;
            check_chain((&first, directory), (&model, &self.model))?;
            if first_manifest.hybrid.is_some() {
                warn(directory, only_statistical);
            }
            let ends = first_manifest.languages.zip(manifest.languages);
            manifest.languages =
                ends.map(|(first, last)| Languages { from: first.from, to: last.to });
            (model.bridge, bridge) = (Some(first.into()), Some(directory.clone()));
        }
        if manifest.hybrid.take().is_some() && self.neural.is_none() {
            warn(&self.model, only_statistical);
        }
        manifest.languages = self.languages.clone().or(manifest.languages);
        let directory = staged.path();
        let mut report = None;
        if let Some((transformer, dev)) = &self.neural {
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
            let partner = Partner { directory: transformer.clone(), languages };
            let transformer = partner.start(model.text)?;
            let dev = dev.prepare_for(&model, manifest.metric, self.checks, observer)?;
            observer(Event::Step("hybrid"));
            let (hybrid, found) = Hybrid::train(&model, transformer, &dev, self.seed, observer)?;
            (model.hybrid, report) = (Some(hybrid), Some(found));
            copy_transformer(&partner, &mut manifest, &directory)?;
        }

        if let Some((first, from)) = model.bridge.as_ref().zip(bridge) {
            let mut manifest = Manifest::read(&from)?;
            manifest.hybrid = None;
            copy_system(first, manifest, &from, &directory.join(BRIDGE))?;
        }
        manifest.pivots = model.bridge.is_some();
        copy_system(&model, manifest, &self.model, &directory)?;
        // The parts were copied by name, and another run may have replaced them meanwhile.
        open(&directory)?;
        staged.commit()?;
        Ok(report)
    }
}

/// Checks that the second system can read what the first writes.
fn check_chain((first, name): (&Model, &Path), second: (&Model, &Path)) -> Result<()> {
    if let Some((_, name)) = [(first, name), second].iter().find(|one| one.0.bridge.is_some()) {
        return Err(Error::file(name.display(), "it is a chain of two systems already"));
    }
    if let Some(((_, written), (read, _))) = first.languages().zip(second.0.languages())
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
    let [first, last] = [first, second.0].map(|model| model.decoder.models().grammar());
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

/// Stores `model`, whose grammar and LMs are in the directory `from`, in the directory `to`.
fn copy_system(model: &Model, manifest: Manifest, from: &Path, to: &Path) -> Result<()> {
    let lms = manifest.parts.language_models.iter().map(String::as_str);
    copy(lms.chain([GRAMMAR]), from, to)?;
    write_learned(model, manifest, to).map(drop)
}

/// Adds a Transformer to the model in `directory`, and to its `manifest`.
pub(crate) fn copy_transformer(
    partner: &Partner,
    manifest: &mut Manifest,
    directory: &Path,
) -> Result<()> {
    manifest.hybrid = Some(partner.languages.clone());
    copy(hiero_text::transformer::MODEL, &partner.directory, &directory.join(TRANSFORMER))
}

/// Completes the new model in `directory`, which has its other files, with what `model` has learned.
pub(crate) fn write_learned(
    model: &Model,
    mut manifest: Manifest,
    directory: &Path,
) -> Result<Manifest> {
    model.list_checksums(directory, &mut manifest)?;
    let files = manifest.learned_files(Learned::of(model));
    model.check_unchanged()?;
    let files = files.into_iter().map(|(name, bytes)| (directory.join(name), bytes));
    write_together(&files.collect::<Vec<_>>())?;
    Manifest::read(directory)
}

/// The files are copied and not linked, since writing over a linked file would destroy both models.
/// A file system that can share the blocks of a copy does so.
fn copy<'a>(names: impl IntoIterator<Item = &'a str>, from: &Path, to: &Path) -> Result<()> {
    create_directory(to).map_err(|cause| Error::io(to.display(), cause))?;
    for name in names {
        let (from, to) = (from.join(name), to.join(name));
        from.metadata().map_err(|cause| Error::io(from.display(), cause))?;
        fs::copy(&from, &to)
            .and_then(|_| fs::File::open(&to)?.sync_all())
            .and_then(|()| sync_name(&to))
            .map_err(|cause| Error::io(to.display(), cause))?;
    }
    Ok(())
}
