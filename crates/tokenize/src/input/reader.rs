//! Reads a user's text as a [`Line`].
//!
//! The text is rewritten in steps, each of which can map offsets back: it is normalized, its
//! invisible characters are removed, and then its tags are lifted out and its protected spans
//! masked. What is left is tokenized, and split into sentences.

use std::ops::Range;

use itertools::Itertools;

use crate::casing::is_all_capitals;
use crate::conventions::Conventions;
use crate::entities::{EntitySet, decode_entities_with_offsets};
use crate::input::layout::{Layout, LiftedTag, SentenceGap};
use crate::input::line::{Line, Protected, Wall};
use crate::input::sentences::sentence_starts;
use crate::invisible::without_invisible;
use crate::numbers::{GROUP_SPACE, GROUP_SPACES};
use crate::offsets::{Rewritten, Token, range_in};
use crate::plain::marks::{Mark, MarkedToken};
use crate::plain::spacing::SpacingClass;
use crate::plain::split::is_word_character;
use crate::plain::tokenizer::{Atom, for_each_token};
use crate::quotes::Family;
use crate::spans::class::Class;
use crate::spans::scan::{Patterns, scan};
use crate::spans::span::{Span, SpanKind, Tag, TagRole};
use crate::text_form::{TextForm, TokenizerVersion};

/// What stands for a protected span while the text is tokenized. It is read as an ordinary word.
const MASK: &str = "Xx";
/// The same for a number with spaces in it.
const NUMBER_MASK: &str = "00";

/// Reads the text of one language for one model.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    /// Whether the model takes raw text, and lowercases it.
    pub form: TextForm,
    /// How the language is written.
    pub conventions: &'a Conventions,
    /// The user's own patterns to protect.
    pub patterns: &'a Patterns,
    /// Whether Moses' entities are decoded first, as they are in a corpus that is escaped
    /// throughout.
    pub unescapes: bool,
    /// Whether a stop ends a sentence. It does not where punctuation is ignored.
    pub splits_sentences: bool,
    /// Whether the white space at the ends of the line and between its sentences is kept as it is.
    pub keeps_space: bool,
}

impl<'a> Reader<'a> {
    /// A reader with no patterns, which splits sentences and normalizes white space.
    pub fn new(form: TextForm, conventions: &'a Conventions) -> Self {
        let patterns = const { &Patterns::NONE };
        Self {
            form,
            conventions,
            patterns,
            unescapes: false,
            splits_sentences: true,
            keeps_space: false,
        }
    }

    /// Reads `text`, which may have a line end or decomposed accents. The ranges of the tokens are
    /// in `text` as it is given.
    pub fn read(&self, text: &str) -> Line {
        if self.form.pretokenized {
            return Line::of_one_sentence(self.form.tokens_with_offsets(text));
        }
        let normalized = Rewritten::normalized(text);
        let visible = without_invisible(&normalized.text);
        let unescaped =
            self.unescapes.then(|| decode_entities_with_offsets(&visible.text, EntitySet::Moses));
        let mut line = self.read_clean(&unescaped.as_ref().unwrap_or(&visible).text);
        for Token { range, .. } in &mut line.tokens {
            for step in unescaped.iter().chain([&visible, &normalized]) {
                *range = step.original_range(range.clone());
            }
        }
        line
    }

    /// Reads `text` as the model's training text was read.
    pub fn read_for_training(&self, text: &str) -> Line {
        match self.form.tokenizer {
            TokenizerVersion::Plain => Line::of_one_sentence(self.form.tokens_with_offsets(text)),
            TokenizerVersion::Protecting => self.read(text),
        }
    }

    /// The tokens of [`Self::read_for_training`], joined by single spaces. `text` must be
    /// normalized already, as lines from files are.
    pub fn tokens(&self, text: &str) -> String {
        if self.form.pretokenized {
            self.form.tokens(text)
        } else {
            self.read_for_training(text).joined()
        }
    }

