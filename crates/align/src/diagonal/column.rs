//! The expected counts behind the translation table t(f | e), in one column for each word f. The
//! model is *given* the word e, and *generates* f.
//!
//! In Model 2, a word's link does not depend on the other links of its sentence. So an iteration
//! can go through the corpus by word type instead of by sentence, and all occurrences of a word
//! read and write only that word's column. Threads therefore need no locks.
//!
//! Under variational Bayes, t(f | e) is `exp_digamma(count(f, e))` times the normalizer of e.

use hiero_corpus::{Corpus, WordId};

use crate::direction::Position;

/// The concentration of the Dirichlet prior on each given word's translations.
const ALPHA: f32 = 0.01;

/// One token of a generated word in the corpus.
#[derive(Clone, Copy)]
pub(super) struct Occurrence {
    pub line: u32,
    pub position: Position,
    /// The length of the generated sentence.
    pub length: Position,
}

/// How often the `given` word is expected to generate the word of a column.
#[derive(Clone, Copy)]
pub(super) struct ExpectedCount {
    pub given: WordId,
    pub count: f32,
}

/// The occurrences of one generated word, in corpus order, and its expected counts.
#[derive(Default)]
pub(super) struct Column {
    pub occurrences: Vec<Occurrence>,
    pub counts: Box<[ExpectedCount]>,
    /// How often NULL is expected to generate the word.
    pub null_count: f32,
}

impl Column {
    pub fn with_capacity(occurrences: usize) -> Self {
        Self { occurrences: Vec::with_capacity(occurrences), ..Self::default() }
    }
}

/// For each given word and for NULL, the reciprocal of the denominator of t(f | e), which is
/// computed from the sum of its counts over all columns.
pub(super) struct Normalizers {
    pub words: Vec<f32>,
    pub null: f32,
}

impl Normalizers {
    pub fn new<'a>(columns: impl Iterator<Item = &'a Column>, given: &Corpus) -> Self {
        let (mut totals, mut null_total) = (vec![0.0; given.vocabulary().len()], 0.0);
        for column in columns {
            null_total += f64::from(column.null_count);
            for &ExpectedCount { given, count } in &column.counts {
                totals[given.index()] += f64::from(count);
            }
        }
        // The 1 stands in for α summed over a word's translations. Accuracy hardly depends on it.
        let normalizer = |total: f64| exp_digamma(total as f32 + 1.0).recip();
        Self { words: totals.into_iter().map(normalizer).collect(), null: normalizer(null_total) }
    }
}

/// Returns exp(ψ(count + α)), which is about count − ½ for a large count and nearly 0 for a small
/// one.
#[inline]
pub(super) fn exp_digamma(count: f32) -> f32 {
    // The asymptotic series is accurate only from about 2. So it is evaluated at x + 2, and brought
    // back to x by applying ψ(x) = ψ(x + 1) − 1/x twice.
    let x = count + ALPHA;
    let y = x + 1.5;
    (y + 1.0 / (24.0 * y)) * (-1.0 / x - 1.0 / (x + 1.0)).exp()
}
