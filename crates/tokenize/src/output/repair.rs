//! Makes a translation keep what it must: each protected span, forced translation and number
//! exactly once, and none that the source lacks.
//!
//! The decoder obeys these constraints as it searches, so for its output this only finds which word
//! is which. A Transformer does not. What it missed takes the place of the words that are linked to
//! its source, or is inserted if there are none.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::casing::folded;
use crate::input::line::{ForcedKind, Line};
use crate::numbers::{has_digit, values};
use crate::output::draft::{Draft, Origin, Word};
use crate::output::placement::best_gap;
use crate::plain::marks::{unmarked, with_text};
use crate::spans::class::is_class_token;

const STOPS: [char; 5] = ['.', '!', '?', ':', '。'];
/// A copied word this short is taken for a unit where it follows a number.
const MAX_UNIT_CHARACTERS: usize = 3;

/// Source tokens that must come out as one of some sequences of tokens.
struct Requirement<'a> {
    span: Range<usize>,
    /// The first is used if the translation has none of them.
    alternatives: Vec<Vec<&'a str>>,
    origin: Origin,
}

/// The words of one sentence, while they are matched with its requirements.
struct Sentence<'a> {
    words: &'a mut Vec<Word>,
    /// The position of the stop that ends the source, if one does.
    source_stop: Option<usize>,
    /// Whether the words had to be changed.
    is_changed: bool,
}

/// What a number may become besides itself.
pub trait NumberConversions {
    /// The number at `position` of the source, written for the target language.
    fn written(&self, position: usize) -> String;

    /// Whether the training text regularly translates the token at `position` by `word`, as `2` by
    /// `two`. One of the two has a digit.
    fn is_regular(&self, position: usize, word: &str) -> bool;
}

impl Draft {
    /// Makes each protected span and forced translation of `line` come out once. Returns whether
    /// that changed a word.
    pub fn satisfy(&mut self, line: &Line) -> bool {
        let mut is_changed = false;
        for (span, words) in line.sentences.iter().zip(&mut self.sentences) {
            let forced = line.constraints.forced_in(span).iter().map(|forced| Requirement {
                span: forced.span.clone(),
                alternatives: forced
                    .translations
                    .iter()
                    .map(|it| hiero_io::words(&it.tokens).collect())
                    .collect(),
                origin: Origin::Forced(forced.kind),
            });
            let protected = line.protected.range(span.clone()).map(|(&position, _)| position);
            let protected =
                protected.filter(|&position| line.constraints.forced_at(position).is_none());
            let protected = protected.map(|position| Requirement {
                span: position..position + 1,
                alternatives: vec![vec![&line.tokens[position].text]],
                origin: Origin::Protected(position),
            });
            let mut sentence = Sentence::new(words, line, span);
            sentence.satisfy(forced.chain(protected).collect());
            if line.layout.is_some() || !line.protected.is_empty() {
                sentence.remove(|word| is_class_token(word.text()));
            }
            is_changed |= sentence.is_changed;
        }
        self.restore_order(line) | is_changed
    }

