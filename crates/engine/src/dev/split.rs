//! Keeps the dev set and the system that is tuned on it apart. A system translates its own training
//! text almost perfectly, and weights that are tuned there trust long rules far too much.
//!
//! If a few dev pairs are in the training text, they are dropped from the dev set. If there are
//! many, or if the dev set is taken from the training text, those lines are *withheld*: tuning uses
//! a grammar and LMs that are built without them. The grammar and LMs of the final model are always
//! built from all of the text.
//!
//! Overlap is found by *fingerprints*: hashes of a sentence's letters and digits, which ignore
//! case, spacing and punctuation.

use hiero_corpus::checks::{fingerprint, fingerprints, pair_fingerprints};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_metrics::TuningMetric;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dev::set::{DevSentence, DevSet};
use crate::event::{Event, Observer};
use crate::text::processing::TextProcessing;

/// A dev set that is taken from the training text gets one pair in this many, up to
/// [`DEV_SENTENCES`].
const PAIRS_PER_DEV_SENTENCE: usize = 10;
const DEV_SENTENCES: usize = 1000;
/// Such a dev set consists of this many evenly spaced blocks of consecutive lines. With single
/// lines, the rest of the text would contain too much of the documents that those lines come from.
const DEV_BLOCKS: usize = 40;
/// Overlapping pairs are dropped if they are at most one in this many of the dev set. That saves
/// building a second system.
const DEV_SENTENCES_PER_DROPPED: usize = 10;
/// At most one training pair in this many is withheld, so that the tuning system stays like the
/// final one.
const PAIRS_PER_WITHHELD: usize = 5;

/// A dev set, and the lines that the system to be tuned on it must not have seen.
pub(crate) struct DevSplit {
    pub dev: DevSet,
    /// Whether each line is withheld. The lines of the parallel text come first, and those of the
    /// monolingual text follow. It ends at the last withheld line, so it is empty if there is none.
    pub withheld: Vec<bool>,
}

impl DevSplit {
    /// Separates a dev set that the user gave, whose source is called `name`, from the training
    /// text. `all_target` is the target side of `corpus` followed by the monolingual text, if there
    /// is any. Unless `may_withhold` is set, overlapping pairs are dropped however many they are.
    pub fn from_given(
        given: DevSet,
        name: &str,
        corpus: &ParallelCorpus,
        all_target: Option<&Corpus>,
        may_withhold: bool,
        observer: Observer,
    ) -> Self {
        let overlap = Overlap::find(&given, corpus, all_target);
        let count = given.sentences.len();
        let overlapping = overlap.lines.iter().filter(|lines| !lines.is_empty()).count();
        let is_few = overlapping * DEV_SENTENCES_PER_DROPPED <= count;
        let split = if is_few || !may_withhold {
            Self {
                dev: given.filtered(|index, _| overlap.lines[index].is_empty()),
                withheld: vec![],
            }
        } else {
            overlap.withhold(&given, corpus)
        };
        if overlapping > 0 {
            let dropped = count - split.dev.sentences.len();
            let remedy = match overlapping - dropped {
                0 => "are left out of tuning".to_owned(),
                _ if dropped == 0 => "are left out of the system that is tuned".to_owned(),
                kept => format!(
                    "{kept} are left out of the system that is tuned, and {dropped} out of tuning"
                ),
            };
            observer(Event::Warning(&format!(
                "{name}: {overlapping} of its {count} sentences are in the training text, and {remedy}"
            )));
        }
        split.warned_if_empty(observer)
    }

