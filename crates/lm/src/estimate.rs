//! From a corpus to a stored model. The bytes written do not depend on the threads or the memory.

use std::io::{self, Write};

use hiero_corpus::{Corpus, escape};
use hiero_io::scratch::Scratch;
use hiero_io::store::Store;
use hiero_io::{Error, Progress, Result};
use itertools::Itertools;

use crate::cluster::{self, cluster};
use crate::compile::Compiled;
use crate::count::count;
use crate::pieces::Pieces;
use crate::words::{MARKERS, numbered};
use crate::{FORMAT, LanguageModel, LmWord, MAX_CLASSES, MAX_ORDER, Pruning, kneser_ney};

/// What model to estimate.
#[derive(Clone, Debug, Hash)]
pub struct LmSettings {
    /// The longest n-gram, from 1 to [`MAX_ORDER`].
    pub order: usize,
    /// Unless it is 0, the words are grouped into at most so many classes, and the model is of the
    /// classes' sequence. It is asked about words, and scores each as its class.
    pub classes: usize,
    /// The n-grams to leave out. Their share goes to the lower orders.
    pub pruning: Pruning,
}

impl LmSettings {
    /// A whole model over words.
    pub fn of_order(order: usize) -> Self {
        Self { order, classes: 0, pruning: Pruning::default() }
    }

    /// The most memory that estimating such a model of `corpus` holds and cannot put on disk.
    pub fn resident_bytes(&self, corpus: &Corpus) -> usize {
        text_bytes(corpus) + if self.classes > 0 { cluster::bytes_in_memory(corpus) } else { 0 }
    }
}

/// The memory of `corpus`, and of its words as the model spells them.
fn text_bytes(corpus: &Corpus) -> usize {
    corpus.bytes_in_memory() + 2 * corpus.vocabulary().bytes_in_memory()
}

/// An interpolated modified Kneser-Ney model, ready to be written.
pub struct Estimate {
    /// The orders, counted from 1, whose counts were too few or too odd to estimate discounts from.
    /// They use 0.5, 1 and 1.5, which deserves a warning.
    pub fallback_orders: Vec<usize>,
    compiled: Compiled,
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
        let LmSettings { order, classes, ref pruning } = *settings;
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
        if classes > 0 && scratch.room().is_some() {
            let what = "the text and the bigrams that word classes come from";
            scratch.beside(settings.resident_bytes(corpus), what)?;
        }
        let scratch = scratch.beside(text_bytes(corpus), "the text")?;
        let groups = match classes {
            0 => (0..corpus.vocabulary().len()).collect(),
            _ => cluster(corpus, classes),
        };
        let (tokens, vocabulary) = tokens(&groups);

        let finished = |stage: usize| progress(stage as u64, order as u64 + 2);
        let (compiled, fallback_orders) = scratch.install(|| {
            let pieces = Pieces::new(&scratch, corpus.tokens().len());
            let text = (&tokens[MARKERS.len()..], vocabulary);
            let counted = count(corpus, text, order, &pieces, finished)?;
            let (orders, fallback_orders) = kneser_ney::smooth(counted, pruning, &pieces)?;
            finished(order + 1);
            let spellings = corpus.vocabulary().iter().map(escape);
            let words = numbered(MARKERS.map(Into::into).into_iter().chain(spellings));
            let classes = (classes > 0).then_some(tokens);
            Ok((Compiled::new(words, classes, orders, &pieces)?, fallback_orders))
        })?;
        finished(order + 2);
        Ok(Self { fallback_orders, compiled, scratch })
    }

    /// How many n-grams each order has, from 1 up, with the markers.
    pub fn ngram_counts(&self) -> &[u64] {
        &self.compiled.counts
    }

    /// Writes the file that [`LanguageModel::open`] maps.
    pub fn write_binary(self, out: &mut dyn Write) -> io::Result<()> {
        self.compiled.write(out)
    }

    /// The model itself. Under a limit on memory, it is mapped from a temporary file.
    pub fn into_model(self) -> Result<LanguageModel> {
        let Self { compiled, scratch, .. } = self;
        LanguageModel::from_store(Store::made(FORMAT, &scratch, |out| compiled.write(out))?)
    }
}

/// What stands for the markers, and for words in these `groups`, which are numbered as they come;
/// and how many tokens that makes.
fn tokens(groups: &[usize]) -> (Vec<LmWord>, usize) {
    let mut tokens = (0..MARKERS.len() as u32).map(LmWord).collect_vec();
    let mut known = vec![None; groups.iter().max().map_or(0, |most| most + 1)];
    let mut count = MARKERS.len();
    for &group in groups {
        tokens.push(*known[group].get_or_insert_with(|| {
            count += 1;
            LmWord(count as u32 - 1)
        }));
    }
    (tokens, count)
}