    /// Makes each number of `line` come out once, and removes the numbers and identifiers that
    /// nothing in it calls for. Returns whether that changed a word. It must follow
    /// [`Self::satisfy`].
    pub fn keep_numbers(&mut self, line: &Line, conversions: &impl NumberConversions) -> bool {
        let mut is_changed = false;
        for (span, words) in line.sentences.iter().zip(&mut self.sentences) {
            let source = |position: usize| unmarked(&line.tokens[position].text);
            let mut sentence = Sentence::new(words, line, span);
            let is_free = |&position: &usize| {
                line.constraints.forced_at(position).is_none()
                    && !line.protected.contains_key(&position)
            };
            let mut missing = Vec::new();
            for position in
                span.clone().filter(is_free).filter(|&position| has_digit(source(position)))
            {
                let (written, wanted) = (conversions.written(position), values(source(position)));
                let free = || {
                    sentence
                        .words
                        .iter()
                        .enumerate()
                        .filter(|(_, word)| word.origin == Origin::Model)
                };
                let is_same = |word: &Word| {
                    // A suffix that the model adds, as in `100m`, would change the value.
                    let has_suffix = |text: &str| text.ends_with(char::is_alphabetic);
                    values(word.text()) == wanted
                        && (has_suffix(&written) || !has_suffix(word.text()))
                };
                let same = free().find(|(_, word)| is_same(word));
                let Some((index, _)) = same.or_else(|| {
                    free().find(|(_, word)| conversions.is_regular(position, word.text()))
                }) else {
                    missing.push((position, with_text(&line.tokens[position].text, &written)));
                    continue;
                };
                let has_separators = same.is_some() && !written.chars().all(char::is_alphanumeric);
                let word = &mut sentence.words[index];
                if has_separators {
                    word.token = with_text(&word.token, &written);
                }
                (word.origin, word.sources) = (Origin::Forced(ForcedKind::Term), vec![position]);
            }
            let source_words: FxHashSet<_> = span.clone().map(source).collect();
            let is_invented = |word: &Word| {
                (has_digit(word.text()) || word.text().contains(['_', '`', '*', '⟪', '⟫']))
                    && (has_digit(word.text()) || !source_words.contains(word.text()))
                    && !span.clone().any(|position| {
                        !has_digit(source(position))
                            && conversions.is_regular(position, word.text())
                    })
            };
            for (position, token) in &missing {
                let (span, origin) =
                    (*position..position + 1, Origin::Forced(ForcedKind::Verbatim));
                let requirement = Requirement { span, alternatives: vec![vec![token]], origin };
                // A wrong number most likely stands where the right one should.
                match sentence.words.iter().position(|word| {
                    word.origin == Origin::Model && has_digit(word.text()) && is_invented(word)
                }) {
                    Some(index) => sentence.replace(index..index + 1, &requirement),
                    None => sentence.supply(&requirement),
                }
            }
            // An invented number that is all that a source word became gives way to that word.
            for index in 0..sentence.words.len() {
                let word = &sentence.words[index];
                if let (Origin::Model, &[position]) = (word.origin, &word.sources[..])
                    && has_digit(word.text())
                    && is_invented(word)
                    && is_free(&position)
                    && source(position).chars().all(char::is_alphabetic)
                    && sentence
                        .words
                        .iter()
                        .filter(|other| other.sources.contains(&position))
                        .count()
                        == 1
                {
                    (sentence.words[index].token, sentence.is_changed) =
                        (source(position).to_owned(), true);
                }
            }
            sentence.remove(is_invented);
            sentence.keep_units(line, span);
            is_changed |= sentence.is_changed;
        }
        is_changed
    }

    /// Gives the places of the positional placeholders to them in their source order. Returns
    /// whether they were out of order.
    fn restore_order(&mut self, line: &Line) -> bool {
        let positional = |word: &&mut Word| match word.origin {
            Origin::Protected(position) => {
                line.constraints.positional.binary_search(&position).is_ok()
            }
            _ => false,
        };
        let words = self.sentences.iter_mut().flatten().filter(positional).collect_vec();
        let (positions, mut is_changed) =
            (words.iter().map(|word| word.sources[0]).sorted().collect_vec(), false);
        for (word, position) in words.into_iter().zip(positions) {
            is_changed |= word.sources[0] != position;
            (word.origin, word.sources) = (Origin::Protected(position), vec![position]);
        }
        is_changed
    }
}

impl<'a> Sentence<'a> {
    /// `words` translate the sentence at `span` of `line`.
    fn new(words: &'a mut Vec<Word>, line: &Line, span: &Range<usize>) -> Self {
        let is_stop = |position: &usize| unmarked(&line.tokens[*position].text).starts_with(STOPS);
        Self { words, source_stop: span.clone().next_back().filter(is_stop), is_changed: false }
    }

    /// Moves each copied unit that follows a number in the source to just after that number.
    fn keep_units(&mut self, line: &Line, span: &Range<usize>) {
        for forced in line.constraints.forced_in(span) {
            let (unit, text) = (forced.span.start, |at: usize| unmarked(&line.tokens[at].text));
            let index_of = |words: &[Word], position: usize| {
                let is_its =
                    |word: &Word| word.origin != Origin::Model && word.sources == [position];
                words.iter().positions(is_its).exactly_one().ok()
            };
            if forced.kind == ForcedKind::Verbatim
                && unit > span.start
                && text(unit).chars().count() <= MAX_UNIT_CHARACTERS
                && text(unit - 1).ends_with(char::is_numeric)
                && let Some(number) = index_of(self.words, unit - 1)
                && let Some(index) = index_of(self.words, unit)
                && index != number + 1
            {
                let word = self.words.remove(index);
                self.words.insert(number + usize::from(number < index), word);
                self.is_changed = true;
            }
        }
    }

