//! Makes a sentence into subwords that the network can cope with.
//!
//! A network garbles what is unlike its training text, and may then garble the rest of the
//! sentence. So a word in capitals is given in its usual case, and whatever must be copied is given
//! as a *stand-in*. Its own text takes the stand-in's place in the translation.

use std::cmp::Reverse;
use std::ops::Range;

use hiero_corpus::segments;
use hiero_tokenize::casing::{is_all_capitals, is_camel_case, is_in_capitals};
use hiero_tokenize::numbers::has_digit;
use hiero_tokenize::{
    CaseLexicon, Forced, Line, PLACEHOLDER, Token, apostrophe_spellings, is_class_token, unmarked,
    with_text,
};
use itertools::Itertools;

use crate::text::direction::Direction;
use crate::vocabulary::{SubwordId, Vocabulary};

/// A word of more subwords than this is copied.
const MAX_WORD_SUBWORDS: usize = 30;
/// A number of more characters and subwords than these is given as [`NUMBER_STAND_IN`].
const MAX_NUMBER_CHARACTERS: usize = 4;
const MAX_NUMBER_SUBWORDS: usize = 2;
const NUMBER_STAND_IN: &str = "20";
/// These signs are copied, unless the training text has them often enough to show their
/// translation.
const UNITS: [char; 7] = ['$', '€', '£', '¥', '%', '°', '§'];
/// So are these, after a number.
const UNIT_SYMBOLS: [&str; 22] = [
    "A", "cm", "dB", "g", "h", "ha", "Hz", "K", "kg", "km", "l", "m", "mg", "min", "ml", "mm",
    "ms", "nm", "s", "t", "V", "W",
];
const MIN_UNIT_FREQUENCY: u64 = 100;

/// One sentence, ready for beam search.
pub(crate) struct NeuralSource {
    /// The sentence, with a forced span for each token that must be copied.
    pub line: Line,
    /// The parts that are searched alone. There is none if nothing is to be translated.
    pub segments: Vec<Segment>,
}

pub(crate) struct Segment {
    pub subwords: Vec<SubwordId>,
    /// For each subword, the positions of the tokens that it is from.
    pub origins: Vec<Range<usize>>,
    /// The words that are neither forced nor copied.
    pub free_words: Vec<String>,
}

/// The subwords that are given for the tokens at `span`.
struct Piece {
    span: Range<usize>,
    subwords: Vec<SubwordId>,
}

impl NeuralSource {
    /// `line` is one sentence.
    pub fn new(mut line: Line, direction: &Direction) -> Self {
        let is_raw = !direction.model.manifest.text.pretokenized;
        let (vocabulary, mut tokens) =
            (direction.vocabulary(), line.token_texts().map(str::to_owned).collect_vec());
        if is_raw {
            respell_apostrophes(&mut tokens, direction);
            recase(&mut tokens, direction);
            let names = hyphenated_names(&line, direction);
            line.constraints.add_forced(names);
            let is_free = |&position: &usize| line.constraints.forced_at(position).is_none();
            let copied = (0..tokens.len()).filter(is_free).filter(|&position| {
                let follows_number = position > 0 && has_digit(&tokens[position - 1]);
                is_copied(unmarked(&tokens[position]), follows_number, direction)
            });
            let copied = copied.map(|position| {
                Forced::verbatim(position..position + 1, line.tokens[position].text.clone())
            });
            line.constraints.add_forced(copied.collect_vec());
        }
        let is_known = |ids: &[SubwordId]| !ids.contains(&vocabulary.unknown());
        let stand_in = |token: &str| {
            Some(vocabulary.encode(&with_text(token, PLACEHOLDER))).filter(|ids| is_known(ids))
        };
        let (mut pieces, mut position, mut has_text) = (Vec::new(), 0, !is_raw);
        while let Some(token) = tokens.get(position) {
            let (word, forced) = (unmarked(token), line.constraints.forced_at(position));
            let span = forced.map_or(position..position + 1, |forced| forced.span.clone());
            let own = vocabulary.encode(&tokens[span.clone()].join(" "));
            let is_symbol =
                !tokens[span.clone()].iter().any(|token| token.contains(char::is_alphanumeric));
            let is_deleted =
                forced.is_some_and(|it| it.translations.iter().all(|it| it.tokens.is_empty()));
            let subwords = if is_deleted || (forced.is_some() && is_symbol) {
                Vec::new()
            } else if forced.is_some() && is_known(&own) && own.len() == span.len() {
                // A term's frequent words tell the network more than a stand-in would.
                own
            } else if forced.is_some() {
                stand_in(token)
                    .or(Some(own).filter(|own| is_known(own) && own.len() <= MAX_WORD_SUBWORDS))
                    .unwrap_or_default()
            } else if is_class_token(word) {
                Some(own)
                    .filter(|own| own.len() <= 2 && is_known(own))
                    .or_else(|| stand_in(token))
                    .unwrap_or_default()
            } else if is_raw
                && word.starts_with(char::is_numeric)
                && (!is_known(&own)
                    || word.len() > MAX_NUMBER_CHARACTERS && own.len() > MAX_NUMBER_SUBWORDS)
            {
                vocabulary.encode(NUMBER_STAND_IN)
            } else {
                has_text |= word.starts_with(char::is_alphabetic);
                own
            };
            position = span.end;
            pieces.push(Piece { span, subwords });
        }
        let segments = if has_text { split(&pieces, &line, direction) } else { Vec::new() };
        Self { line, segments }
    }
}

