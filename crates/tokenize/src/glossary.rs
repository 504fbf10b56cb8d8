//! Finds a glossary's terms in a line, and forces their translations.
//!
//! A term is matched by its *key*: its text in folded case, with a space only where one parts two
//! letters or digits. So `COVID-19` matches however a model tokenizes it, and a glossary need not
//! be tokenized for each model.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use crate::casing::{folded, is_all_capitals, is_in_capitals, starts_upper};
use crate::entities::unescape;
use crate::input::line::{Forced, ForcedKind, ForcedTranslation, Line};
use crate::invisible::without_invisible;
use crate::output::writer::Writer;
use crate::plain::marks::{unmarked, with_text};
use crate::plain::split::is_word_character;

/// Terms with their translations.
#[derive(Debug, Default)]
pub struct Glossary {
    /// Sorted by key, and then in the order in which they were given.
    entries: Vec<Entry>,
}

#[derive(Debug)]
struct Entry {
    key: Box<str>,
    term: Box<str>,
    /// `None` if the term is not to be translated.
    translation: Option<Box<str>>,
}

/// The entries that match the tokens at `span`.
struct TermMatch<'a> {
    span: Range<usize>,
    /// The text of those tokens, as [`append`] joins it.
    text: String,
    entries: Vec<&'a Entry>,
}

/// Appends `word` to `text`, with a space only if there is one between two letters or digits.
fn append(text: &mut String, word: &str, is_spaced: bool) {
    if is_spaced && text.ends_with(is_word_character) && word.starts_with(is_word_character) {
        text.push(' ');
    }
    text.extend(word.chars().map(|c| if c == '’' { '\'' } else { c }));
}

impl Glossary {
    /// A glossary of terms, each with one translation, or with `None` if it is not to be
    /// translated. A term may come several times.
    pub fn new(terms: impl IntoIterator<Item = (String, Option<String>)>) -> Self {
        let entry = |(term, translation): (String, Option<String>)| {
            let clean = |text: &str| {
                without_invisible(&hiero_io::normalize_line(text)).text.trim().to_owned()
            };
            let (term, translation) = (clean(&term), translation.as_deref().map(clean));
            let mut joined = String::with_capacity(term.len());
            unescape(&term).split_whitespace().for_each(|word| append(&mut joined, word, true));
            let translation =
                translation.filter(|translation| *translation != term && !translation.is_empty());
            Entry {
                key: folded(&joined).into(),
                term: joined.into(),
                translation: translation.map(Into::into),
            }
        };
        let mut entries = terms.into_iter().map(entry).collect_vec();
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        Self { entries }
    }

    /// The number of pairs of a term and a translation.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it has no term.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Forces the translations of the terms in `line`, for the model that `writer` writes for. Of
    /// terms that overlap, the longest wins. A span that is already forced stays as it is.
    pub fn apply(&self, line: &mut Line, writer: &Writer) {
        // A model that lowercases cannot tell a name from the word that is spelt like it.
        let is_known = |word: &str| !writer.form.lowercase && writer.lexicon.is_source_word(word);
        let forced = |found: TermMatch| {
            let translation = |entry: &&Entry| {
                let tokens = match &entry.translation {
                    // The line has lost its capitals.
                    None if writer.form.lowercase => writer.form.given_tokens(&entry.term),
                    None => line.written_tokens(found.span.clone()),
                    Some(translation) => {
                        translation_tokens(entry, translation, &found.text, writer)
                    }
                };
                ForcedTranslation { tokens, log_probability: 0.0 }
            };
            let translations =
                found.entries.iter().map(translation).unique_by(|it| it.tokens.clone()).collect();
            // A tag or a placeholder has no case to change.
            let has_own_case = |entry: &&Entry| {
                entry.translation.as_ref().is_none_or(|it| it.starts_with(['<', '{', '%', '$']))
            };
            let kind = if found.entries.iter().all(has_own_case) {
                ForcedKind::Verbatim
            } else {
                ForcedKind::Term
            };
            Forced { span: found.span, translations, kind }
        };
        let terms = self.find(line, &is_known).into_iter().map(forced).collect_vec();
        line.constraints.add_forced(terms);
        line.join_sentences_within_forced_spans();
    }

