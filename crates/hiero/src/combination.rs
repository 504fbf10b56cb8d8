//! Makes one model directory of trained parts: two systems that are chained through a pivot
//! language, a system and a Transformer, or all three.

use std::fs;
use std::path::{Path, PathBuf};

use hiero_text::{Error, Result, StoredVocabulary, WordId, transformer, write_file};

use crate::dev_set::DevSet;
use crate::directory::StagedDirectory;
use crate::event::Observer;
use crate::hybrid::{Hybrid, HybridReport, Partner};
use crate::manifest::{BRIDGE, HYBRID, Manifest, TRANSFORMER};
use crate::model::Parts;
use crate::{Event, Model};

pub(crate) struct Combination {
    /// The system into the pivot language, if there is one.
    pub bridge: Option<PathBuf>,
    /// The system into the target language.
    pub model: PathBuf,
    /// A Transformer, and the source and references of a dev set.
    pub neural: Option<(Partner, PathBuf, Vec<PathBuf>)>,
    pub seed: u64,
}

impl Combination {
    /// Returns the report of the hybrid's reranker, if there is one.
    pub fn run(&self, out: &Path, observer: Observer) -> Result<Option<HybridReport>> {
        let open = |directory: &Path| Model::open_with(directory, None, Parts::Statistical);
        let (mut model, mut manifest) = (open(&self.model)?, Manifest::read(&self.model)?);
        if let Some(directory) = &self.bridge {
            let bridge = open(directory)?;
            check_chain((&bridge, directory), (&model, &self.model))?;
            model.bridge = Some(bridge.into());
        }
        let warn =
            |model: &Path, text| observer(Event::Warning(&format!("{}: {text}", model.display())));
        for part in self.bridge.iter().chain(self.neural.is_none().then_some(&self.model)) {
            if Manifest::read(part)?.hybrid.is_some() {
                warn(part, "it is a hybrid, and only its statistical system goes into the chain");
            }
        }
        if self.neural.is_some() && manifest.reranked && !manifest.spares_dev {
            warn(
                &self.model,
                "it was trained without --spare-dev, so its reranker has learned its dev set; the hybrid needs another",
            );
        }
        let staged = StagedDirectory::create(out)?;
        let mut trained = None;
        if let Some((partner, source, references)) = &self.neural {
            let dev = DevSet::read(source, references, model.text)?;
            let transformer = partner.start(model.text)?;
            observer(Event::Step("hybrid"));
            trained =
                Some((Hybrid::train(&model, transformer, &dev, self.seed, observer)?, partner));
        }

        let directory = staged.path();
        let own_bridge = manifest.pivots.then(|| self.model.join(BRIDGE));
        if let Some(bridge) = self.bridge.as_ref().or(own_bridge.as_ref()) {
            copy_system(bridge, &directory.join(BRIDGE))?.write(&directory.join(BRIDGE))?;
        }
        manifest =
            Manifest { pivots: model.bridge.is_some(), ..copy_system(&self.model, &directory)? };
        if let Some(((hybrid, _), partner)) = &trained {
            store_hybrid(hybrid, partner, &mut manifest, &directory)?;
        }
        manifest.write(&directory)?;
        staged.commit()?;
        Ok(trained.map(|trained| trained.0.1))
    }
}

/// Checks that the second system can read what the first writes.
fn check_chain((first, name): (&Model, &Path), second: (&Model, &Path)) -> Result<()> {
    if let Some((_, name)) = [(first, name), second].iter().find(|one| one.0.bridge.is_some()) {
        return Err(Error::file(name.display(), "it is a chain of two systems already"));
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

/// Copies one statistical system, and returns the manifest that it still needs.
fn copy_system(from: &Path, to: &Path) -> Result<Manifest> {
    let manifest = Manifest { pivots: false, hybrid: None, ..Manifest::read(from)? };
    copy(manifest.own_files(), from, to).map(|()| manifest)
}

/// Adds a hybrid's parts to the model in `directory`, and to its `manifest`.
pub(crate) fn store_hybrid(
    hybrid: &Hybrid,
    partner: &Partner,
    manifest: &mut Manifest,
    directory: &Path,
) -> Result<()> {
    manifest.hybrid = Some(partner.languages.clone());
    copy(transformer::MODEL, &partner.directory, &directory.join(TRANSFORMER))?;
    write_file(&directory.join(HYBRID), |out| hybrid.reranker.write(out))
}

/// Binary files are large and never changed in place, so they are linked where that can be done.
fn copy<'a>(names: impl IntoIterator<Item = &'a str>, from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to).map_err(|cause| Error::io(to.display(), cause))?;
    for name in names {
        let (path, to) = (from.join(name), to.join(name));
        let from = path.canonicalize().map_err(|cause| Error::io(path.display(), cause))?;
        if !(name.ends_with(".bin") && fs::hard_link(&from, &to).is_ok()) {
            fs::copy(&from, &to).map_err(|cause| Error::io(to.display(), cause))?;
        }
    }
    Ok(())
}
