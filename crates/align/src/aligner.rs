//! The choice of a model, and a trained one that can be saved and applied to new pairs.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;

use hiero_text::store::{Format, Store, StoreWriter};
use hiero_text::{ParallelCorpus, Progress, Result, StoredVocabulary, Vocabulary, WordId};

use crate::direction::Direction;
use crate::hmm::{Both, Model};
use crate::{Alignment, Symmetrization, diagonal};

/// The format that an aligner is stored in.
pub const FORMAT: Format = Format { kind: "alignment model", version: 1 };
const VOCABULARIES: Both<&str> = ["source", "target"];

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
        AlignmentModel::Hmm => Model::train(corpus, seed, symmetrization, progress).1,
        AlignmentModel::Diagonal => align_diagonally(corpus, symmetrization, progress).1,
    }
}

/// The diagonal model's links for the words of each side, and their combination.
fn align_diagonally(
    corpus: &ParallelCorpus,
    symmetrization: Symmetrization,
    progress: Progress,
) -> (Both<Alignment>, Alignment) {
    // A lock rather than an atomic, so that the reports arrive in order.
    let passes_done = Mutex::new(0);
    let pass_done = || {
        let mut done = passes_done.lock().expect("reporting progress does not panic");
        *done += 1;
        progress(*done, 2 * diagonal::PASSES);
    };
    let sides = Both::from(rayon::join(
        || diagonal::align(corpus, Direction::Backward, &pass_done),
        || diagonal::align(corpus, Direction::Forward, &pass_done),
    ));
    let links = |(): &mut (), line| sides.each_ref().map(|side| side.links(line));
    let alignment = symmetrization.combine_lines(corpus, links, &|_, _| {});
    (sides, alignment)
}

/// A model that aligns new pairs without training again.
///
/// It is always an HMM. After [`AlignmentModel::Diagonal`], its counts are those of that model's
/// links.
pub struct TrainedAligner {
    vocabularies: Both<Vocabulary>,
    model: Model,
}

impl TrainedAligner {
    /// Trains on `corpus`. The alignment is the one that [`align`] gives.
    pub fn train(
        corpus: &ParallelCorpus,
        settings: &AlignSettings,
        progress: Progress,
    ) -> (Self, Alignment) {
        let &AlignSettings { model, symmetrization, seed } = settings;
        let (model, alignment) = match model {
            AlignmentModel::Hmm => Model::train(corpus, seed, symmetrization, progress),
            AlignmentModel::Diagonal => {
                let (sides, alignment) = align_diagonally(corpus, symmetrization, progress);
                (Model::from_links(corpus, seed, &sides), alignment)
            }
        };
        let vocabularies = [corpus.source(), corpus.target()].map(|side| side.vocabulary().clone());
        (Self { vocabularies, model }, alignment)
    }

    /// Aligns `corpus`, which may have unknown words. A pair's links depend on no other pair.
    ///
    /// A pair that training would skip gets an empty list.
    pub fn apply(
        &self,
        corpus: &ParallelCorpus,
        symmetrization: Symmetrization,
        progress: Progress,
    ) -> Alignment {
        self.model.apply(&self.vocabularies, corpus, symmetrization, progress)
    }

    /// Writes the model, for [`TrainedAligner::open`].
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut store = StoreWriter::new(out, FORMAT)?;
        for (vocabulary, name) in self.vocabularies.iter().zip(VOCABULARIES) {
            vocabulary.write(&mut store, name)?;
        }
        self.model.write(&mut store)?;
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
        Ok(Self { vocabularies, model })
    }
}
