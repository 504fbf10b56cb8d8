//! Finds output in the wrong language, by naive Bayes over the character n-grams of words.
//!
//! The references stand for the right language; the source and the user's samples for wrong ones.
//! A sample is used only if held-out lines show that it can be told from those already in use.

use hiero_corpus::LanguageIdentifier;
use hiero_metrics::Document;
use itertools::{Itertools, chain};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::Inputs;

const ORDER: usize = 4;
const MIN_LINES: usize = 20;
/// More lines than these add time and no accuracy.
const MAX_LINES: usize = 2_000;
/// The share of each language's held-out lines that must go to it, when it is paired with another.
const MIN_ACCURACY: f64 = 0.85;
/// The most log odds that one word counts for, or a long word that a system left untranslated
/// would outweigh the sentence around it.
const MAX_WORD_ODDS: f64 = 8.0;
/// The log odds that a wrong language needs. One word must suffice, for scripts without spaces.
const MARGIN: f64 = 6.0;
const SOURCE: &str = "source";

/// How much of one system's output is in a wrong language.
#[derive(Debug, Serialize)]
pub(crate) struct WrongLanguage {
    pub percent: f64,
    /// The number of lines in each wrong language.
    #[serde(serialize_with = "as_map")]
    pub languages: Vec<(String, usize)>,
    /// For each line in a wrong language, that language's place among them.
    #[serde(skip)]
    pub lines: Vec<Option<usize>>,
}

fn as_map<S: Serializer>(counts: &[(String, usize)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(counts.iter().map(|(name, count)| (name, count)))
}

/// Tells the language of the references from at least one other.
pub(crate) struct Identifier {
    wrong_languages: Vec<String>,
    classifier: Classifier,
}

impl Identifier {
    /// `None` if no wrong language is known. Samples that are of no use get a warning.
    pub fn learn(inputs: &Inputs, warnings: &mut Vec<String>) -> Option<Self> {
        let named = inputs.other_languages.iter().map(|text| (&*text.name, text, true));
        // The source comes last, so that a sample of its language gives that language a name.
        let rivals = chain(named, inputs.source.iter().map(|text| (SOURCE, text, false)));
        let mut samples = vec![sample(inputs.references.first()?)];
        let mut wrong_languages: Vec<String> = Vec::new();
        for (name, text, is_named) in rivals {
            let lines = sample(text);
            let fault = if lines.len().min(samples[0].len()) < MIN_LINES {
                format!("it and the references need {MIN_LINES} lines each")
            } else if let Some(place) = samples.iter().position(|known| are_alike(known, &lines)) {
                let other =
                    place.checked_sub(1).map(|place| format!("`{}`", wrong_languages[place]));
                format!("it cannot be told from {}", other.as_deref().unwrap_or("the references"))
            } else {
                samples.push(lines);
                wrong_languages.push(name.to_owned());
                continue;
            };
            if is_named {
                warnings.push(format!("the sample of the language `{name}` is not used: {fault}"));
            }
        }
        (samples.len() > 1).then(|| Self { wrong_languages, classifier: Classifier::new(&samples) })
    }

    pub fn judge(&self, translations: &Document) -> WrongLanguage {
        let language = |line: &String| {
            let scores = self.classifier.scores(line);
            let rival = scores[1..].iter().position_max_by(|a, b| a.total_cmp(b));
            rival.filter(|rival| scores[rival + 1] > scores[0] + MARGIN)
        };
        let lines: Vec<_> = translations.lines.par_iter().map(language).collect();
        let count = |place| lines.iter().filter(|&&found| found == Some(place)).count();
        WrongLanguage {
            percent: 100.0 * lines.iter().flatten().count() as f64 / lines.len() as f64,
            languages: self.wrong_languages.iter().cloned().zip((0..).map(count)).collect(),
            lines,
        }
    }
}

/// Lines with letters, from all over `text`.
fn sample(text: &Document) -> Vec<&str> {
    let lines = text.iter().filter(|line| line.chars().any(char::is_alphabetic)).collect_vec();
    lines.iter().copied().step_by(lines.len().div_ceil(MAX_LINES).max(1)).collect()
}

/// Whether a classifier learned from half of each sample fails on the other halves.
fn are_alike(first: &[&str], second: &[&str]) -> bool {
    let halves = |start| {
        [first, second].map(|lines| lines[start..].iter().copied().step_by(2).collect_vec())
    };
    let classifier = Classifier::new(&halves(0));
    halves(1).iter().enumerate().any(|(language, lines)| {
        let scores = lines.iter().map(|line| classifier.scores(line));
        let right = scores.filter(|scores| scores[language] > scores[1 - language]).count();
        (right as f64) < MIN_ACCURACY * lines.len() as f64
    })
}

/// Padded with NULs.
type Ngram = [char; ORDER];

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// The n-grams of a lowercased word between spaces. Each has its characters from the last backwards.
fn ngrams(word: &str) -> impl Iterator<Item = Ngram> {
    let letters = word.chars().flat_map(char::to_lowercase).chain([' ']);
    let longest = letters.scan([' '; ORDER], |recent: &mut Ngram, letter| {
        *recent = std::array::from_fn(|index| if index == 0 { letter } else { recent[index - 1] });
        Some(*recent)
    });
    longest.flat_map(|ngram| {
        (1..=ORDER)
            .map(move |n| std::array::from_fn(|index| if index < n { ngram[index] } else { '\0' }))
    })
}

struct Classifier(LanguageIdentifier<Ngram>);

impl Classifier {
    /// Learns from the lines of each language.
    fn new(samples: &[Vec<&str>]) -> Self {
        Self(LanguageIdentifier::from_counts(samples.iter().map(|lines| {
            lines.iter().flat_map(|line| words(line)).flat_map(ngrams).map(|ngram| (ngram, 1))
        })))
    }

    /// For each language, the sum over the words of `line` of its log odds against the word's
    /// likeliest language.
    fn scores(&self, line: &str) -> Vec<f64> {
        let Self(identifier) = self;
        let mut scores = vec![0.0; identifier.language_count()];
        for word in words(line) {
            let logs = identifier.log_likelihoods(ngrams(word));
            let best = logs.iter().copied().fold(f64::MIN, f64::max);
            for (score, log) in scores.iter_mut().zip(&logs) {
                *score += (log - best).max(-MAX_WORD_ODDS);
            }
        }
        scores
    }
}
