//! One model that is served, and that follows its directory.
//!
//! A retrained model is opened beside the old one, and then takes its place for new requests. Those
//! under way keep the old one. If it cannot be opened, the old one stays.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hiero_engine::internal::Languages;
use hiero_engine::{Engine, Model, Options};
use hiero_formats::Language;
use hiero_io::{Error, Result};
use itertools::Itertools;

use super::direction::{Direction, UNDETERMINED};
use super::glossary;
use super::stamps::Stamps;
use crate::settings::{Notice, Settings};

pub(crate) struct ServedModel {
    pub path: PathBuf,
    languages: Option<Languages>,
    glossary: Option<PathBuf>,
    /// There is at least one, and all have one engine. The lock is held only to clone or replace them.
    directions: Mutex<Vec<Arc<Direction>>>,
    /// It is held while the model learns or is opened again.
    following: Mutex<Following>,
}

struct Following {
    /// The files as they were when they were last read.
    stamps: Stamps,
    /// What the log has not been told yet.
    notices: Vec<Notice>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl ServedModel {
    pub fn open(path: &Path, settings: &Settings) -> Result<Self> {
        let stamps = Stamps::of(path, settings.glossary.as_deref());
        let served = Self {
            path: path.to_owned(),
            languages: settings.languages.clone(),
            glossary: settings.glossary.clone(),
            directions: Mutex::default(),
            following: Following { stamps, notices: Vec::new() }.into(),
        };
        served.load(&mut lock(&served.following).notices)?;
        Ok(served)
    }

    pub fn directions(&self) -> Vec<Arc<Direction>> {
        lock(&self.directions).clone()
    }

    fn engine(&self) -> Engine {
        lock(&self.directions)[0].engine.clone()
    }

    /// Opens the model, and serves it from now on.
    fn load(&self, notices: &mut Vec<Notice>) -> Result<()> {
        let (model, path) = (Model::open(&self.path)?, self.path.display());
        let (sources, targets) = (model.source_languages(), model.target_languages());
        let pairs = sources.iter().copied().cartesian_product(targets.iter().copied());
        let mut pairs = pairs.filter(|(from, to)| from != to || sources.len() == 1).collect_vec();
        let earlier = self.directions().into_iter().next().filter(|it| it.to != UNDETERMINED);
        if pairs.is_empty() {
            // A model that was retrained without --from and --to must not begin to take every request.
            let earlier = earlier.as_ref().map(|it| (&*it.from, &*it.to));
            let named = self.languages.as_ref().map(|it| (&*it.from, &*it.to));
            pairs.push(earlier.or(named).unwrap_or((UNDETERMINED, UNDETERMINED)));
        }
        let (engine, mut directions) = (Engine::on_current_pool(model.clone()), Vec::new());
        for &(from, to) in &pairs {
            let mut options = Options::default();
            options.target_language = targets.contains(&to).then(|| to.to_owned());
            options.glossary = self
                .glossary
                .as_deref()
                .map(|it| glossary::read(it, from, to))
                .transpose()?
                .flatten();
            let (source, target) = (Language::new(from), Language::new(to));
            let (engine, from, to) = (engine.clone(), from.to_owned(), to.to_owned());
            directions.push(Arc::new(Direction { engine, options, from, to, source, target }));
        }
        *lock(&self.directions) = directions;
        notices.push(match pairs[..] {
            [(_, UNDETERMINED)] => Notice::Warning(format!(
                "{path}: the model has no record of its languages, so it gets every request; Weblate \
                 and CAT tools need them, from --from and --to"
            )),
            _ => Notice::Note(format!("{path}: serving {}", pairs.iter().map(|(from, to)| format!("{from} to {to}")).join(", "))),
        });
        if model.is_pretokenized() {
            notices.push(Notice::Warning(format!(
                "{path}: the model was trained with --pretokenized, so it reads and writes only tokenized text"
            )));
        }
        Ok(())
    }

    /// Takes in what other programs have changed in the model's directory, and returns what there is
    /// to log.
    pub fn follow(&self) -> Vec<Notice> {
        std::mem::take(&mut self.caught_up().notices)
    }

    fn caught_up(&self) -> MutexGuard<'_, Following> {
        let mut following = lock(&self.following);
        let stamps = Stamps::of(&self.path, self.glossary.as_deref());
        let outcome = if stamps.model != following.stamps.model {
            self.load(&mut following.notices)
        } else if stamps.journal != following.stamps.journal {
            self.engine().refresh()
        } else {
            Ok(())
        };
        // A failure is tried again only when the files change again.
        following.stamps = stamps;
        let warning = outcome.err().map(|error| format!("{error}; serving the model as it was"));
        following.notices.extend(warning.map(Notice::Warning));
        following
    }

    /// Learns and stores `pairs`. Every request that comes afterwards is translated with them.
    pub fn learn(&self, pairs: &[(String, String)]) -> Result<()> {
        let mut following = self.caught_up();
        let outcome = self.engine().learn_all(pairs);
        if let Err(error @ Error::Io { .. }) = &outcome {
            following.notices.push(Notice::Warning(error.to_string()));
        }
        outcome
    }
}
