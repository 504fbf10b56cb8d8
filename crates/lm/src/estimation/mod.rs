//! Estimates a model from a corpus, in the stages of KenLM's `lmplz`: count the n-grams, adjust the
//! counts, discount and interpolate, and prune. For a model over word classes, the words are
//! clustered first.
//!
//! The bytes that are written depend neither on the thread count nor on the limit on memory.

mod cluster;
mod count;
mod kneser_ney;
mod prune;

use std::io::{self, Write};

use hiero_corpus::{Corpus, escape};
use hiero_io::scratch::Scratch;
use hiero_io::store::Store;
use hiero_io::{Error, Progress, Result};
use itertools::Itertools;

use self::cluster::cluster;
use self::count::count;
use self::kneser_ney::Smoothed;
pub use self::prune::Pruning;
use crate::blocks::Blocks;
use crate::compile::{CompiledModel, Encoding};
use crate::quantized;
use crate::vocabulary::{MARKERS, vocabulary_of};
use crate::{FORMAT, LanguageModel, LmWord, MAX_CLASSES, MAX_ORDER};

/// What model to estimate.
#[derive(Clone, Debug, Hash)]
pub struct LmSettings {
    /// The length of the longest n-grams, from 1 to [`MAX_ORDER`].
    pub order: usize,
    /// The most word classes, or 0 for a model over words. A model over classes is estimated on the
    /// sequence of the words' classes. It is queried with words, and scores each as its class.
    pub classes: usize,
    /// The n-grams to leave out. Their probability mass goes to the lower orders.
    pub pruning: Pruning,
    /// Whether the scores of n-grams of two words or more are rounded to 1/128, which nearly halves
    /// the model's size. It has no effect on a vocabulary of over four million words.
    pub quantize: bool,
}

impl LmSettings {
    /// The settings of an unpruned and exact model over words.
    pub fn of_order(order: usize) -> Self {
        Self { order, classes: 0, pruning: Pruning::default(), quantize: false }
    }

    /// The peak memory that estimating this model of `corpus` needs for data that cannot go to
    /// disk.
    pub fn resident_bytes(&self, corpus: &Corpus) -> usize {
        text_bytes(corpus) + if self.classes > 0 { cluster::bytes_in_memory(corpus) } else { 0 }
    }
}

/// The memory of `corpus`, and of the model's copy of its vocabulary. That copy is *escaped*: a
/// word such as a literal `<s>` gets a backslash, to tell it from the marker.
fn text_bytes(corpus: &Corpus) -> usize {
    corpus.bytes_in_memory() + 2 * corpus.vocabulary().bytes_in_memory()
}

/// An interpolated modified Kneser-Ney model, ready to be written.
pub struct Estimate {
    /// The orders, counted from 1, whose counts of counts gave no valid discounts. They use the
    /// discounts 0.5, 1 and 1.5, as `lmplz --discount_fallback` does. The caller should warn of
    /// them.
    pub fallback_orders: Vec<usize>,
    compiled: CompiledModel,
    scratch: Scratch,
}

impl Estimate {
    /// Estimates a model of `corpus`, in which a blank line is a sentence of no words.
    pub fn new(
        corpus: &Corpus,
        settings: &LmSettings,
        scratch: &Scratch,
        progress: Progress,
    ) -> Result<Self> {
        let LmSettings { order, classes, ref pruning, quantize } = *settings;
        if !(1..=MAX_ORDER).contains(&order) {
            return Err(Error::Invalid(format!(
                "the order of a language model must be from 1 to {MAX_ORDER}, not {order}"
            )));
        } else if classes > MAX_CLASSES {
            return Err(Error::Invalid(format!(
                "the number of classes must be from 1 to {MAX_CLASSES}, not {classes}"
            )));
        } else if corpus.tokens().is_empty() {
            return Err(Error::file(corpus.name(), "no words to estimate a language model from"));
        }
        // Under a limit on memory, this fails early if clustering's data, which cannot go to disk,
        // would not fit.
        if classes > 0 && scratch.room().is_some() {
            let what = "the text and the bigrams that word classes come from";
            scratch.with_resident(settings.resident_bytes(corpus), what)?;
        }
        let scratch = scratch.with_resident(text_bytes(corpus), "the text")?;
        // In a model over words, each word is a class of its own.
        let class_of = match classes {
            0 => (0..corpus.vocabulary().len()).collect(),
            _ => cluster(corpus, classes),
        };
        let ModelIds { ids, vocabulary_size } = ModelIds::new(&class_of);

        // Progress has one unit for counting each order, one for smoothing and one for compiling.
        let finished = |done: usize| progress(done as u64, order as u64 + 2);
        let (compiled, fallback_orders) = scratch.install(|| {
            let blocks = Blocks::new(&scratch, corpus.tokens().len());
            let word_ids = &ids[MARKERS.len()..];
            let counted = count(corpus, word_ids, vocabulary_size, order, &blocks, finished)?;
            let Smoothed { orders, fallback_orders } =
                kneser_ney::smooth(counted, pruning, &blocks)?;
            finished(order + 1);
            let spellings = corpus.vocabulary().iter().map(escape);
            let words = vocabulary_of(MARKERS.map(Into::into).into_iter().chain(spellings));
            let classes = (classes > 0).then_some(ids);
            let encoding = match quantize && vocabulary_size <= quantized::MAX_WORDS {
                true => Encoding::Quantized,
                false => Encoding::Exact,
            };
            Ok((CompiledModel::new(words, classes, orders, encoding, &blocks)?, fallback_orders))
        })?;
        finished(order + 2);
        Ok(Self { fallback_orders, compiled, scratch })
    }

    /// The number of n-grams of each order, from 1 up, including the markers `<unk>`, `<s>` and
    /// `</s>`.
    pub fn ngram_counts(&self) -> &[u64] {
        &self.compiled.counts
    }

    /// Writes the file that [`LanguageModel::open`] maps.
    pub fn write_binary(self, out: &mut dyn Write) -> io::Result<()> {
        self.compiled.write(out)
    }

    /// Returns a model that can be queried. Under a limit on memory, it is mapped from a temporary
    /// file.
    pub fn into_model(self) -> Result<LanguageModel> {
        let Self { compiled, scratch, .. } = self;
        LanguageModel::from_store(Store::build(FORMAT, &scratch, |out| compiled.write(out))?)
    }
}

/// The ids under which the model counts and scores the words. Words of one class share an id.
struct ModelIds {
    /// The id of each marker, and then of each word of the corpus.
    ids: Vec<LmWord>,
    /// The number of distinct ids.
    vocabulary_size: usize,
}

impl ModelIds {
    /// Gives each class the next free id when its first word is seen. For example, the classes
    /// [5, 2, 5] get the ids [3, 4, 3], after the three markers.
    fn new(class_of: &[usize]) -> Self {
        let mut ids = (0..MARKERS.len() as u32).map(LmWord).collect_vec();
        let mut id_of_class = vec![None; class_of.iter().max().map_or(0, |last| last + 1)];
        let mut vocabulary_size = MARKERS.len();
        for &class in class_of {
            ids.push(*id_of_class[class].get_or_insert_with(|| {
                vocabulary_size += 1;
                LmWord(vocabulary_size as u32 - 1)
            }));
        }
        Self { ids, vocabulary_size }
    }
}