    /// Takes a dev set from the tokenized `corpus`. `written_pair` gives a line of it as text.
    pub fn from_training_text(
        corpus: &ParallelCorpus,
        all_target: Option<&Corpus>,
        written_pair: impl Fn(usize) -> [String; 2],
        text: &TextProcessing,
        metric: TuningMetric,
        observer: Observer,
    ) -> Self {
        let usable = (0..corpus.len()).filter(|&line| corpus.pair(line).is_some()).collect_vec();
        let wanted = DEV_SENTENCES.min(usable.len() / PAIRS_PER_DEV_SENTENCE);
        let blocks = DEV_BLOCKS.min(wanted);
        // Block b begins in the middle of the bth of `blocks` equal stretches of the usable lines.
        let lines = (0..wanted).map(|index| {
            let block = index % blocks;
            usable[(2 * block + 1) * usable.len() / (2 * blocks) + index / blocks]
        });
        let pairs = lines.sorted().map(written_pair).collect_vec();
        let criterion =
            text.criterion(metric, pairs.iter().map(|[_, reference]| reference.as_str()));
        let sentence = |[source, reference]: [String; 2]| {
            DevSentence::new(text.reader().read(&source), vec![reference], text, criterion)
        };
        let sentences = pairs.into_iter().map(sentence).collect();
        let taken = DevSet { sentences, criterion, reference_count: 1 };
        let split = Overlap::find(&taken, corpus, all_target).withhold(&taken, corpus);
        if let count @ 1.. = split.dev.sentences.len() {
            observer(Event::Note(&format!(
                "no --dev-src was given, so {count} training pairs are held out for tuning; the model that is written has them too"
            )));
        }
        split.warned_if_empty(observer)
    }

    fn warned_if_empty(self, observer: Observer) -> Self {
        if self.dev.sentences.is_empty() {
            observer(Event::Warning(
                "the training text is too small to hold a dev set out of it, so the weights are not tuned",
            ));
        }
        self
    }
}

/// Where the dev set overlaps the training text.
struct Overlap {
    /// For each dev sentence, the training lines that have it as a pair, and the monolingual lines
    /// that have its reference. They are numbered as in [`DevSplit::withheld`].
    lines: Vec<Vec<usize>>,
}

impl Overlap {
    fn find(dev: &DevSet, corpus: &ParallelCorpus, all_target: Option<&Corpus>) -> Self {
        let by_fingerprint = |fingerprints: fn(&DevSentence) -> Vec<u64>| {
            let mut indices = FxHashMap::<u64, Vec<usize>>::default();
            for (index, sentence) in dev.sentences.iter().enumerate() {
                fingerprints(sentence)
                    .into_iter()
                    .for_each(|fingerprint| indices.entry(fingerprint).or_default().push(index));
            }
            indices
        };
        let pairs = by_fingerprint(|sentence| sentence.pair_fingerprints().collect());
        let references = by_fingerprint(|sentence| {
            sentence.reference_lines.iter().filter_map(|line| fingerprint(&line.joined())).collect()
        });
        let in_pairs = pair_fingerprints(corpus.source(), corpus.target())
            .filter(|&(line, _)| corpus.pair(line).is_some())
            .filter_map(|(line, pair)| Some((line, pairs.get(&pair)?)));
        let in_monolingual = (all_target.into_iter())
            .flat_map(|all| fingerprints(all).enumerate().skip(corpus.len()))
            .filter_map(|(line, sentence)| Some((line, references.get(&sentence?)?)));
        let mut lines = vec![Vec::new(); dev.sentences.len()];
        for (line, indices) in in_pairs.chain(in_monolingual) {
            indices.iter().for_each(|&index| lines[index].push(line));
        }
        Self { lines }
    }

    /// Withholds the lines of as many dev sentences as [`PAIRS_PER_WITHHELD`] allows, and drops the
    /// remaining overlapping sentences from `dev`.
    fn withhold(&self, dev: &DevSet, corpus: &ParallelCorpus) -> DevSplit {
        let pairs = (0..corpus.len()).filter_map(|line| corpus.pair(line)).count();
        let (mut allowance, mut lines) = (pairs / PAIRS_PER_WITHHELD, FxHashSet::default());
        let dev = dev.filtered(|index, _| {
            let is_new_pair = |line: &&usize| **line < corpus.len() && !lines.contains(*line);
            let Some(left) =
                allowance.checked_sub(self.lines[index].iter().filter(is_new_pair).count())
            else {
                return false;
            };
            allowance = left;
            lines.extend(self.lines[index].iter().copied());
            true
        });
        let length = lines.iter().max().map_or(0, |last| last + 1);
        DevSplit { dev, withheld: (0..length).map(|line| lines.contains(&line)).collect() }
    }
}
