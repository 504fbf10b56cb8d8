//! What the decoder is given for a line.
//!
//! Its words are *keys*: the forms under which the grammar knows the tokens, such as a word in its
//! usual case. The decoder's positions count keys, which differ from tokens:
//! `[das, Arbeitsplatzangebot]` may give the keys `[das, Arbeitsplatz, Angebot]`, and the three
//! tokens of an unknown `scikit-learn` give one.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use hiero_decoder::{Input, SourceWord};
use hiero_grammar::AdaptedGrammar;
use hiero_nbest::DerivationStep;
use hiero_tokenize::casing::{capitals_are_evidence, is_camel_case};
use hiero_tokenize::numbers::{has_digit, is_label};
use hiero_tokenize::{
    Constraints, Forced, Line, apostrophe_spellings, is_class_token, unmarked, with_text,
};
use itertools::Itertools;

use crate::text::names::Names;
use crate::text::processing::TextProcessing;
use crate::text::unknown_words::{in_known_case, known_forms};

struct Key<'a> {
    form: String,
    /// What is written if it is copied.
    surface: Cow<'a, str>,
    is_literal: bool,
    /// The positions of the tokens that it is from.
    tokens: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Translating,
    Learning,
}

/// The decoder's input for a line.
pub struct Keys<'a> {
    keys: Vec<Key<'a>>,
    /// The positions in these count keys.
    sentences: Vec<Range<usize>>,
    constraints: Constraints,
}

impl<'a> Keys<'a> {
    /// The keys of `line` in `grammar`. A token gives one, several if it is a compound that is
    /// split, or none if it is punctuation and the model is for speech.
    pub fn new(line: &'a Line, text: &TextProcessing, grammar: &AdaptedGrammar) -> Self {
        Self::with_purpose(line, text, grammar, Purpose::Translating)
    }

    /// The keys under which `line` is to be learned. A token gives at most one, since an unknown
    /// word is about to become known.
    pub(crate) fn for_learning(
        line: &'a Line,
        text: &TextProcessing,
        grammar: &AdaptedGrammar,
    ) -> Self {
        let text = TextProcessing { split_unknown: false, ..text.clone() };
        Self::with_purpose(line, &text, grammar, Purpose::Learning)
    }

    fn with_purpose(
        line: &'a Line,
        text: &TextProcessing,
        grammar: &AdaptedGrammar,
        purpose: Purpose,
    ) -> Self {
        let (mut keys, mut constraints) = (Vec::new(), line.constraints.clone());
        for sentence in line.sentences.iter().cloned() {
            if text.pretokenized {
                keys.extend(
                    sentence.flat_map(|position| opaque_keys(line, position, text, grammar)),
                );
            } else {
                constraints
                    .add_forced(add_raw_keys(&mut keys, line, sentence, text, grammar, purpose));
            }
        }
        let position = |token: usize| keys.partition_point(|key| key.tokens.start < token);
        let in_keys = |span: Range<usize>| position(span.start)..position(span.end);
        let sentences = line.sentences.iter().cloned().map(in_keys).collect();
        Self { constraints: constraints.converted(in_keys), sentences, keys }
    }

    /// Each key with its token, which the decoder copies if it cannot translate the key.
    pub fn words(&self) -> Vec<SourceWord<'_>> {
        self.keys
            .iter()
            .map(|key| SourceWord {
                key: &key.form,
                surface: &key.surface,
                is_literal: key.is_literal,
            })
            .collect()
    }

    /// The decoder's input, given [`Self::words`].
    pub(crate) fn input<'k>(&'k self, words: &'k [SourceWord<'k>]) -> Input<'k> {
        Input {
            words,
            sentences: &self.sentences,
            constraints: Some(&self.constraints),
            given: &[],
        }
    }

    /// The forms under which the grammar knows the words.
    pub fn forms(&self) -> Vec<&str> {
        self.keys.iter().map(|key| key.form.as_str()).collect()
    }

    /// The positions of the keys that the tokens at `span` have given.
    pub(crate) fn of_tokens(&self, span: Range<usize>) -> Range<usize> {
        let position = |token: usize| self.keys.partition_point(|key| key.tokens.start < token);
        position(span.start)..position(span.end)
    }

    /// The positions of the tokens that gave the key at `position`.
    pub(crate) fn tokens(&self, position: usize) -> Range<usize> {
        self.keys[position].tokens.clone()
    }

    /// The positions of all the tokens that give one key together with the token at `position`.
    pub(crate) fn word_around(&self, position: usize) -> Range<usize> {
        let key = self.keys.get(self.keys.partition_point(|key| key.tokens.end <= position));
        key.map_or(position..position + 1, |key| key.tokens.clone())
    }

    /// Turns the source positions in `derivation`, which count keys, into positions of tokens.
    pub(crate) fn to_token_positions(&self, derivation: &mut [Arc<DerivationStep>]) {
        if self
            .keys
            .iter()
            .enumerate()
            .all(|(position, key)| key.tokens == (position..position + 1))
        {
            return;
        }
        let convert = |span: &mut Range<usize>| {
            *span = self.tokens(span.start).start..self.tokens(span.end - 1).end
        };
        for step in derivation.iter_mut().map(Arc::make_mut) {
            step.children.iter_mut().chain([&mut step.span]).for_each(convert);
            step.unknown_word = step.unknown_word.map(|position| self.tokens(position).start);
            let links = step.links.iter();
            let links = links.flat_map(|&(source, target)| {
                self.tokens(source).map(move |token| (token, target))
            });
            step.links = links.collect();
        }
    }
}

