//! Detects dev text that was tokenized, escaped or cased differently from the training text.
//!
//! A *convention*, such as the treatment of hyphens, is a choice between a few *styles*. Two texts
//! differ in a convention only if each clearly prefers a different style, so too little evidence
//! gives no warning.
//!
//! Besides Moses' `@-@` and BPE's `@@`, words may carry the marks of hiero's tokenizer: `￭` where
//! there was no space, and `▁` where there was an unusual one. [`unmarked`] strips those two.

use hiero_tokenize::{unescape, unmarked};
use itertools::Itertools;

use crate::Corpus;

/// A text prefers a style if, of its tokens that show any style of the convention, at least this
/// share show that one.
const MIN_SHARE: f64 = 0.8;
/// The fewest tokens that must show a preferred style. It is also the fewest lines from which
/// capitals, subwords and word lengths are judged.
const MIN_OBSERVATIONS: usize = 10;

/// A text lacks a kind of word, such as capitalized ones, if less than this share of its lines have
/// one.
const RARE_SHARE: f64 = 0.01;
/// A text regularly has a kind of word if more than this share of its lines have one.
const USUAL_SHARE: f64 = 0.2;

/// If mean word lengths differ by more than this factor, the texts were segmented differently, as
/// can happen with Chinese or Thai.
const MIN_LENGTH_RATIO: f64 = 2.0;

/// A style, named by the phrase that completes "the text has …".
type Style = &'static str;

/// For each convention, a function that returns the style that a word shows, if it shows one.
const CONVENTIONS: [fn(&str) -> Option<Style>; 3] = [punctuation_style, escape_style, hyphen_style];

fn punctuation_style(word: &str) -> Option<Style> {
    let before = word.strip_suffix(['.', ','])?;
    match before {
        "" => Some("commas and full stops as tokens"),
        "▁" => Some("a space before commas and full stops, as tokenized text does"),
        // Short words do not count, since tokenizers leave the full stop on an abbreviation.
        _ if before.chars().rev().take_while(|c| c.is_alphabetic()).count() > 3 => {
            Some("commas and full stops joined to words, as raw text does")
        }
        _ => None,
    }
}

fn escape_style(word: &str) -> Option<Style> {
    if word.contains("&apos;") || word.contains("&quot;") {
        Some("quotes escaped as &apos; and &quot;")
    } else {
        word.contains(['\'', '"']).then_some("unescaped quotes")
    }
}

fn hyphen_style(word: &str) -> Option<Style> {
    match word.split_once('-')? {
        ("@", "@") => Some("hyphens split off as @-@"),
        ("￭", "￭") => Some("hyphens split off as ￭-￭"),
        (left, right) => (left.chars().filter(|c| c.is_alphabetic()).count() > 1
            && right.starts_with(char::is_alphabetic))
        .then_some("hyphens inside words"),
    }
}

fn preferred_style(words: &[(&str, usize)], style_of: fn(&str) -> Option<Style>) -> Option<Style> {
    let observations = words.iter().filter_map(|&(word, count)| Some((style_of(word)?, count)));
    let counts = observations.into_grouping_map().sum();
    let needed = MIN_SHARE * counts.values().sum::<usize>() as f64;
    let preferred = counts.into_iter().find(|&(_, n)| n >= MIN_OBSERVATIONS && n as f64 >= needed);
    preferred.map(|(style, _)| style)
}

/// The style `with` if `text` regularly has words of some kind, `without` if it lacks them, and
/// `None` if neither is clear.
fn style_by_presence(
    text: &Corpus,
    is_of_kind: fn(&str) -> bool,
    with: Style,
    without: Style,
) -> Option<Style> {
    let of_kind = text.vocabulary().iter().map(is_of_kind).collect_vec();
    let lines = text.sentences().filter(|line| line.iter().any(|word| of_kind[word.index()]));
    match lines.count() as f64 / text.len() as f64 {
        _ if text.len() < MIN_OBSERVATIONS => None,
        share if share < RARE_SHARE => Some(without),
        share => (share > USUAL_SHARE).then_some(with),
    }
}

/// How a text appears to have been preprocessed.
struct Preprocessing {
    /// The preferred style in each convention, if there is one.
    styles: Vec<Option<Style>>,
    characters_per_word: f64,
}

impl Preprocessing {
    fn of(text: &Corpus) -> Self {
        let words = text.word_counts();
        let has_capital = |word: &str| word.contains(char::is_uppercase);
        let is_subword = |word: &str| {
            word.ends_with("@@")
                || word.strip_prefix('▁').is_some_and(|rest| rest.starts_with(char::is_lowercase))
        };
        let mut styles = CONVENTIONS.map(|style_of| preferred_style(&words, style_of)).to_vec();
        styles.push(style_by_presence(text, has_capital, "capitals", "only lower case"));
        styles.push(style_by_presence(text, is_subword, "subwords", "whole words"));
        let length = |word: &str| unescape(unmarked(word)).chars().count();
        let characters: usize = words.iter().map(|&(word, count)| count * length(word)).sum();
        Self { styles, characters_per_word: characters as f64 / text.tokens().len().max(1) as f64 }
    }
}

/// A warning, if `dev` was preprocessed differently from `training`. Both must be in the same
/// language, and in the form that the model reads.
pub fn preprocessing_warning(training: &Corpus, dev: &Corpus) -> Option<String> {
    let (of_training, of_dev) = (Preprocessing::of(training), Preprocessing::of(dev));
    let mut differences = (of_dev.styles.iter().zip(&of_training.styles))
        .filter_map(|(&dev, &training)| dev.zip(training).filter(|_| dev != training))
        .map(|(dev, training)| format!("it has {dev}, where the training text has {training}"))
        .collect_vec();
    let (dev_length, training_length) =
        (of_dev.characters_per_word, of_training.characters_per_word);
    if dev.len().min(training.len()) >= MIN_OBSERVATIONS
        && dev_length.max(training_length) > MIN_LENGTH_RATIO * dev_length.min(training_length)
    {
        differences.push(format!(
            "its words have {dev_length:.1} characters on average, and the training text's \
             {training_length:.1}"
        ));
    }
    (!differences.is_empty()).then(|| {
        format!(
            "{} is not tokenized or cased as {} is: {}. Prepare both in the same way",
            dev.name(),
            training.name(),
            differences.join("; ")
        )
    })
}
