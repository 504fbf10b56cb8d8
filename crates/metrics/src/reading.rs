//! How a metric sees a segment: as words, in their own case or in lower case.

use rustc_hash::FxHashMap;

use crate::Tokenization;

/// The way from a segment to the words that a metric compares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// How segments are split into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Reading {
    /// Takes the words between spaces as they are.
    pub const VERBATIM: Self = Self { tokenization: Tokenization::None, lowercase: false };

    pub(crate) fn for_each_word(self, segment: &str, visit: impl FnMut(&str)) {
        if self.lowercase {
            self.tokenization.for_each_word(&segment.to_lowercase(), visit);
        } else {
            self.tokenization.for_each_word(segment, visit);
        }
    }

    /// A signature in sacreBLEU's notation, with the metric's own `settings` in the middle.
    pub(crate) fn signature(self, reference_count: usize, settings: &str) -> String {
        let case = if self.lowercase { "lc" } else { "mixed" };
        let version = env!("CARGO_PKG_VERSION");
        format!("nrefs:{reference_count}|case:{case}|{settings}|version:hiero-{version}")
    }
}

/// A word's number among the distinct words of a segment's references, counted from 1.
pub(crate) type Word = u32;

/// Stands for every word that no reference has. It matches nothing, so one number serves all.
pub(crate) const FOREIGN: Word = 0;

/// The references of one segment, with numbers for words.
#[derive(Clone, Debug, Default)]
pub(crate) struct NumberedReferences {
    reading: Reading,
    numbers: FxHashMap<Box<str>, Word>,
    pub references: Vec<Vec<Word>>,
}

impl NumberedReferences {
    pub fn new<'a>(reading: Reading, references: impl IntoIterator<Item = &'a str>) -> Self {
        let mut numbers = FxHashMap::default();
        let number = |reference: &str| {
            let mut words = Vec::new();
            reading.for_each_word(reference, |word| {
                let next = numbers.len() as Word + 1;
                words.push(*numbers.entry(word.into()).or_insert(next));
            });
            words
        };
        let references = references.into_iter().map(number).collect();
        Self { reading, numbers, references }
    }

    /// The words of `hypothesis` under the same numbers.
    pub fn words(&self, hypothesis: &str) -> Vec<Word> {
        let mut words = Vec::with_capacity(hypothesis.len() / 4);
        self.reading.for_each_word(hypothesis, |word| {
            words.push(self.numbers.get(word).copied().unwrap_or(FOREIGN));
        });
        words
    }

    /// The length of a table that any [`Word`] can index.
    pub fn table_size(&self) -> usize {
        self.numbers.len() + 1
    }

    pub fn mean_length(&self) -> f64 {
        let total: usize = self.references.iter().map(Vec::len).sum();
        total as f64 / self.references.len().max(1) as f64
    }
}