    /// For each term in `source`, whether `translation` lacks its translation, in any case.
    pub fn missed(&self, source: &Line, translation: &str) -> Vec<bool> {
        let key = |text: &str| {
            let mut joined = String::new();
            unescape(text).split_whitespace().for_each(|word| append(&mut joined, word, true));
            folded(&joined)
        };
        let (mut unused, found) = (key(translation), self.find(source, &|_| true));
        let is_missed = |found: &TermMatch| {
            let wanted = found
                .entries
                .iter()
                .map(|entry| key(entry.translation.as_deref().unwrap_or(&entry.term)));
            let place = wanted.sorted_by_key(|text| Reverse(text.len())).find_map(|text| {
                let mut places =
                    unused.match_indices(&text).map(|(start, _)| start..start + text.len());
                places.find(|place| {
                    let joins = |left: &str, right: &str| {
                        left.ends_with(is_word_character) && right.starts_with(is_word_character)
                    };
                    !joins(&unused[..place.start], &text) && !joins(&text, &unused[place.end..])
                })
            });
            place.map(|place| unused.replace_range(place, "\n")).is_none()
        };
        let longest_first = found.iter().sorted_by_key(|found| Reverse(found.text.len()));
        longest_first.map(is_missed).collect()
    }

    /// The matches that do not overlap a longer one. `is_known` says whether a word in lower case
    /// is an ordinary word of the language.
    fn find(&self, line: &Line, is_known: &dyn Fn(&str) -> bool) -> Vec<TermMatch<'_>> {
        let (mut matches, borders) = (Vec::new(), line.constraints.borders());
        for start in 0..line.tokens.len() {
            let (mut text, mut entries) = (String::new(), &self.entries[..]);
            for position in start..line.tokens.len().min(start + Forced::MAX_TOKENS) {
                let protected = line.protected.get(&position);
                if protected.is_some_and(|protected| !protected.is_literal)
                    || line.constraints.forced_at(position).is_some()
                    || (position > start
                        && (borders.binary_search(&position).is_ok()
                            || line.has_tag_between_sentences(position)))
                {
                    break;
                }
                let word = protected
                    .map_or(unmarked(&line.tokens[position].text), |protected| &protected.text);
                append(&mut text, &unescape(word), !line.is_attached(position));
                let key = folded(&text);
                entries = &entries[entries.partition_point(|entry| *entry.key < *key)..];
                if !entries.first().is_some_and(|entry| entry.key.starts_with(&key)) {
                    break;
                }
                let same_key = entries.iter().take_while(|entry| *entry.key == *key);
                let mut suited =
                    same_key.filter(|entry| entry.suits(&text, is_known)).collect_vec();
                if suited.iter().any(|entry| *entry.term == text) {
                    suited.retain(|entry| *entry.term == text);
                }
                if !suited.is_empty() {
                    matches.push(TermMatch {
                        span: start..position + 1,
                        text: text.clone(),
                        entries: suited,
                    });
                }
            }
        }
        matches.sort_by_key(|found| Reverse((found.span.len(), found.text.len())));
        let mut is_taken = vec![false; line.tokens.len()];
        matches.retain(|found| {
            let is_free = !is_taken[found.span.clone()].contains(&true);
            is_taken[found.span.clone()].iter_mut().for_each(|is_taken| *is_taken |= is_free);
            is_free
        });
        matches
    }
}

impl Entry {
    /// Whether it applies to `text`, which differs from its term at most in case. An acronym or a
    /// name does not apply to the ordinary word that is spelt like it: `WHO` is not `who`.
    fn suits(&self, text: &str, is_known: &dyn Fn(&str) -> bool) -> bool {
        let is_name = |word: &str| {
            is_all_capitals(word) || (self.translation.is_none() && starts_upper(word))
        };
        let has_lost_capitals =
            is_name(&self.term) && text != &*self.term && !is_all_capitals(text);
        !(has_lost_capitals && !text.contains(' ') && is_known(&text.to_lowercase()))
    }
}

/// The tokens of an entry's `translation`, for a line that has its term as `text`. A glossary that
/// capitalizes all its entries, as in `Printer → Imprimante`, does not impose that on the sentence.
fn translation_tokens(entry: &Entry, translation: &str, text: &str, writer: &Writer) -> String {
    let tokens = writer.form.given_tokens(translation);
    let (first, rest) = tokens.split_at(tokens.find(' ').unwrap_or(tokens.len()));
    let lower = writer.target.case_mapping.uncapitalized(unmarked(first));
    let is_capital_of_entry =
        starts_upper(&entry.term) && !starts_upper(text) && !is_in_capitals(&[first]);
    match is_capital_of_entry && writer.lexicon.is_usual_target_form(&lower) {
        true => with_text(first, &lower) + rest,
        false => tokens,
    }
}
