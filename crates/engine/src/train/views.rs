//! Alignments of differently preprocessed views of a corpus, mapped back to its real words.
//! Their errors differ, so the rules pooled from all of them are better than those of any one.

use hiero_align::{AlignSettings, Alignment, AlignmentModel, Link, align};
use hiero_corpus::{Corpus, ParallelCorpus, WordId};
use hiero_io::Progress;
use hiero_tokenize::unmarked;

use crate::text::processing::is_punctuation;

/// A way to preprocess both sides, which are always lowercased, and the model that aligns them.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct View {
    pub model: AlignmentModel,
    /// The characters kept of each word: a stemmer for any language.
    prefix: usize,
    punctuation: bool,
}

/// The views in the order in which they are taken.
pub(crate) const VIEWS: [View; 4] = [
    View { model: AlignmentModel::Hmm, prefix: usize::MAX, punctuation: true },
    View { model: AlignmentModel::Diagonal, prefix: usize::MAX, punctuation: true },
    View { model: AlignmentModel::Hmm, prefix: 4, punctuation: true },
    View { model: AlignmentModel::Hmm, prefix: usize::MAX, punctuation: false },
];

/// One side of a corpus as a view shows it.
struct Side<'a> {
    real: &'a Corpus,
    /// The form of each word of its vocabulary, or `None` if the view leaves it out.
    forms: Vec<Option<String>>,
}

impl Side<'_> {
    /// The real positions of the words that are left of a line.
    fn positions(&self, line: usize) -> Vec<u16> {
        let kept = |(_, word): &(u16, &WordId)| self.forms[word.index()].is_some();
        (0..u16::MAX)
            .zip(self.real.sentence(line))
            .filter(kept)
            .map(|(position, _)| position)
            .collect()
    }
}

impl View {
    pub fn align(&self, corpus: &ParallelCorpus, seed: u64, progress: Progress) -> Alignment {
        let sides = [corpus.source(), corpus.target()].map(|real| Side {
            real,
            forms: real.vocabulary().iter().map(|word| self.form(word)).collect(),
        });
        let [source, target] = sides.each_ref().map(|side| {
            // A pair that training skips stays skipped, though it may be short enough now.
            let words = |line| corpus.pair(line).map_or(&[][..], |_| side.real.sentence(line));
            side.real
                .respell((0..corpus.len()).map(words), |word| side.forms[word.index()].as_deref())
        });
        let settings = AlignSettings { model: self.model, seed, ..AlignSettings::default() };
        // Nothing is left to align of a corpus that is all punctuation.
        let viewed = ParallelCorpus::new(source, target)
            .ok()
            .map(|viewed| align(&viewed, &settings, progress));
        let mut alignment = Alignment::default();
        for line in 0..corpus.len() {
            let [source, target] = sides.each_ref().map(|side| side.positions(line));
            let links = viewed.iter().flat_map(|viewed| viewed.links(line));
            alignment.push(links.map(|link| Link {
                source: source[usize::from(link.source)],
                target: target[usize::from(link.target)],
            }));
        }
        alignment
    }

    fn form(&self, word: &str) -> Option<String> {
        let word = unmarked(word);
        (self.punctuation || !is_punctuation(word))
            .then(|| word.to_lowercase().chars().take(self.prefix).collect())
    }
}
