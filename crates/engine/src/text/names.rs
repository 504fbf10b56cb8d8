//! Finds the names in a sentence that are made of ordinary words, and would be translated as such:
//! the `IT` of `the IT report`, the `New` of `New York`, and the `learn` of `scikit-learn`.

use std::ops::Range;

use hiero_grammar::{AdaptedGrammar, RuleSource, SourcePrefix, Symbol};
use hiero_tokenize::casing::{is_all_capitals, starts_upper};
use hiero_tokenize::{Forced, Line};
use itertools::Itertools;

use crate::text::case_lexicon::MIN_EMPHASIS_LETTERS;
use crate::text::processing::TextProcessing;

/// The most tokens in a name.
const MAX_NAME_TOKENS: usize = 9;

/// One sentence of raw text. An *index* counts its tokens.
pub(crate) struct Names<'a> {
    pub line: &'a Line,
    /// The position of its first token in `line`.
    pub start: usize,
    pub words: &'a [&'a str],
    /// For each word, whether its capitals say something about it.
    pub is_evidence: &'a [bool],
    pub text: &'a TextProcessing,
    pub grammar: &'a AdaptedGrammar<'a>,
}

impl Names<'_> {
    /// `forms` has the keys of each token, and an acronym's are replaced by its own unknown form.
    /// Returns the names of several words, and the indices of each run of tokens that is one
    /// unknown word.
    pub fn find(&self, forms: &mut [Vec<String>]) -> (Vec<Forced>, Vec<Range<usize>>) {
        for index in (0..forms.len()).filter(|&index| self.is_acronym(index, forms)).collect_vec() {
            forms[index] = vec![self.words[index].to_owned()];
        }
        let wholes = self.unknown_with_punctuation(forms);
        let is_apart = |name: &Range<usize>| {
            wholes.iter().all(|whole| whole.end <= name.start || name.end <= whole.start)
        };
        let names = self.capitalized_names(forms).into_iter().filter(is_apart).map(|name| {
            let span = self.start + name.start..self.start + name.end;
            Forced::verbatim(span.clone(), self.line.joined_at(span))
        });
        (names.collect(), wholes)
    }

    fn is_known(&self, forms: &[String]) -> bool {
        forms.iter().all(|form| self.grammar.frequency(form).is_some())
    }

    /// Whether the grammar has a rule that begins with the words that have these `forms`.
    fn is_known_phrase(&self, forms: &[Vec<String>]) -> bool {
        let then = |prefix, form: &String| {
            SourcePrefix::then(&prefix, Symbol::Word(self.grammar.source_word_id(form)?))
        };
        forms.iter().flatten().try_fold(self.grammar.root(), then).is_some()
    }

    /// Whether the user has left the tokens at `indices` to the model, as one stretch.
    fn is_free(&self, indices: &Range<usize>) -> bool {
        let (constraints, span) =
            (&self.line.constraints, self.start + indices.start..self.start + indices.end);
        span.len() <= MAX_NAME_TOKENS
            && constraints.forced_in(&span).is_empty()
            && constraints
                .borders()
                .iter()
                .all(|&border| border <= span.start || span.end <= border)
    }

    fn best_translation(&self, form: &str) -> Option<&str> {
        let target = self.grammar.best_translation(self.grammar.source_word_id(form)?)?;
        Some(self.grammar.target_word(target))
    }

    /// Whether a short word in capitals only looks like the ordinary word that the grammar knows.
    /// One that is in capitals for emphasis, as in `do NOT want`, makes a known phrase with its
    /// neighbours.
    fn is_acronym(&self, index: usize, forms: &[Vec<String>]) -> bool {
        let (word, around) =
            (self.words[index], index.saturating_sub(1)..self.words.len().min(index + 2));
        let is_ordinary = |form: &String| {
            form != word && self.best_translation(form).is_some_and(|it| !starts_upper(it))
        };
        // Many two-letter acronyms are also words, and so make pairs that look known.
        let phrase_length = if word.chars().count() > 2 { 2 } else { 3 };
        self.is_evidence[index]
            && is_all_capitals(word)
            && word.chars().count() < MIN_EMPHASIS_LETTERS
            && matches!(&forms[index][..], [form] if is_ordinary(form))
            && self.words[around.clone()].iter().filter(|word| is_all_capitals(word)).count() == 1
            && !forms[around].windows(phrase_length).any(|it| self.is_known_phrase(it))
    }

    /// The runs of capitalized words in which a word that is usually in lower case stands beside a
    /// name. A *name* is an unknown word, or one that is translated by itself.
    fn capitalized_names(&self, forms: &[Vec<String>]) -> Vec<Range<usize>> {
        let is_name = |index: usize| {
            !is_all_capitals(self.words[index])
                && (!self.is_known(&forms[index])
                    || self.best_translation(self.words[index]) == Some(self.words[index]))
        };
        let is_usually_lower = |index: usize| {
            let (word, lower) =
                (self.words[index], self.text.source.case_mapping.lower(self.words[index]));
            self.text.is_truecased()
                && !is_all_capitals(word)
                && self.grammar.frequency(&lower) > self.grammar.frequency(word)
        };
        let is_member = |&index: &usize| {
            self.is_evidence[index]
                && starts_upper(self.words[index])
                && (is_name(index) || is_usually_lower(index))
        };
        let members = (0..forms.len()).filter(is_member).collect_vec();
        let runs = members
            .chunk_by(|&index, &next| next == index + 1)
            .map(|run| run[0]..run[0] + run.len());
        runs.filter(|run| {
            run.clone().any(is_name)
                && !run.clone().all(is_name)
                && !forms[run.clone()].windows(2).all(|pair| self.is_known_phrase(pair))
                && self.is_free(run)
        })
        .collect()
    }

    /// The words with punctuation inside that have an unknown part. One that has a known noun too,
    /// as German's `Xyz-Mütze` does, is an ordinary compound and is left out.
    fn unknown_with_punctuation(&self, forms: &[Vec<String>]) -> Vec<Range<usize>> {
        let is_word = |index: usize| {
            self.words.get(index).is_some_and(|word| {
                word.starts_with(char::is_alphanumeric) && !word.ends_with(['\'', '’'])
            })
        };
        let is_link = |index: usize| {
            is_word(index + 1)
                && matches!(
                    self.words[index],
                    "-" | "." | "/" | "+" | ":" | "|" | "~" | "@" | "!" | "*" | "^"
                )
                && (index..index + 2).all(|index| self.line.is_attached(self.start + index))
        };
        let is_unknown = |index: usize| {
            self.words[index].starts_with(char::is_alphabetic) && !self.is_known(&forms[index])
        };
        let is_noun = |index: usize| {
            let (word, lower) = (self.words[index], self.words[index].to_lowercase());
            starts_upper(word)
                && self.is_known(&forms[index])
                && (!self.text.is_truecased()
                    || self.grammar.frequency(word) > self.grammar.frequency(&lower)
                    || forms[index].len() > 1)
        };
        let (mut wholes, mut start) = (Vec::new(), 0);
        while start < self.words.len() {
            let mut end = start + 1;
            while is_word(start) && is_link(end) {
                end += 2;
            }
            let mut parts = (start..end).step_by(2);
            if end > start + 1
                && parts.clone().any(is_unknown)
                && !parts.any(is_noun)
                && self.is_free(&(start..end))
            {
                wholes.push(start..end);
            }
            start = end;
        }
        wholes
    }
}
