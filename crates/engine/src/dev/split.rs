//! Keeps the dev set and the system that is tuned on it apart. A system translates its own training
//! text almost perfectly, and weights that are tuned there trust long rules far too much.
//!
//! A few dev pairs that are in the training text are dropped from the dev set. If there are many, or
//! if the dev set is taken from the training text, tuning gets a grammar and LMs that are built
//! without those pairs. The grammar and LMs that ship are always built from all of the text.

use hiero_corpus::checks::{fingerprint, fingerprints, pair_fingerprints};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_metrics::TuningMetric;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dev::set::{DevSentence, DevSet};
use crate::event::{Event, Observer};
use crate::text::processing::TextProcessing;
use crate::text::source_line::SourceLine;

/// A dev set that is taken from the training text has one pair in so many, up to [`DEV_SENTENCES`].
const PAIRS_PER_DEV_SENTENCE: usize = 10;
const DEV_SENTENCES: usize = 1000;
/// It is taken in runs of lines, so that the rest knows less of their documents, from all over the text.
const DEV_RUNS: usize = 40;
/// Seen pairs are dropped if they are at most one in so many of the dev set. That saves building a
/// second system.
const DEV_SENTENCES_PER_DROPPED: usize = 10;
/// The system that is tuned goes without at most one pair in so many, and so stays like the whole one.
const PAIRS_PER_WITHHELD: usize = 5;

/// A dev set, and the lines that the system to be tuned on it must not have seen.
pub(crate) struct DevSplit {
    pub dev: DevSet,
    /// Whether each line is withheld: those of the parallel text, and then those of the monolingual
    /// text, as far as the last that is.
    pub withheld: Vec<bool>,
}

impl DevSplit {
    /// For a dev set that the user gave, whose source is called `name`. `all_target` is the target
    /// side of `corpus` followed by the monolingual text, if there is any. Unless it `may_withhold`
    /// lines, it drops the seen pairs however many they are.
    pub fn of_given(
        (given, name): (DevSet, &str),
        corpus: &ParallelCorpus,
        all_target: Option<&Corpus>,
        may_withhold: bool,
        observer: Observer,
    ) -> Self {
        let occurrences = Occurrences::find(&given, corpus, all_target);
        let count = given.sentences.len();
        let seen = occurrences.0.iter().filter(|lines| !lines.is_empty()).count();
        let is_few = seen * DEV_SENTENCES_PER_DROPPED <= count;
        let split = if is_few || !may_withhold {
            Self {
                dev: given.filtered(|place, _| occurrences.0[place].is_empty()),
                withheld: vec![],
            }
        } else {
            occurrences.withhold(&given, corpus)
        };
        if seen > 0 {
            let dropped = count - split.dev.sentences.len();
            let remedy = match seen - dropped {
                0 => "are left out of tuning".to_owned(),
                _ if dropped == 0 => "are left out of the system that is tuned".to_owned(),
                kept => format!(
                    "{kept} are left out of the system that is tuned, and {dropped} out of tuning"
                ),
            };
            observer(Event::Warning(&format!(
                "{name}: {seen} of its {count} sentences are in the training text, and {remedy}"
            )));
        }
        split.warned_if_empty(observer)
    }

    /// Takes a dev set from `corpus`, whose source side has the user's own tokens.
    pub fn taken_from(
        corpus: &ParallelCorpus,
        all_target: Option<&Corpus>,
        text: TextProcessing,
        metric: TuningMetric,
        observer: Observer,
    ) -> Self {
        let usable = (0..corpus.len()).filter(|&line| corpus.pair(line).is_some()).collect_vec();
        let wanted = DEV_SENTENCES.min(usable.len() / PAIRS_PER_DEV_SENTENCE);
        let runs = DEV_RUNS.min(wanted);
        let lines = (0..wanted).map(|place| {
            let run = place % runs;
            usable[(2 * run + 1) * usable.len() / (2 * runs) + place / runs]
        });
        let lines = lines.sorted().collect_vec();
        let references =
            lines.iter().map(|&line| text.output(&corpus.target().words(line).join(" ")));
        let references = references.collect_vec();
        let criterion = text.criterion(metric, references.iter().map(String::as_str));
        let sentence = |(&line, reference)| {
            let source = SourceLine::tokenized(&corpus.source().words(line).join(" "));
            DevSentence::new(source, vec![reference], criterion)
        };
        let sentences = lines.iter().zip(references).map(sentence).collect();
        let taken = DevSet { sentences, criterion, reference_count: 1 };
        let split = Occurrences::find(&taken, corpus, all_target).withhold(&taken, corpus);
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

/// For each dev sentence, the lines that have it: as a pair, or its reference as monolingual text.
struct Occurrences(Vec<Vec<usize>>);

impl Occurrences {
    fn find(dev: &DevSet, corpus: &ParallelCorpus, all_target: Option<&Corpus>) -> Self {
        let by_fingerprint = |fingerprints: fn(&DevSentence) -> Vec<u64>| {
            let mut places = FxHashMap::<u64, Vec<usize>>::default();
            for (place, sentence) in dev.sentences.iter().enumerate() {
                fingerprints(sentence)
                    .into_iter()
                    .for_each(|it| places.entry(it).or_default().push(place));
            }
            places
        };
        let pairs = by_fingerprint(|sentence| sentence.pair_fingerprints().collect());
        let references = by_fingerprint(|sentence| {
            sentence.references.iter().filter_map(|reference| fingerprint(reference)).collect()
        });
        let in_pairs = pair_fingerprints(corpus.source(), corpus.target())
            .filter(|&(line, _)| corpus.pair(line).is_some())
            .filter_map(|(line, pair)| Some((line, pairs.get(&pair)?)));
        let in_monolingual = (all_target.into_iter())
            .flat_map(|all| fingerprints(all).enumerate().skip(corpus.len()))
            .filter_map(|(line, sentence)| Some((line, references.get(&sentence?)?)));
        let mut lines = vec![Vec::new(); dev.sentences.len()];
        for (line, places) in in_pairs.chain(in_monolingual) {
            places.iter().for_each(|&place| lines[place].push(line));
        }
        Self(lines)
    }

    /// Withholds the lines of as many sentences as `corpus` can spare, and drops the others from `dev`.
    fn withhold(&self, dev: &DevSet, corpus: &ParallelCorpus) -> DevSplit {
        let pairs = (0..corpus.len()).filter_map(|line| corpus.pair(line)).count();
        let (mut spare, mut lines) = (pairs / PAIRS_PER_WITHHELD, FxHashSet::default());
        let dev = dev.filtered(|place, _| {
            let is_new_pair = |line: &&usize| **line < corpus.len() && !lines.contains(*line);
            let Some(left) = spare.checked_sub(self.0[place].iter().filter(is_new_pair).count())
            else {
                return false;
            };
            spare = left;
            lines.extend(self.0[place].iter().copied());
            true
        });
        let length = lines.iter().max().map_or(0, |last| last + 1);
        DevSplit { dev, withheld: (0..length).map(|line| lines.contains(&line)).collect() }
    }
}