    fn read_clean(&self, untrimmed: &str) -> Line {
        let text = untrimmed.trim();
        let spans = scan(text, self.patterns, self.conventions.emphasis_is_name);
        let changes = spans
            .iter()
            .enumerate()
            .map(|(index, span)| (span.range.clone(), replacement(text, &spans, index)));
        let masked = Rewritten::new(text, changes);
        let spans = spans.iter().zip(masked.replaced_ranges()).collect_vec();
        let mut line = self.tokenize(text, &masked.text, &spans);

        let (mut tags, mut tag_starts, mut breaks) = (Vec::new(), Vec::new(), Vec::new());
        for (span, place) in &spans {
            let SpanKind::Tag(Tag { role, is_block }) = span.kind else { continue };
            let position = line.tokens.partition_point(|token| match role {
                TagRole::Close => token.range.start < place.start,
                _ => token.range.end <= place.start,
            });
            breaks.extend(is_block.then_some(position));
            tag_starts.push(span.range.start);
            tags.push(LiftedTag {
                text: text[span.range.clone()].to_owned(),
                role,
                position,
                is_spaced_before: text[..span.range.start].ends_with(char::is_whitespace),
                is_spaced_after: text[span.range.end..].starts_with(char::is_whitespace),
                is_separator: !place.is_empty(),
            });
        }
        if self.splits_sentences {
            breaks.extend(sentence_starts(&line, self.conventions));
        }
        let ends = breaks.into_iter().chain([0, line.tokens.len()]).sorted_unstable().dedup();
        line.sentences = ends.tuple_windows().map(|(start, end)| start..end).collect();
        line.constraints.walls = walls_among_signs(&line);

        for token in &mut line.tokens {
            token.range = masked.original_range(token.range.clone());
        }
        let gaps = self.gaps(&line, untrimmed, &tag_starts);
        let follows_links =
            |word: &str| is_all_capitals(word) || Family::ALL.iter().any(|family| family.has(word));
        let needs_links = !tags.is_empty() || line.words().any(follows_links);
        line.layout =
            Some(Layout { tags, gaps, escapes: escapes(text, &spans, &line), needs_links });
        let indent = range_in(untrimmed, text).start;
        for token in &mut line.tokens {
            token.range = token.range.start + indent..token.range.end + indent;
            if self.form.lowercase {
                token.text = self.conventions.case_mapping.lower(&token.text);
            }
        }
        line
    }

    /// The tokens of `masked`, with their ranges in it. Each of the `spans` of `text` comes with
    /// its place in `masked`.
    fn tokenize(&self, text: &str, masked: &str, spans: &[(&Span, Range<usize>)]) -> Line {
        let atom = |(span, place): &(&Span, Range<usize>)| match span.kind {
            SpanKind::Protected(_) => {
                Some(Atom { range: place.clone(), class: SpacingClass::Symbol })
            }
            SpanKind::SpacedNumber => {
                Some(Atom { range: place.clone(), class: SpacingClass::Number })
            }
            _ => None,
        };
        let atoms = spans.iter().filter_map(atom).collect_vec();
        let mut masks = spans.iter().filter(|span| atom(span).is_some()).peekable();
        let mut line = Line::default();
        for_each_token(masked, &atoms, |token| {
            let (range, position) = (range_in(masked, token.text), line.tokens.len());
            let unmasked = masks.next_if(|(_, place)| *place == range).map(|(span, _)| {
                let original = &text[span.range.clone()];
                let SpanKind::Protected(class) = &span.kind else {
                    return original.replace(GROUP_SPACES, GROUP_SPACE.encode_utf8(&mut [0; 4]));
                };
                let is_literal = matches!(class, Class::Literal | Class::Entity);
                line.protected
                    .insert(position, Protected { text: original.to_owned(), is_literal });
                line.constraints
                    .positional
                    .extend((*class == Class::Positional).then_some(position));
                class.token()
            });
            // A negation must be a word of its own, or rules would lose it and add it with the
            // verb.
            if token.text.eq_ignore_ascii_case("cannot")
                && self.form.tokenizer != TokenizerVersion::Plain
            {
                let (can, not) = token.text.split_at("can".len());
                let halves = [
                    MarkedToken { text: can, after: None, ..token },
                    MarkedToken { text: not, before: Some(Mark::Joiner), ..token },
                ];
                let half = |half: MarkedToken| Token {
                    text: half.to_token(),
                    range: range_in(masked, half.text),
                };
                return line.tokens.extend(halves.map(half));
            }
            let text =
                MarkedToken { text: unmasked.as_deref().unwrap_or(token.text), ..token }.to_token();
            line.tokens.push(Token { text, range });
        });
        line
    }

