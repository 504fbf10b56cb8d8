//! Learns a language's [`Conventions`] from its training text.

mod abbreviations;

use std::hash::Hash;

use itertools::Itertools;

use crate::casing::{CaseMapping, starts_upper};
use crate::conventions::Conventions;
use crate::input::line::Line;
use crate::input::reader::Reader;
use crate::no_break_spaces::NoBreakSpaces;
use crate::numbers::{NumberFormat, Separated, is_label};
use crate::plain::marks::{Mark, MarkedToken};
use crate::quotes::Family;
use crate::spans::lightweight::emphasized_word;
use crate::text_form::TextForm;

/// A language is `cased` if at least one of this many lines begins with a capital.
const LINES_PER_CAPITAL: usize = 4;
/// A language capitalizes its nouns if more than one of this many words has a capital.
const WORDS_PER_NOUN: usize = 5;
/// The fewest words in emphasis from which `emphasis_is_name` is decided.
const MIN_EMPHASIZED_WORDS: usize = 5;

impl Conventions {
    /// The number of lines that is enough to learn from.
    pub const SAMPLE_LINES: usize = 50_000;

    /// Learns from raw `lines`, in which no entity stands for an ordinary character.
    pub fn learn(lines: &[impl AsRef<str>]) -> Self {
        let (texts, unknown) = (lines.iter().map(AsRef::as_ref).collect_vec(), Self::default());
        let reader = Reader::new(TextForm::new(false, false), &unknown);
        let lines = texts.iter().map(|text| reader.read(text)).collect_vec();
        let first_words = lines
            .iter()
            .filter_map(|line| line.words().find(|word| word.starts_with(char::is_alphabetic)));
        let capitals = first_words.clone().filter(|word| starts_upper(word)).count();
        let sentence_starters = abbreviations::sentence_starters(&lines);
        let later_words = lines.iter().flat_map(|line| line.words().skip(1));
        let later_words = later_words.filter(|word| word.starts_with(char::is_alphabetic));
        let later_capitals = later_words.clone().filter(|word| starts_upper(word)).count();
        Self {
            cased: capitals > 0 && capitals * LINES_PER_CAPITAL >= first_words.count(),
            case_mapping: case_mapping(texts.iter().copied()),
            emphasis_is_name: false,
            quotes: most_frequent(lines.iter().flat_map(quotation_marks)),
            abbreviations: abbreviations::abbreviations(&lines),
            sure_starters: abbreviations::sure_starters(&lines, &sentence_starters),
            sentence_starters,
            capitalizes_nouns: later_capitals * WORDS_PER_NOUN > later_words.count(),
            numbers: number_format(lines.iter().flat_map(words_but_labels)),
            no_break_spaces: NoBreakSpaces::learn(&texts),
        }
    }

    /// What the vocabulary of a model shows, for a model that has stored no conventions. `words`
    /// have no spacing marks. A grammar's source words may be lowercased, so a text with
    /// punctuation counts as `cased`.
    pub fn of_vocabulary<'a>(words: impl Iterator<Item = &'a str> + Clone) -> Self {
        Self {
            cased: words.clone().any(|word| word == "." || starts_upper(word)),
            case_mapping: case_mapping(words.clone()),
            // Only a program's manual has the backticks of code.
            emphasis_is_name: ["*", "`"]
                .iter()
                .all(|&sign| words.clone().any(|word| word.starts_with(sign))),
            // A vocabulary cannot show a space between groups of digits, which may be the rule.
            numbers: NumberFormat { grouping: None, ..number_format(words) },
            ..Self::default()
        }
    }

    /// Learns what shows only in `pairs` of a line and its translation, for both `sides`.
    pub fn learn_from_pairs<'a>(sides: [&mut Self; 2], pairs: impl Iterator<Item = [&'a str; 2]>) {
        let (mut all, mut kept) = (0, 0);
        for [source, target] in pairs {
            for word in source
                .split([' ', '('])
                .filter(|run| run.starts_with('*'))
                .filter_map(emphasized_word)
            {
                all += 1;
                kept += usize::from(target.contains(word));
            }
        }
        for side in sides {
            side.emphasis_is_name |= all >= MIN_EMPHASIZED_WORDS && 2 * kept > all;
        }
    }
}

fn most_frequent<T: Hash + Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    items.counts().into_iter().map(|(item, count)| (count, item)).max().map(|(_, item)| item)
}

/// A language is Turkic if it has a dotless `ı` or a dotted `İ` for every ten of `i`.
fn case_mapping<'a>(texts: impl Iterator<Item = &'a str>) -> CaseMapping {
    let (mut turkic, mut ordinary) = (0, 0);
    for c in texts.flat_map(str::chars) {
        turkic += usize::from(matches!(c, 'ı' | 'İ'));
        ordinary += usize::from(c == 'i');
    }
    if 10 * turkic > ordinary { CaseMapping::Turkic } else { CaseMapping::Default }
}

/// The marks of each quotation of `line`, with only their spacing towards what is quoted.
fn quotation_marks(line: &Line) -> Vec<[String; 2]> {
    let token = |position: usize| line.tokens[position].text.as_str();
    let marks = |[open, close]: [usize; 2]| {
        let is_spaced = line.tokens[open].range.end < line.tokens[open + 1].range.start;
        let inner = Some(Mark::new(is_spaced));
        let text = |position| MarkedToken::parse(token(position)).text;
        let opening = MarkedToken { before: None, text: text(open), after: inner };
        let closing = MarkedToken { before: inner, text: text(close), after: None };
        [opening, closing].map(|mark| mark.to_token())
    };
    let pairs = Family::Quotes.pairs((0..line.tokens.len()).map(token));
    pairs.into_iter().flatten().map(marks).collect()
}

/// The words of `line`, less the numbers that are labels, such as a version's.
fn words_but_labels(line: &Line) -> impl Iterator<Item = &str> {
    let words = line.words().collect_vec();
    (0..words.len()).filter_map(move |index| (!is_label(&words, index)).then_some(words[index]))
}

/// The most frequent separators of the numbers among `words`.
fn number_format<'a>(words: impl Iterator<Item = &'a str>) -> NumberFormat {
    let numbers = words.filter(|word| word.starts_with(|c: char| c.is_ascii_digit())).collect_vec();
    let parsed =
        |decimal| numbers.iter().filter_map(move |number| Separated::parse(number, decimal));
    let decimal = most_frequent(parsed(None).filter_map(|number| Some(number.fraction?.0)));
    // With no decimal in the text, `1,000` is taken for a thousand.
    let grouping =
        most_frequent(parsed(decimal.or(Some(' '))).filter_map(|number| number.grouping));
    let implied = match grouping {
        Some('.') => Some(','),
        Some(',') => Some('.'),
        _ => None,
    };
    NumberFormat { decimal: decimal.or(implied), grouping }
}
