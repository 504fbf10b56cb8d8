//! What the links of the learned text say of each word, and how far they override the stored
//! lexical tables.
//!
//! Later occurrences of a word weigh more, by [`recency_weight`], so the latest correction wins
//! while a word is rare, and a frequent word's translations are averaged.
//!
//! Each occurrence also adds *evidence* against the stored translations, which have an evidence of
//! 1. A usual translation adds little, since context may explain it. One that the stored grammar
//! would never give adds much: it is a *correction*.

use hiero_align::Link;
use hiero_corpus::WordId;
use hiero_io::SnapshotMap;
use hiero_tokenize::casing::folded;
use hiero_tokenize::unmarked;

use super::knob;
use crate::enumeration::Words;
use crate::grammar::Grammar;
use crate::lexical_tables::EMPTY_WORD;
use crate::per_side::PerSide;

/// A *function word* makes up this share of all the words that have no link. Its translation
/// depends on its context, so no single occurrence corrects it.
const FUNCTION_WORD_SHARE: f32 = 0.005;
const FUNCTION_WORD_EVIDENCE: f32 = 0.05;
/// A translation that is this much less probable than the word's best one has an evidence of 1.
/// The evidence grows with the square of the ratio, within these bounds.
const SURPRISING_RATIO: f32 = 6.0;
const MIN_EVIDENCE: f32 = 0.5;
const CORRECTION_EVIDENCE: f32 = 100.0;

/// The weight of a word's or a phrase's nth occurrence, counted from 1. The latest of n has a share
/// of 4 / (n + 3).
pub(super) fn recency_weight(nth: u32) -> f64 {
    (0..knob(7) as u32).map(|more| f64::from(nth + more)).product()
}

