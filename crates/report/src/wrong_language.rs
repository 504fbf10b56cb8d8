//! Finds output in the wrong language, by naive Bayes over the character n-grams of words.
//!
//! The references are the training text for the right language. The source, and the texts that the
//! user gives in `Inputs::other_languages`, are the training text for wrong languages. A *sample*
//! is the lines taken from one such text. A sample is used only if a test on held-out lines shows
//! that the classifier can tell it from the samples already in use.

use hiero_corpus::LanguageIdentifier;
use hiero_metrics::Document;
use itertools::{Itertools, chain};
use rayon::prelude::*;
use serde::{Serialize, Serializer};

use crate::Inputs;

const MAX_NGRAM_ORDER: usize = 4;
/// The fewest lines from which a language is learned.
const MIN_LINES: usize = 20;
/// The most lines that are sampled from a text. More would cost time and add no accuracy.
const MAX_LINES: usize = 2_000;
/// Two samples can be told apart if this share of each one's held-out lines is classified
/// correctly.
const MIN_ACCURACY: f64 = 0.85;
/// The cap on one word's log odds. Without it, a long word that a system left untranslated would
/// outweigh the sentence around it.
const MAX_WORD_LOG_ODDS: f64 = 8.0;
/// The log odds by which a wrong language must beat the right one, summed over a line's words. It
/// is below the cap for one word, because a line in a script without spaces may be a single word.
const MIN_LOG_ODDS: f64 = 6.0;
const SOURCE_NAME: &str = "source";

/// How much of one system's output is in a wrong language.
#[derive(Debug, Serialize)]
pub(crate) struct WrongLanguage {
    pub percent: f64,
    /// The number of lines in each wrong language.
    #[serde(serialize_with = "as_map")]
    pub languages: Vec<(String, usize)>,
    /// For each line, the index in `languages` of its wrong language, or `None` if it is in the
    /// right one.
    #[serde(skip)]
    pub lines: Vec<Option<usize>>,
}

fn as_map<S: Serializer>(counts: &[(String, usize)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(counts.iter().map(|(name, count)| (name, count)))
}

/// Distinguishes the language of the references from at least one other. In the classifier,
/// language 0 is the references', and language `i + 1` is `wrong_languages[i]`.
pub(crate) struct WrongLanguageDetector {
    wrong_languages: Vec<String>,
    classifier: Classifier,
}

impl WrongLanguageDetector {
    /// Returns `None` if there is no usable sample of a wrong language. Each of the user's samples
    /// that cannot be used adds a warning.
    pub fn train(inputs: &Inputs, warnings: &mut Vec<String>) -> Option<Self> {
        let named = inputs.other_languages.iter().map(|text| (&*text.name, text, true));
        // The source comes last, so that if the user gave a sample of its language, that sample's
        // name is the one that is reported.
        let candidates = chain(named, inputs.source.iter().map(|text| (SOURCE_NAME, text, false)));
        let mut samples = vec![sample(inputs.references.first()?)];
        let mut wrong_languages: Vec<String> = Vec::new();
        for (name, text, is_users_sample) in candidates {
            let lines = sample(text);
            let reason = if lines.len().min(samples[0].len()) < MIN_LINES {
                format!("it and the references need {MIN_LINES} lines each")
            } else if let Some(index) =
                samples.iter().position(|known| are_confusable(known, &lines))
            {
                let other =
                    index.checked_sub(1).map(|index| format!("`{}`", wrong_languages[index]));
                format!("it cannot be told from {}", other.as_deref().unwrap_or("the references"))
            } else {
                samples.push(lines);
                wrong_languages.push(name.to_owned());
                continue;
            };
            if is_users_sample {
                warnings.push(format!("the sample of the language `{name}` is not used: {reason}"));
            }
        }
        (samples.len() > 1).then(|| Self { wrong_languages, classifier: Classifier::new(&samples) })
    }

    /// Classifies each line of `translations`.
    pub fn detect(&self, translations: &Document) -> WrongLanguage {
        let language = |line: &String| {
            let scores = self.classifier.scores(line);
            let best_wrong = scores[1..].iter().position_max_by(|a, b| a.total_cmp(b));
            best_wrong.filter(|best_wrong| scores[best_wrong + 1] > scores[0] + MIN_LOG_ODDS)
        };
        let lines: Vec<_> = translations.lines.par_iter().map(language).collect();
        let count = |index| lines.iter().filter(|&&found| found == Some(index)).count();
        WrongLanguage {
            percent: 100.0 * lines.iter().flatten().count() as f64 / lines.len() as f64,
            languages: self.wrong_languages.iter().cloned().zip((0..).map(count)).collect(),
            lines,
        }
    }
}

/// Up to [`MAX_LINES`] lines that contain letters, evenly spread over `text`.
fn sample(text: &Document) -> Vec<&str> {
    let lines = text.iter().filter(|line| line.chars().any(char::is_alphabetic)).collect_vec();
    lines.iter().copied().step_by(lines.len().div_ceil(MAX_LINES).max(1)).collect()
}

/// Whether a classifier that is trained on half of each sample fails to tell the other halves
/// apart.
fn are_confusable(first: &[&str], second: &[&str]) -> bool {
    let halves = |start| {
        [first, second].map(|lines| lines[start..].iter().copied().step_by(2).collect_vec())
    };
    let classifier = Classifier::new(&halves(0));
    halves(1).iter().enumerate().any(|(language, lines)| {
        let scores = lines.iter().map(|line| classifier.scores(line));
        let correct = scores.filter(|scores| scores[language] > scores[1 - language]).count();
        (correct as f64) < MIN_ACCURACY * lines.len() as f64
    })
}

/// The characters of an n-gram from last to first, padded with NULs.
type Ngram = [char; MAX_NGRAM_ORDER];

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// The character n-grams of `word`, after lowercasing it and padding it with spaces.
fn ngrams(word: &str) -> impl Iterator<Item = Ngram> {
    let letters = word.chars().flat_map(char::to_lowercase).chain([' ']);
    let longest = letters.scan([' '; MAX_NGRAM_ORDER], |recent: &mut Ngram, letter| {
        *recent = std::array::from_fn(|index| if index == 0 { letter } else { recent[index - 1] });
        Some(*recent)
    });
    longest.flat_map(|ngram| {
        (1..=MAX_NGRAM_ORDER)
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

    /// The score of each language for `line`. Each word adds the language's log odds against the
    /// word's likeliest language, so 0 is the best possible score.
    fn scores(&self, line: &str) -> Vec<f64> {
        let Self(identifier) = self;
        let mut scores = vec![0.0; identifier.language_count()];
        for word in words(line) {
            let log_likelihoods = identifier.log_likelihoods(ngrams(word));
            let best = log_likelihoods.iter().copied().fold(f64::MIN, f64::max);
            for (score, log_likelihood) in scores.iter_mut().zip(&log_likelihoods) {
                *score += (log_likelihood - best).max(-MAX_WORD_LOG_ODDS);
            }
        }
        scores
    }
}
