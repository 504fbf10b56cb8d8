//! The translation memory: a sentence that was learned, or that is in the training text, gets the
//! translation that it had there.
//!
//! A glossary outranks a learned pair, which outranks the training text. So a remembered translation
//! that lacks a prescribed term is not used, and the sentence is decoded. Nor is one of the training
//! text that lacks a corrected word.

use std::ops::Range;
use std::sync::Arc;

use hiero_decoder::GivenTranslation;
use hiero_grammar::{MemoryEntry, RuleSource};
use hiero_io::words;
use hiero_tokenize::casing::folded;
use hiero_tokenize::numbers::values;
use hiero_tokenize::{Constraints, Line, Token, is_class_token, unmarked};
use itertools::Itertools;

use crate::model::learned::LearnedLine;
use crate::model::system::System;
use crate::text::keys::Keys;
use crate::translate::translation::{MemoryMatch, MemoryOrigin};

/// One sentence's remembered translation.
pub(crate) struct Recalled {
    pub origin: MemoryOrigin,
    /// Its links count the sentence's keys.
    pub translation: GivenTranslation,
}

/// What `system` remembers for each sentence of `line`, whose `keys` are those of its grammar.
pub(crate) fn recall_sentences(system: &System, line: &Line, keys: &Keys) -> Vec<Option<Recalled>> {
    if !system.recalls {
        return Vec::new();
    }
    let (rules, forms) = (system.rules(), keys.forms());
    let recall = |span: &Range<usize>| {
        let source = &forms[keys.of_tokens(span.clone())];
        let ids: Vec<_> =
            source.iter().map(|key| rules.source_word_id(key)).collect::<Option<_>>()?;
        let (origin, MemoryEntry { target, links }) = match rules.recall_learned(&ids) {
            Some(entry) => (MemoryOrigin::Learned, entry),
            None => (MemoryOrigin::Corpus, system.grammar.recall(&ids)?),
        };
        let text = target.iter().map(|&id| rules.target_text(id)).join(" ");
        if origin == MemoryOrigin::Corpus {
            let rules = rules.for_words(forms.iter().copied());
            let mut corrections = source.iter().filter_map(|word| rules.correction_of(word));
            corrections.all(|corrected| words(&text).contains(&corrected)).then_some(())?;
        }
        let is_sound = system.text.pretokenized || has_same_literals(source, &text, origin);
        (is_sound && obeys(&line.constraints.within(span), &text))
            .then_some(Recalled { origin, translation: GivenTranslation { text, links } })
    };
    line.sentences.iter().map(recall).collect()
}

/// Whether the `target` tokens have the class tokens of `source`, and its numbers too unless a user
/// has vouched for the pair.
fn has_same_literals(source: &[&str], target: &str, origin: MemoryOrigin) -> bool {
    let literals = |words: &mut dyn Iterator<Item = &str>| {
        let of_word = |word: &str| match (is_class_token(word), origin) {
            (true, _) => vec![word.to_owned()],
            (false, MemoryOrigin::Corpus) => values(word),
            (false, MemoryOrigin::Learned) => Vec::new(),
        };
        words.flat_map(of_word).sorted().collect_vec()
    };
    literals(&mut source.iter().copied()) == literals(&mut words(target).map(unmarked))
}

/// Whether the `target` tokens have a translation of each forced span. Nothing shows that they
/// keep to a wall or a zone, so they obey none.
fn obeys(constraints: &Constraints, target: &str) -> bool {
    let mut target = words(target).map(|word| Some(unmarked(word))).collect_vec();
    let mut take = |tokens: &str| {
        let wanted = words(tokens).map(unmarked).collect_vec();
        // A term in small letters may take the capitals of its place. Any other keeps its own.
        let is_same = |(found, &wanted): (&Option<&str>, &&str)| {
            found.is_some_and(|found| found == wanted || folded(found) == wanted)
        };
        let is_term = |window: &[Option<&str>]| window.iter().zip(&wanted).all(is_same);
        let start = target.windows(wanted.len().max(1)).position(is_term);
        start.map(|start| target[start..][..wanted.len()].fill(None)).is_some()
    };
    constraints.borders().is_empty()
        && (constraints.forced.iter())
            .all(|forced| forced.translations.iter().any(|it| take(&it.tokens)))
}

/// The learned translation of the whole of `text`, which was read as `line`.
pub(crate) fn recall_line(system: &System, text: &str, line: &Line) -> Option<Arc<LearnedLine>> {
    let learned = system.learned.as_ref().filter(|_| system.recalls)?.line(text)?;
    // The user may have changed a placeholder on purpose, but not what only this call protects.
    let always_protected = system.reading_leg().text.reader().read(text).tokens;
    let is_kept = |token: &Token| {
        always_protected.iter().any(|it| it.range == token.range && it.text == token.text)
            || text.get(token.range.clone()).is_none_or(|span| learned.text.contains(span))
    };
    let keeps_spans = line.tokens.iter().filter(|token| is_class_token(&token.text)).all(is_kept);
    (keeps_spans && obeys(&line.constraints, &learned.tokens)).then(|| Arc::clone(learned))
}

/// The sentences of the user's `input` that `system` takes from its memory. `source` is the input in
/// the language of its grammar, which for a pivot is another.
pub(crate) fn memory_matches(system: &System, input: &Line, source: &Line) -> Vec<MemoryMatch> {
    let recalled = recall_sentences(system, source, &system.keys(source));
    let found = |(span, recalled): (&Range<usize>, Option<Recalled>)| {
        let (first, last) =
            (input.tokens.get(span.start)?, input.tokens.get(span.end.checked_sub(1)?)?);
        Some(MemoryMatch { source: first.range.start..last.range.end, origin: recalled?.origin })
    };
    input.sentences.iter().zip(recalled).filter_map(found).collect()
}