/// The links between one source word and one target word, either of which may be the empty word.
#[derive(Clone, Copy, Default)]
pub(super) struct LinkSums {
    pub count: u32,
    /// The sum of the recency weights of the source word's occurrences that have the link.
    pub weight: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct WordSums {
    /// Its links, including those to the empty word.
    pub links: u32,
    /// The rest is only for source words, and counts only occurrences that have a link.
    pub occurrences: u32,
    pub weight: f64,
    pub evidence: f32,
    /// The translation of its latest occurrence, if that is a correction.
    pub correction: Option<WordId>,
}

/// What one occurrence of a source word has added to its sums.
#[derive(Clone, Copy, Default)]
pub(super) struct Contribution {
    weight: f64,
    evidence: f32,
}

#[derive(Clone, Default)]
pub(super) struct LearnedLexicon {
    links: SnapshotMap<(WordId, WordId), LinkSums>,
    words: PerSide<SnapshotMap<WordId, WordSums>>,
}

/// The two words of each link, and then each unaligned word with the empty word.
pub(super) fn linked_words(words: Words, links: &[Link]) -> Vec<(WordId, WordId)> {
    let mut unaligned = words.map(|words| words.iter().copied().map(Some).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for link in links {
        let (source, target) = (usize::from(link.source), usize::from(link.target));
        (unaligned.source[source], unaligned.target[target]) = (None, None);
        pairs.push((words.source[source], words.target[target]));
    }
    pairs.extend(unaligned.source.into_iter().flatten().map(|word| (word, EMPTY_WORD)));
    pairs.extend(unaligned.target.into_iter().flatten().map(|word| (EMPTY_WORD, word)));
    pairs
}

impl LearnedLexicon {
    #[inline]
    pub fn link(&self, source: WordId, target: WordId) -> LinkSums {
        self.links.get(&(source, target)).copied().unwrap_or_default()
    }

    #[inline]
    pub fn source(&self, word: WordId) -> WordSums {
        self.words.source.get(&word).copied().unwrap_or_default()
    }

    #[inline]
    pub fn target(&self, word: WordId) -> WordSums {
        self.words.target.get(&word).copied().unwrap_or_default()
    }

    /// Adds a pair with its sorted `links`. `target_text` has its target words as text. Returns
    /// what each source word has contributed.
    pub fn add(
        &mut self,
        stored: &Grammar,
        words: Words,
        target_text: &[&str],
        links: &[Link],
    ) -> Vec<Contribution> {
        self.count_links(words, links, 1);
        let mut contributions = vec![Contribution::default(); words.source.len()];
        for same_word in links.chunk_by(|a, b| a.source == b.source) {
            let position = usize::from(same_word[0].source);
            let (word, targets) =
                (words.source[position], same_word.iter().map(|it| usize::from(it.target)));
            let evidence = evidence(stored, word, targets.clone().map(|at| target_text[at]));
            let longest = targets.clone().max_by_key(|&at| target_text[at].len());
            let sums = self.words.source.get_or_default(word);
            sums.occurrences += 1;
            let weight = recency_weight(sums.occurrences);
            (sums.weight, sums.evidence) = (sums.weight + weight, sums.evidence + evidence);
            sums.correction =
                longest.filter(|_| evidence >= CORRECTION_EVIDENCE).map(|at| words.target[at]);
            targets.for_each(|at| {
                self.links.get_or_default((word, words.target[at])).weight += weight
            });
            contributions[position] = Contribution { weight, evidence };
        }
        contributions
    }

    /// Takes out a pair, for which [`Self::add`] returned these `contributions`.
    pub fn remove(&mut self, words: Words, links: &[Link], contributions: &[Contribution]) {
        self.count_links(words, links, -1);
        for same_word in links.chunk_by(|a, b| a.source == b.source) {
            let position = usize::from(same_word[0].source);
            let (word, Contribution { weight, evidence }) =
                (words.source[position], contributions[position]);
            for link in same_word {
                self.links.get_or_default((word, words.target[usize::from(link.target)])).weight -=
                    weight;
            }
            let is_unlinked = |&target: &WordId| self.link(word, target).count == 0;
            let is_withdrawn = self.source(word).correction.as_ref().is_some_and(is_unlinked);
            let sums = self.words.source.get_or_default(word);
            (sums.weight, sums.evidence) =
                (sums.weight - weight, (sums.evidence - evidence).max(0.0));
            sums.correction.take_if(|_| is_withdrawn);
        }
    }

    fn count_links(&mut self, words: Words, links: &[Link], change: i32) {
        for (source, target) in linked_words(words, links) {
            let Self { links, words } = self;
            for count in [
                &mut links.get_or_default((source, target)).count,
                &mut words.source.get_or_default(source).links,
                &mut words.target.get_or_default(target).links,
            ] {
                *count = count.saturating_add_signed(change);
            }
        }
    }
}

/// The evidence of an occurrence of `word` that is linked to `targets`.
fn evidence<'a>(stored: &Grammar, word: WordId, targets: impl Iterator<Item = &'a str>) -> f32 {
    let row = stored.lexical_tables().row(Some(word));
    let [_, share_of_all_unlinked] = row.probabilities(None);
    if share_of_all_unlinked >= FUNCTION_WORD_SHARE {
        return FUNCTION_WORD_EVIDENCE;
    }
    let Some(best) = row.translations().map(|(_, [probability, _])| probability).reduce(f32::max)
    else {
        return MIN_EVIDENCE;
    };
    // A word's usual translation in another case, or with other spacing, is no correction.
    let probability = |target: &str| {
        let forms = [target.to_owned(), folded(unmarked(target))];
        let ids = forms.iter().filter_map(|form| stored.target_words().id(form));
        ids.map(|id| row.probabilities(Some(id))[0]).fold(0.0, f32::max)
    };
    let ratio = best / targets.map(probability).fold(f32::MIN_POSITIVE, f32::max);
    (ratio / SURPRISING_RATIO).powi(2).clamp(MIN_EVIDENCE, knob(1))
}