    /// What is around the sentences of `line`. The ranges of its tokens and `tag_starts` are in
    /// `untrimmed` less its indentation.
    fn gaps(&self, line: &Line, untrimmed: &str, tag_starts: &[usize]) -> Vec<SentenceGap> {
        let text = untrimmed.trim();
        let inner = range_in(untrimmed, text);
        let outer = if self.keeps_space {
            [&untrimmed[..inner.start], &untrimmed[inner.end..]]
        } else {
            [""; 2]
        };
        let starts = line.sentences.iter().map(|sentence| line.tokens[sentence.end - 1].range.end);
        let ends = line.sentences.iter().map(|sentence| line.tokens[sentence.start].range.start);
        let gap = |(index, (start, end)): (usize, (usize, usize))| {
            let (is_first, is_last) = (index == 0, index == line.sentences.len());
            let [before, after] =
                [if is_first { outer[0] } else { "" }, if is_last { outer[1] } else { "" }];
            let between = &text[start..end.max(start)];
            let tags = [start, end.max(start)]
                .map(|offset| tag_starts.partition_point(|&tag| tag < offset));
            let is_kept = self.keeps_space && between.len() > 1 && between.trim().is_empty();
            let space = match is_first || is_last {
                true => Some([before, after].concat()),
                false => is_kept.then(|| between.to_owned()),
            };
            SentenceGap { text: [before, between, after].concat(), tags: tags[0]..tags[1], space }
        };
        [0].into_iter().chain(starts).zip(ends.chain([text.len()])).enumerate().map(gap).collect()
    }
}

/// A wall between any two tokens of a sentence that has no word, such as `{a}: {b}` or a row of
/// emoji. No model has a reason to reorder them.
fn walls_among_signs(line: &Line) -> Vec<Wall> {
    let is_word = |position: usize| {
        line.tokens[position].text.contains(char::is_alphabetic)
            && !line.protected.contains_key(&position)
    };
    let wordless = line.sentences.iter().filter(|&span| !span.clone().any(is_word));
    let walls = |scope: &Range<usize>| {
        let scope = scope.clone();
        scope.clone().skip(1).map(move |position| Wall { position, scope: scope.clone() })
    };
    wordless.flat_map(walls).collect()
}

/// What the tokenizer is given in place of the span at `index`.
fn replacement(text: &str, spans: &[Span], index: usize) -> String {
    let Span { range, kind } = &spans[index];
    let Tag { role, is_block } = match kind {
        SpanKind::Protected(_) => return MASK.to_owned(),
        SpanKind::SpacedNumber => return NUMBER_MASK.to_owned(),
        SpanKind::Character(character) => return character.to_string(),
        SpanKind::Tag(tag) => *tag,
    };
    // Of several tags in a row, the last decides for all whether they part two words.
    let is_tag = |span: &Span| matches!(span.kind, SpanKind::Tag(_));
    if spans.get(index + 1).is_some_and(|next| is_tag(next) && next.range.start == range.end) {
        return if is_block { " " } else { "" }.to_owned();
    }
    let earlier = spans[..=index].windows(2).rev();
    let row = earlier
        .take_while(|pair| is_tag(&pair[0]) && pair[0].range.end == pair[1].range.start)
        .count();
    let (before, after) = (&text[..spans[index - row].range.start], &text[range.end..]);
    let would_join = before.ends_with(|c: char| is_word_character(c) || ".,;:!?)".contains(c))
        && after.starts_with(is_word_character);
    // A pair may begin or end within a word, as in `<b>H</b>ello`.
    let is_between_words = role == TagRole::Alone
        || spans[index - row].kind != *kind
        || (!before.ends_with(char::is_uppercase) && after.starts_with(char::is_uppercase));
    if is_block || (would_join && is_between_words) { " " } else { "" }.to_owned()
}

/// The characters that `text` writes as entities. In markup, `&`, `<` and `>` are among them unless
/// the text has them bare.
fn escapes(text: &str, spans: &[(&Span, Range<usize>)], line: &Line) -> Vec<(char, String)> {
    let written = |span: &Span| &text[span.range.clone()];
    let entities = spans.iter().filter_map(|(span, _)| match span.kind {
        SpanKind::Character(character) => Some((character, written(span).to_owned())),
        _ => None,
    });
    let is_markup =
        spans.iter().any(|(span, _)| written(span).starts_with(['<', '&']) && span.range.len() > 1);
    let reserved = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")].into_iter().filter(|_| is_markup);
    let reserved =
        reserved.filter(|&(character, _)| !line.words().any(|word| word.contains(character)));
    entities
        .chain(reserved.map(|(character, entity)| (character, entity.to_owned())))
        .unique_by(|it| it.0)
        .collect()
}
