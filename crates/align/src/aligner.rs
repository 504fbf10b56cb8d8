//! The choice of a model, and a trained one that can be saved and applied to new pairs.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use hiero_corpus::{ParallelCorpus, StoredVocabulary, Vocabulary, WordId};
use hiero_io::store::{Format, Store, StoreWriter};
use hiero_io::{Progress, Result};

use crate::direction::Direction;
use crate::hmm::{Both, Model, NewPairs, Worker};
use crate::training_links::TrainingLinks;
use crate::{Alignment, Symmetrization, diagonal};

/// The format that an aligner is stored in. Version 1 has no training links and no symmetrization.
pub const FORMAT: Format = Format { kind: "alignment model", version: 2 };
const VOCABULARIES: Both<&str> = ["source", "target"];
const SYMMETRIZATION: &str = "symmetrization";

/// What explains the words of one side by those of the other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AlignmentModel {
    /// An HMM with fertility, trained by Gibbs sampling. It is the more accurate.
    #[default]
    Hmm,
    /// IBM Model 2 with a prior that favours the diagonal. It is the faster.
    Diagonal,
}

/// How to align a corpus.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AlignSettings {
    /// The model to train.
    pub model: AlignmentModel,
    /// How the links of the two directions are combined.
    pub symmetrization: Symmetrization,
    /// The seed of the sampler. Training the diagonal model draws no random numbers.
    pub seed: u64,
}

/// Aligns the words of `corpus`. A pair that training skips gets an empty list.
///
/// The result is the same at any thread count.
pub fn align(corpus: &ParallelCorpus, settings: &AlignSettings, progress: Progress) -> Alignment {
    let &AlignSettings { model, symmetrization, seed } = settings;
    match model {
        AlignmentModel::Hmm => Model::align(corpus, seed, symmetrization, progress),
        AlignmentModel::Diagonal => {
            symmetrize(corpus, &align_diagonally(corpus, progress), symmetrization)
        }
    }
}

/// Combines the `links` that the words of each side were given.
fn symmetrize(
    corpus: &ParallelCorpus,
    links: &Both<Alignment>,
    symmetrization: Symmetrization,
) -> Alignment {
    let links = |(): &mut (), line| links.each_ref().map(|side| side.links(line));
    symmetrization.combine_lines(corpus, links, &|_, _| {})
}

/// The diagonal model's links for the words of each side.
fn align_diagonally(corpus: &ParallelCorpus, progress: Progress) -> Both<Alignment> {
    // A lock rather than an atomic, so that the reports arrive in order.
    let passes_done = Mutex::new(0);
    let pass_done = || {
        let mut done = passes_done.lock().expect("reporting progress does not panic");
        *done += 1;
        progress(*done, 2 * diagonal::PASSES);
    };
    Both::from(rayon::join(
        || diagonal::align(corpus, Direction::Backward, &pass_done),
        || diagonal::align(corpus, Direction::Forward, &pass_done),
    ))
}

/// A model that aligns pairs without training again.
///
/// A pair that it was trained on gets the links that it got then. New pairs are aligned by an HMM.
/// After [`AlignmentModel::Diagonal`], its counts are those of that model's links.
pub struct TrainedAligner {
    vocabularies: Both<Vocabulary>,
    model: Model,
    training_links: TrainingLinks,
    symmetrization: Symmetrization,
}

impl TrainedAligner {
    /// Trains on `corpus`. The alignment is the one that [`align`] gives.
    pub fn train(
        corpus: &ParallelCorpus,
        settings: &AlignSettings,
        progress: Progress,
    ) -> (Self, Alignment) {
        let &AlignSettings { model, symmetrization, seed } = settings;
        let (model, links) = match model {
            AlignmentModel::Hmm => Model::train(corpus, seed, progress),
            AlignmentModel::Diagonal => {
                let links = align_diagonally(corpus, progress);
                (Model::from_links(corpus, seed, &links), links)
            }
        };
        let vocabularies = [corpus.source(), corpus.target()].map(|side| side.vocabulary().clone());
        let training_links = TrainingLinks::new(corpus, &links);
        let aligner = Self { vocabularies, model, training_links, symmetrization };
        (aligner, symmetrize(corpus, &links, symmetrization))
    }

    /// The symmetrization that it was trained with.
    pub fn symmetrization(&self) -> Symmetrization {
        self.symmetrization
    }

    /// Aligns `corpus`, which may have unknown words.
    ///
    /// On the training corpus, the result is that of [`align`] with this `symmetrization`. A new
    /// pair's links depend on no other pair. A pair that training would skip gets an empty list.
    pub fn apply(
        &self,
        corpus: &ParallelCorpus,
        symmetrization: Symmetrization,
        progress: Progress,
    ) -> Alignment {
        let new_pairs = NewPairs::new(&self.model, &self.vocabularies, corpus);
        let known = self.training_links.recognize(corpus, &new_pairs.ids);
        let links = |worker: &mut Worker, line: usize| match known[line] {
            Some(pair) => self.training_links.links(pair),
            None => new_pairs.links(worker, line),
        };
        symmetrization.combine_lines(corpus, links, progress)
    }

    /// Writes the model, for [`TrainedAligner::open`].
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut store = StoreWriter::new(out, FORMAT)?;
        for (vocabulary, name) in self.vocabularies.iter().zip(VOCABULARIES) {
            vocabulary.write(&mut store, name)?;
        }
        self.model.write(&mut store)?;
        self.training_links.write(&mut store)?;
        store.record(SYMMETRIZATION, &self.symmetrization)?;
        store.finish()
    }

    /// Reads a model into memory.
    pub fn open(path: &Path) -> Result<Self> {
        let store = Store::open(path, FORMAT)?;
        let mut vocabularies = Both::<Vocabulary>::default();
        for (vocabulary, name) in vocabularies.iter_mut().zip(VOCABULARIES) {
            let stored = StoredVocabulary::open(&store, name)?;
            for id in (0..stored.len() as u32).map(WordId) {
                if vocabulary.intern(stored.word(id)) != id {
                    return Err(store.damaged("a word is listed twice"));
                }
            }
        }
        let model = Model::open(&store, vocabularies.each_ref().map(Vocabulary::len))?;
        let (training_links, symmetrization) = match store.format().version {
            1 => Default::default(),
            _ => (TrainingLinks::open(&store)?, store.record(SYMMETRIZATION)?),
        };
        store.check_unchanged()?;
        Ok(Self { vocabularies, model, training_links, symmetrization })
    }
}
