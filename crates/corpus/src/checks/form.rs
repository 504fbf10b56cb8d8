//! Finds dev text that was tokenized, escaped or cased otherwise than the training text.
//!
//! Each convention is a choice between a few styles. Two texts differ in it if each clearly prefers
//! one style and those are not the same, so a text with little to show gives no warning.

use hiero_tokenize::{unescape, unmarked};
use itertools::Itertools;

use super::word_counts;
use crate::Corpus;

/// A text prefers a style that has this share of its cases, and at least this many.
const MIN_SHARE: f64 = 0.8;
const MIN_CASES: usize = 10;

/// A text lacks a kind of word that is in fewer than the first share of its lines, and has it as a
/// rule if it is in more than the second.
const RARE_SHARE: f64 = 0.01;
const USUAL_SHARE: f64 = 0.2;

/// Words that are this many times as long were not segmented alike, as in Chinese or Thai.
const MIN_LENGTH_RATIO: f64 = 2.0;

/// A style, as the words that complete "the text has …".
type Style = &'static str;

/// For each convention, the style that a word shows, if any.
const CONVENTIONS: [fn(&str) -> Option<Style>; 3] = [stop_style, escape_style, hyphen_style];

fn stop_style(word: &str) -> Option<Style> {
    let before = word.strip_suffix(['.', ','])?;
    match before {
        "" => Some("commas and full stops as tokens"),
        "▁" => Some("a space before commas and full stops, as tokenized text does"),
        // Tokenizers leave the stops of abbreviations, which are short.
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
    let cases = words.iter().filter_map(|&(word, count)| Some((style_of(word)?, count)));
    let counts = cases.into_grouping_map().sum();
    let needed = MIN_SHARE * counts.values().sum::<usize>() as f64;
    let preferred = counts.into_iter().find(|&(_, n)| n >= MIN_CASES && n as f64 >= needed);
    preferred.map(|(style, _)| style)
}

/// The style `with` or `without`, if `text` has words of some kind as a rule, or lacks them.
fn presence(
    text: &Corpus,
    is_of_kind: fn(&str) -> bool,
    with: Style,
    without: Style,
) -> Option<Style> {
    let of_kind = text.vocabulary().iter().map(is_of_kind).collect_vec();
    let lines = text.sentences().filter(|line| line.iter().any(|word| of_kind[word.index()]));
    match lines.count() as f64 / text.len() as f64 {
        _ if text.len() < MIN_CASES => None,
        share if share < RARE_SHARE => Some(without),
        share => (share > USUAL_SHARE).then_some(with),
    }
}

/// How one text is written.
struct Form {
    /// Its style in each convention, if it prefers one.
    styles: Vec<Option<Style>>,
    characters_per_word: f64,
}

impl Form {
    fn of(text: &Corpus) -> Self {
        let words = word_counts(text);
        let has_capital = |word: &str| word.contains(char::is_uppercase);
        let is_subword = |word: &str| {
            word.ends_with("@@")
                || word.strip_prefix('▁').is_some_and(|rest| rest.starts_with(char::is_lowercase))
        };
        let mut styles = CONVENTIONS.map(|style_of| preferred_style(&words, style_of)).to_vec();
        styles.push(presence(text, has_capital, "capitals", "only lower case"));
        styles.push(presence(text, is_subword, "subwords", "whole words"));
        let length = |word: &str| unescape(unmarked(word)).chars().count();
        let characters: usize = words.iter().map(|&(word, count)| count * length(word)).sum();
        Self { styles, characters_per_word: characters as f64 / text.tokens().len().max(1) as f64 }
    }
}

/// A warning, if `dev` is not written as `training` is. They are one language's text, both in the
/// form that the model reads.
pub fn form_warning(training: &Corpus, dev: &Corpus) -> Option<String> {
    let (training_form, dev_form) = (Form::of(training), Form::of(dev));
    let mut differences = (dev_form.styles.iter().zip(&training_form.styles))
        .filter_map(|(&own, &theirs)| own.zip(theirs).filter(|_| own != theirs))
        .map(|(own, theirs)| format!("it has {own}, where the training text has {theirs}"))
        .collect_vec();
    let (own, theirs) = (dev_form.characters_per_word, training_form.characters_per_word);
    if dev.len().min(training.len()) >= MIN_CASES
        && own.max(theirs) > MIN_LENGTH_RATIO * own.min(theirs)
    {
        differences.push(format!(
            "its words have {own:.1} characters on average, and the training text's {theirs:.1}"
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
