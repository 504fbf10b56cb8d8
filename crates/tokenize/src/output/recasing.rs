//! Makes the capitals of a translation follow its source: the first letter of each sentence, and
//! whatever is written in capitals.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::casing::{is_all_capitals, is_in_capitals, starts_upper};
use crate::input::line::{ForcedKind, Line};
use crate::output::draft::{Origin, Word};
use crate::output::writer::Writer;
use crate::plain::marks::{unmarked, with_text};

impl Word {
    fn may_change_case(&self) -> bool {
        matches!(self.origin, Origin::Model | Origin::Forced(ForcedKind::Term))
    }

    fn change(&mut self, change: impl FnOnce(&str) -> String) {
        self.token = with_text(&self.token, &change(self.text()));
    }
}

impl Writer<'_> {
    /// An LM takes the stop of `3 p.m. on Monday` for the end of a sentence, and chooses a capital.
    fn lower_after_inner_stops(&self, words: &mut [Word], source: &[&str]) {
        let mut after_stops = source.windows(2).filter(|pair| pair[0] == ".").peekable();
        if after_stops.peek().is_none() || after_stops.any(|pair| starts_upper(pair[1])) {
            return;
        }
        for index in (1..words.len()).filter(|&index| words[index - 1].text() == ".").collect_vec()
        {
            let lower = self.target.case_mapping.uncapitalized(words[index].text());
            if words[index].origin == Origin::Model && self.lexicon.is_usual_target_form(&lower) {
                words[index].change(|_| lower);
            }
        }
    }

    /// Recases `words`, the translation of the sentence at `span` of `line`.
    pub(crate) fn recase(&self, words: &mut [Word], line: &Line, span: Range<usize>) {
        let mapping = self.target.case_mapping;
        let source =
            line.tokens[span.clone()].iter().map(|token| unmarked(&token.text)).collect_vec();
        let follows_source = line.layout.is_some() && !self.ignores_source && self.target.cased;
        if follows_source {
            self.lower_after_inner_stops(words, &source);
            let is_shouted = is_in_capitals(&source);
            let small_words: FxHashSet<_> = source
                .iter()
                .copied()
                .filter(|word| is_shouted && word.contains(char::is_lowercase))
                .collect();
            let is_emphasis = |&position: &usize| {
                let word = unmarked(&line.tokens[position].text);
                is_all_capitals(word) && self.lexicon.is_emphasis(word)
            };
            for word in words.iter_mut().filter(|word| word.may_change_case()) {
                if (is_shouted && !small_words.contains(word.text()))
                    || (!word.sources.is_empty() && word.sources.iter().all(is_emphasis))
                {
                    word.change(|text| mapping.upper(text));
                }
            }
        }

        let is_word = |text: &str| text.contains(char::is_alphanumeric);
        let first = words.iter_mut().find(|word| is_word(word.text()));
        let Some(first) = first.filter(|word| word.may_change_case()) else { return };
        let initial = source
            .iter()
            .copied()
            .find(|word| is_word(word))
            .filter(|_| follows_source)
            .unwrap_or_default();
        // A word such as `iPhone` or `example.org` keeps its own case.
        let is_plain = first.text().chars().all(|c| c.is_lowercase() || "'’-".contains(c));
        let has_stop = source.last().is_some_and(|last| last.starts_with(['.', '!', '?', '。']));
        if initial.starts_with(char::is_lowercase) && self.source.cased {
            let lower = mapping.uncapitalized(first.text());
            if !is_all_capitals(first.text()) && self.lexicon.is_usual_target_form(&lower) {
                first.change(|_| lower);
            }
        } else if is_plain
            && (starts_upper(initial)
                || self.capitalizes
                || (follows_source && self.source.cased && has_stop))
        {
            first.change(|text| mapping.capitalized(text));
        }
    }
}
