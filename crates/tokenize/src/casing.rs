//! Upper and lower case: converting between them as a language does, and telling where a capital
//! says something about its word.

use crate::numbers::has_digit;
use crate::plain::marks::unmarked;

/// A language's way of pairing small letters with capitals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaseMapping {
    /// Unicode's default, in which `i` pairs with `I`.
    #[default]
    Default,
    /// That of Turkish and Azerbaijani, in which `i` pairs with `İ`, and `ı` with `I`.
    Turkic,
}

impl CaseMapping {
    /// `text` in lower case. `İ` gives `i` in any language, since no text has Unicode's `i̇`.
    pub fn lower(self, text: &str) -> String {
        match self {
            Self::Default if !text.contains('İ') => text.to_lowercase(),
            Self::Default => text.replace('İ', "i").to_lowercase(),
            Self::Turkic => text.replace('I', "ı").replace('İ', "i").to_lowercase(),
        }
    }

    /// `text` in capitals.
    pub fn upper(self, text: &str) -> String {
        match self {
            Self::Default => text.to_uppercase(),
            Self::Turkic => text.replace('i', "İ").to_uppercase(),
        }
    }

    /// `text` with its first character as a capital.
    pub fn capitalized(self, text: &str) -> String {
        let (first, rest) = split_first(text);
        self.upper(first) + rest
    }

    /// `text` with its first character as a small letter.
    pub fn uncapitalized(self, text: &str) -> String {
        let (first, rest) = split_first(text);
        self.lower(first) + rest
    }
}

fn split_first(text: &str) -> (&str, &str) {
    text.split_at(text.chars().next().map_or(0, char::len_utf8))
}

/// A form of `text` that is the same in any case and under any [`CaseMapping`].
pub fn folded(text: &str) -> String {
    match text.is_ascii() {
        true => text.to_ascii_lowercase(),
        false => {
            CaseMapping::Default.lower(text).replace('ı', "i").replace('ς', "σ").replace('ß', "ss")
        }
    }
}

/// Whether `word` begins with a capital.
pub fn starts_upper(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// Whether `word` has two capitals or more, and no small letter but `ß`, which has no usual
/// capital.
pub fn is_all_capitals(word: &str) -> bool {
    !word.contains(|c: char| c.is_lowercase() && c != 'ß')
        && word.chars().filter(|c| c.is_uppercase()).nth(1).is_some()
}

/// Whether `word` has a capital after a small letter, as `OpenSuse` does.
pub fn is_camel_case(word: &str) -> bool {
    let mut pairs = word.chars().zip(word.chars().skip(1));
    pairs.any(|(left, right)| left.is_lowercase() && left != 'ß' && right.is_uppercase())
}

/// The words among `tokens`, without their marks. Numbers and class tokens do not count.
fn words<'a>(tokens: &[&'a str]) -> impl Iterator<Item = &'a str> + Clone {
    tokens.iter().map(|token| unmarked(token)).filter(|word| word.starts_with(char::is_alphabetic))
}

/// Whether the sentence of these `tokens` is written in capitals.
pub fn is_in_capitals(tokens: &[&str]) -> bool {
    let has_no_small_letter = |word: &str| !word.contains(|c: char| c.is_lowercase() && c != 'ß');
    // An acronym in a script without case does not make a sentence all capitals. A unit such as
    // `km` does not unmake one.
    let (capitals, others): (Vec<_>, Vec<_>) =
        words(tokens).partition(|word| starts_upper(word) && has_no_small_letter(word));
    let is_unit = |word: &&str| word.len() <= 3 && word.is_ascii();
    let follows_number = |word: &&str| {
        tokens.windows(2).any(|pair| has_digit(pair[0]) && unmarked(pair[1]) == *word)
    };
    capitals.iter().any(|word| is_all_capitals(word))
        && others.iter().all(is_unit)
        && (4 * others.len() <= capitals.len()
            || (others.len() == 1 && capitals.len() > 1 && follows_number(&others[0])))
}

/// For each of a sentence's `tokens`, whether a capital in it is evidence about the word. A first
/// capital is none at the start of a sentence or a quotation, or in a heading in which every long
/// word has one. No capital is in a sentence that is all capitals.
pub fn capitals_are_evidence(tokens: &[&str]) -> Vec<bool> {
    let mut long_words = words(tokens).skip(1).filter(|word| word.chars().nth(3).is_some());
    let is_shouted = is_in_capitals(tokens);
    let is_heading = long_words.clone().nth(1).is_some() && long_words.all(starts_upper);
    let mut is_at_start = true;
    let is_evidence = |token: &&str| {
        let word = unmarked(token);
        let has_inner_capital = word.chars().skip(1).any(char::is_uppercase);
        let is_evidence = !is_shouted && (has_inner_capital || !(is_at_start || is_heading));
        is_at_start = match word.contains(char::is_alphanumeric) {
            true => false,
            false => is_at_start || word.starts_with(['.', '!', '?', ':', '"', '„', '“', '«']),
        };
        is_evidence
    };
    tokens.iter().map(is_evidence).collect()
}