/// The keys of a token of pretokenized text.
fn opaque_keys<'a>(
    line: &'a Line,
    position: usize,
    text: &TextProcessing,
    grammar: &AdaptedGrammar,
) -> impl Iterator<Item = Key<'a>> + use<'a> {
    let token = line.tokens[position].text.as_str();
    let splits = text.split_unknown && line.constraints.forced_at(position).is_none();
    let forms = text.key(token).map(|key| known_forms(grammar, key, splits)).unwrap_or_default();
    forms.into_iter().map(move |form| Key {
        form,
        surface: token.into(),
        is_literal: false,
        tokens: position..position + 1,
    })
}

/// Adds the keys of one `sentence` of raw text. Returns the names in it that must be copied.
fn add_raw_keys<'a>(
    keys: &mut Vec<Key<'a>>,
    line: &'a Line,
    sentence: Range<usize>,
    text: &TextProcessing,
    grammar: &AdaptedGrammar,
    purpose: Purpose,
) -> Vec<Forced> {
    let words =
        line.tokens[sentence.clone()].iter().map(|token| unmarked(&token.text)).collect_vec();
    let is_evidence = capitals_are_evidence(&words);
    let forms = |(index, &word): (usize, &&str)| {
        let Some(key) = text.key(word) else { return Vec::new() };
        // A grammar of the first tokenizer has the apostrophes of its corpus.
        let spellings = apostrophe_spellings(&key).into_iter().flatten().rev();
        let key = spellings.max_by_key(|spelling| grammar.frequency(spelling)).unwrap_or(key);
        let is_exact =
            text.is_truecased() && (is_evidence[index] || !word.contains(char::is_uppercase));
        if is_class_token(word) || (is_exact && grammar.frequency(&key).is_some()) {
            vec![key]
        } else if is_camel_case(word) && !text.spoken {
            // `OpenSuse` is neither `opensuse` nor a compound.
            vec![key]
        } else if let Some((usual, _)) =
            text.is_truecased().then(|| in_known_case(grammar, &key)).flatten()
        {
            vec![usual]
        } else {
            known_forms(
                grammar,
                key,
                text.split_unknown && line.constraints.forced_at(sentence.start + index).is_none(),
            )
        }
    };
    let mut forms = words.iter().enumerate().map(forms).collect_vec();
    let names = Names {
        line,
        start: sentence.start,
        words: &words,
        is_evidence: &is_evidence,
        text,
        grammar,
    };
    let finds_names = !text.spoken && purpose == Purpose::Translating;
    let (copied, wholes) = if finds_names { names.find(&mut forms) } else { Default::default() };

    let (mut wholes, mut end) = (wholes.into_iter().peekable(), 0);
    for (index, forms) in forms.into_iter().enumerate() {
        let (position, word) = (sentence.start + index, words[index]);
        if let Some(whole) = wholes.next_if(|whole| whole.start == index) {
            let (form, tokens) = (words[whole.clone()].concat(), position..position + whole.len());
            keys.push(Key { surface: form.clone().into(), form, is_literal: false, tokens });
            end = whole.end;
        } else if index >= end {
            let token = line.tokens[position].text.as_str();
            let converted = text
                .source
                .numbers
                .convert(word, text.target.numbers)
                .filter(|_| !is_label(&words, index));
            let surface =
                converted.map_or(Cow::from(token), |number| with_text(token, &number).into());
            let is_literal = is_class_token(word) || has_digit(word);
            keys.extend(forms.into_iter().map(|form| Key {
                form,
                surface: surface.clone(),
                is_literal,
                tokens: position..position + 1,
            }));
        }
    }
    copied
}