    fn satisfy(&mut self, mut requirements: Vec<Requirement>) {
        if requirements.is_empty() {
            return;
        }
        let mut linked = FxHashMap::<usize, Vec<usize>>::default();
        for (index, word) in self.words.iter().enumerate() {
            word.sources.iter().for_each(|&source| linked.entry(source).or_default().push(index));
        }
        // Occurrences that are linked to their source go first, so that equal words are not
        // confused.
        requirements.retain(|requirement| {
            let targets =
                requirement.span.clone().filter_map(|source| linked.get(&source)).flatten();
            let starts = |length: usize| {
                targets
                    .clone()
                    .flat_map(move |&target| (target + 1).saturating_sub(length)..=target)
                    .collect()
            };
            !self.claim(requirement, starts)
        });
        requirements.retain(|requirement| {
            let count = self.words.len();
            !self.claim(requirement, |_| (0..count).collect())
        });
        requirements.iter().for_each(|requirement| self.supply(requirement));
    }

    /// Marks an occurrence of one of the requirement's alternatives, the longest first, as its own.
    /// `starts` gives the places to try for an alternative of some length. Returns whether there
    /// was one.
    fn claim(&mut self, requirement: &Requirement, starts: impl Fn(usize) -> Vec<usize>) -> bool {
        let is_at = |tokens: &[&str], start: usize| {
            let is_same = |(word, token): (&Word, &&str)| {
                word.origin == Origin::Model
                    && (word.text() == unmarked(token)
                        || folded(word.text()) == folded(unmarked(token)))
            };
            self.words
                .get(start..start + tokens.len())
                .is_some_and(|words| words.iter().zip(tokens).all(is_same))
        };
        let alternatives =
            requirement.alternatives.iter().sorted_by_key(|tokens| std::cmp::Reverse(tokens.len()));
        let mut found = alternatives.filter_map(|tokens| match tokens.is_empty() {
            true => Some((0, tokens)),
            false => Some((
                starts(tokens.len()).into_iter().find(|&start| is_at(tokens, start))?,
                tokens,
            )),
        });
        let Some((start, tokens)) = found.next() else { return false };
        // Of alternatives that differ only in case, the model's choice stands.
        let words = &mut self.words[start..start + tokens.len()];
        let is_exact = |tokens: &&Vec<&str>| {
            tokens.iter().map(|token| unmarked(token)).eq(words.iter().map(Word::text))
        };
        let tokens = requirement.alternatives.iter().find(is_exact).unwrap_or(tokens);
        for (word, token) in words.iter_mut().zip(tokens) {
            // The model has spaced a single token for its context.
            word.token = if tokens.len() == 1 {
                with_text(&word.token, unmarked(token))
            } else {
                (*token).to_owned()
            };
            (word.origin, word.sources) = (requirement.origin, requirement.span.clone().collect());
        }
        true
    }

    /// Puts the requirement's first alternative in the place of the longest run of words that
    /// translate only its span, or else where it crosses the fewest links.
    fn supply(&mut self, requirement: &Requirement) {
        let translates_span = |word: &Word| {
            word.origin == Origin::Model
                && word.text().contains(char::is_alphanumeric)
                && !word.sources.is_empty()
                && word.sources.iter().all(|source| requirement.span.contains(source))
        };
        let runs = self.words.iter().enumerate().chunk_by(|(_, word)| translates_span(word));
        let runs = runs.into_iter().filter(|(is_run, _)| *is_run).filter_map(|(_, mut run)| {
            let (start, _) = run.next()?;
            Some(start..start + 1 + run.count())
        });
        let longest = runs.min_by_key(|run| std::cmp::Reverse(run.len()));
        let place = longest.unwrap_or_else(|| {
            let words = self.words.iter().collect_vec();
            // A forced translation of several words must stay in one piece.
            let is_inner = |gap: usize| {
                gap > 0
                    && words.get(gap).is_some_and(|next| {
                        next.origin != Origin::Model && next.sources == words[gap - 1].sources
                    })
            };
            // Nothing goes after the final stop.
            let ends_with_stop = self.source_stop.is_some_and(|stop| requirement.span.end <= stop)
                && words.last().is_some_and(|last| last.text().starts_with(STOPS));
            let gap = best_gap(
                &words,
                requirement.span.start,
                (0..=words.len() - usize::from(ends_with_stop)).filter(|&gap| !is_inner(gap)),
            );
            gap..gap
        });
        self.replace(place, requirement);
    }

    fn replace(&mut self, place: Range<usize>, requirement: &Requirement) {
        let word = |token: &&str| Word {
            token: (*token).to_owned(),
            sources: requirement.span.clone().collect(),
            origin: requirement.origin,
        };
        self.words.splice(place, requirement.alternatives[0].iter().map(word));
        self.is_changed = true;
    }

    /// Removes those of the model's own words that `is_removed` accepts.
    fn remove(&mut self, is_removed: impl Fn(&Word) -> bool) {
        let count = self.words.len();
        self.words.retain(|word| word.origin != Origin::Model || !is_removed(word));
        self.is_changed |= self.words.len() < count;
    }
}
