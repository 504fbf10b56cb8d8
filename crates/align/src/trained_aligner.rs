//! An aligner that can be saved, and applied to other text without training again.
//!
//! Applied to its own training corpus, it reproduces the training alignment exactly.

use std::io::{self, Write};
use std::path::Path;

use hiero_corpus::{ParallelCorpus, StoredVocabulary, Vocabulary, WordId};
use hiero_io::store::{Format, Store, StoreWriter};
use hiero_io::{Progress, Result};

use crate::aligner::{AlignSettings, AlignmentModel, align_diagonally, symmetrize};
use crate::alignment::Alignment;
use crate::hmm::{self, Model, NewPairAligner, Worker};
use crate::side::PerSide;
use crate::symmetrization::Symmetrization;
use crate::training_links::TrainingLinks;

/// The format that an aligner is stored in. Version 1 has no training links and no symmetrization.
pub const FORMAT: Format = Format { kind: "alignment model", version: 2 };
const VOCABULARIES: PerSide<&str> = ["source", "target"];
const SYMMETRIZATION: &str = "symmetrization";

/// A trained model, with the links of the pairs that it was trained on.
///
/// A pair from the training corpus gets the links that training gave it. Any other pair is aligned
/// by an HMM. If the aligner was trained with [`AlignmentModel::Diagonal`], the HMM's counts are
/// collected from the diagonal model's links.
pub struct TrainedAligner {
    vocabularies: PerSide<Vocabulary>,
    model: Model,
    training_links: TrainingLinks,
    symmetrization: Symmetrization,
}

impl TrainedAligner {
    /// Trains on `corpus`. The alignment is the one that [`align`](crate::align) gives.
    pub fn train(
        corpus: &ParallelCorpus,
        settings: &AlignSettings,
        progress: Progress,
    ) -> (Self, Alignment) {
        let &AlignSettings { model, symmetrization, seed } = settings;
        let (model, links) = match model {
            AlignmentModel::Hmm => hmm::train(corpus, seed, progress),
            AlignmentModel::Diagonal => {
                let links = align_diagonally(corpus, progress);
                (hmm::model_from_links(corpus, seed, &links), links)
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
    /// On the training corpus, the result is that of [`align`](crate::align) with this
    /// `symmetrization`. The links of a new pair do not depend on the other pairs. A pair with an
    /// empty or overlong side gets an empty list.
    pub fn apply(
        &self,
        corpus: &ParallelCorpus,
        symmetrization: Symmetrization,
        progress: Progress,
    ) -> Alignment {
        let new_pairs = NewPairAligner::new(&self.model, &self.vocabularies, corpus);
        let training_pairs = self.training_links.recognize(corpus, &new_pairs.model_ids);
        let links = |worker: &mut Worker, line: usize| match training_pairs[line] {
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
        let mut vocabularies = PerSide::<Vocabulary>::default();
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
