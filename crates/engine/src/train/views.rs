//! Views: differently preprocessed copies of a corpus. Each is aligned, and its links are mapped
//! back to the original words. The alignments' errors differ, so the rules pooled from all of them
//! are better than those of any one.

use hiero_align::{AlignSettings, Alignment, AlignmentModel, Link, align};
use hiero_corpus::{Corpus, ParallelCorpus, WordId};
use hiero_io::Progress;
use hiero_tokenize::unmarked;

use crate::text::processing::is_punctuation;

/// A way to preprocess both sides, which are always lowercased, and the model that aligns them.
#[derive(Clone, Copy, Debug, Hash)]
pub struct View {
    model: AlignmentModel,
    /// Words are cut to this many characters, which is a crude stemmer for any language.
    prefix_length: usize,
    keeps_punctuation: bool,
}

/// All views. `--views N` takes the first N.
pub(crate) const VIEWS: [View; 4] = [
    View { model: AlignmentModel::Hmm, prefix_length: usize::MAX, keeps_punctuation: true },
    View { model: AlignmentModel::Diagonal, prefix_length: usize::MAX, keeps_punctuation: true },
    View { model: AlignmentModel::Hmm, prefix_length: 4, keeps_punctuation: true },
    View { model: AlignmentModel::Hmm, prefix_length: usize::MAX, keeps_punctuation: false },
];

/// One side of a corpus as a view shows it.
struct ViewedSide<'a> {
    original: &'a Corpus,
    /// The form of each word of its vocabulary, or `None` if the view leaves it out.
    forms: Vec<Option<String>>,
}

impl ViewedSide<'_> {
    /// The original position of each word that the view keeps of a line. If it leaves out the comma
    /// of `yes , please`, that is `[0, 2]`.
    fn positions(&self, line: usize) -> Vec<u16> {
        let kept = |(_, word): &(u16, &WordId)| self.forms[word.index()].is_some();
        (0..u16::MAX)
            .zip(self.original.sentence(line))
            .filter(kept)
            .map(|(position, _)| position)
            .collect()
    }
}

impl View {
    /// The view with this `number`, counted from 1.
    pub fn numbered(number: usize) -> Option<Self> {
        VIEWS.get(number.checked_sub(1)?).copied()
    }

    /// The model that aligns it.
    pub fn model(&self) -> AlignmentModel {
        self.model
    }

    /// Aligns this view of `corpus`, with its own model and these other `settings`. The links count
    /// the positions of `corpus` itself.
    pub fn align(
        &self,
        corpus: &ParallelCorpus,
        settings: &AlignSettings,
        progress: Progress,
    ) -> Alignment {
        let sides = [corpus.source(), corpus.target()].map(|original| ViewedSide {
            original,
            forms: original.vocabulary().iter().map(|word| self.form(word)).collect(),
        });
        let [source, target] = sides.each_ref().map(|side| {
            // A pair that training skips stays skipped, even if the view has made it short enough.
            let words = |line| corpus.pair(line).map_or(&[][..], |_| side.original.sentence(line));
            side.original
                .map_words((0..corpus.len()).map(words), |word| side.forms[word.index()].as_deref())
        });
        let settings = AlignSettings { model: self.model, ..settings.clone() };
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

    /// The form of `word` in this view, without the tokenizer's spacing marks, or `None` if the
    /// view leaves it out.
    fn form(&self, word: &str) -> Option<String> {
        let word = unmarked(word);
        (self.keeps_punctuation || !is_punctuation(word))
            .then(|| word.to_lowercase().chars().take(self.prefix_length).collect())
    }
}