/// Orders the forms of a word, so that the one which the network knows best is the least.
fn rarity(form: &str, vocabulary: &Vocabulary) -> impl Ord + use<> {
    let ids = vocabulary.encode(form);
    let least_frequency = ids.iter().map(|&id| vocabulary.total_frequency(id)).min();
    (ids.contains(&vocabulary.unknown()), ids.len(), Reverse(least_frequency))
}

/// Gives each word the apostrophe, straight or curly, with which the vocabulary knows it best.
fn respell_apostrophes(tokens: &mut [String], direction: &Direction) {
    for token in tokens {
        let spellings = apostrophe_spellings(token).into_iter().flatten();
        if let Some(best) = spellings.min_by_key(|form| rarity(form, direction.vocabulary())) {
            *token = best;
        }
    }
}

/// Gives each word that is written in capitals for emphasis the case in which the vocabulary knows
/// it best.
fn recase(tokens: &mut [String], direction: &Direction) {
    let is_shouted = is_in_capitals(&tokens.iter().map(String::as_str).collect_vec());
    let vocabulary = direction.vocabulary();
    for (position, token) in tokens.iter_mut().enumerate() {
        let word = unmarked(token);
        if word.starts_with(char::is_uppercase)
            && !has_digit(word)
            && (is_shouted || (is_all_capitals(word) && direction.is_emphasis(word)))
        {
            let [lower, capitalized] = direction.recased(word);
            let forms = if position == 0 {
                vec![capitalized, word.to_owned()]
            } else {
                vec![lower, capitalized, word.to_owned()]
            };
            *token = with_text(
                token,
                &forms.into_iter().min_by_key(|form| rarity(form, vocabulary)).unwrap_or_default(),
            );
        }
    }
}

/// Whether `word` must be copied: it has a character that the network has never seen, or is a rare
/// unit, or an acronym or an identifier that it does not know.
fn is_copied(word: &str, follows_number: bool, direction: &Direction) -> bool {
    if is_class_token(word) || word.starts_with(char::is_numeric) && has_digit(word) {
        return false;
    }
    let ids = direction.vocabulary().encode(word);
    let is_name = is_camel_case(word) || is_all_capitals(word) || has_digit(word);
    let is_unit = word.starts_with(UNITS) || (follows_number && UNIT_SYMBOLS.contains(&word));
    let is_rare = |id| direction.vocabulary().total_frequency(id) < MIN_UNIT_FREQUENCY;
    ids.contains(&direction.vocabulary().unknown())
        || ids.len() > MAX_WORD_SUBWORDS
        || (is_name && ids.len() > 1)
        || (is_unit
            && (ids.iter().copied().any(is_rare) || (ids.len() > 1 && !word.starts_with(UNITS))))
}

/// The words with a hyphen, such as `scikit-learn`, whose first part is in lower case and is so
/// foreign that it falls into subwords of about two letters.
fn hyphenated_names(line: &Line, direction: &Direction) -> Vec<Forced> {
    let (words, mut names) = (line.words().collect_vec(), Vec::<Forced>::new());
    for (start, word) in words.iter().enumerate() {
        let span = start..start + 3;
        if words.get(start + 1..span.end).is_some_and(|rest| rest[0] == "-")
            && (start + 1..span.end).all(|position| line.is_attached(position))
            && word.starts_with(char::is_lowercase)
            && direction.vocabulary().encode(word).len() >= (word.chars().count() / 2).max(3)
            && line.constraints.forced_in(&span).is_empty()
            && names.last().is_none_or(|last| last.span.end <= start)
            && !is_class_token(words[start + 2])
        {
            names.push(Forced::verbatim(span.clone(), line.joined_at(span)));
        }
    }
    names
}

/// Cuts a sentence at its walls and zones, which a network can obey in no other way, and wherever
/// it is too long.
fn split(pieces: &[Piece], line: &Line, direction: &Direction) -> Vec<Segment> {
    let borders = line.constraints.borders();
    let mut all = Vec::new();
    // A mark of punctuation alone would make the network invent a sentence.
    let is_cut_before = |next: &Piece| {
        let has_word = |token: &Token| token.text.contains(char::is_alphanumeric);
        let rest = borders.get(borders.partition_point(|&border| border <= next.span.start));
        borders.binary_search(&next.span.start).is_ok()
            && line.tokens[next.span.start..rest.map_or(line.tokens.len(), |&end| end)]
                .iter()
                .any(has_word)
    };
    for part in pieces.chunk_by(|_, next| !is_cut_before(next)) {
        let subwords = part.iter().flat_map(|piece| piece.subwords.iter().copied()).collect_vec();
        let origins = part
            .iter()
            .flat_map(|piece| vec![piece.span.clone(); piece.subwords.len()])
            .collect_vec();
        let texts =
            subwords.iter().map(|&id| direction.vocabulary().subword_text(id)).collect_vec();
        let ranges = segments(&texts.iter().map(|text| text.trim_start()).collect_vec(), |index| {
            origins[index] != origins[index - 1]
        });
        let free_words = |origins: &[Range<usize>]| {
            let positions = origins.iter().map(|span| span.start).dedup();
            positions
                .filter(|&position| line.constraints.forced_at(position).is_none())
                .map(|position| unmarked(&line.tokens[position].text).to_owned())
                .collect()
        };
        all.extend(ranges.into_iter().map(|range| Segment {
            free_words: free_words(&origins[range.clone()]),
            subwords: subwords[range.clone()].to_vec(),
            origins: origins[range].to_vec(),
        }));
    }
    all
}
