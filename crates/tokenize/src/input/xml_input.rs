//! Reads Moses' XML input: `<np translation="a||b" prob="0.8||0.2">…</np>`, `<wall/>` and `<zone>`.
//! Any other tag is left to the reader.

use std::ops::Range;

use itertools::Itertools;

use crate::entities::{EntitySet, decode_entities};
use crate::input::line::{Constraints, Forced, ForcedKind, ForcedTranslation, Line, Wall};
use crate::input::reader::Reader;
use crate::offsets::Rewritten;
use crate::spans::span::TagRole;
use crate::spans::tags::ParsedTag;

/// Separates the translations of one element, and their probabilities.
const SEPARATOR: &str = "||";

/// One of Moses' elements, with the bytes from its start tag to its end tag.
struct Element {
    range: Range<usize>,
    kind: ElementKind,
}

enum ElementKind {
    Forced(Vec<ForcedTranslation>),
    Zone,
    Wall,
}

/// A start tag whose end has not come. `kind` is `None` if the tag is not Moses'.
struct OpenElement<'a> {
    name: &'a str,
    start: usize,
    kind: Option<ElementKind>,
}

impl Reader<'_> {
    /// Like [`Self::read`], and takes Moses' XML markup as constraints. The error names what is
    /// wrong with that markup.
    pub fn read_xml_input(&self, text: &str) -> Result<Line, String> {
        let (elements, tags) = self.parse_elements(text)?;
        // `<np …>Haus</np>.` has no space before its stop, but two words must stay two.
        let replacement = |range: Range<usize>| {
            let is_inner = text[range.end..].starts_with(|c: char| c.is_alphanumeric() || c == '<')
                && text[..range.start].ends_with(char::is_alphanumeric);
            (range, if self.form.pretokenized || is_inner { " " } else { "" })
        };
        let stripped = Rewritten::new(text, tags.into_iter().map(replacement));
        let mut line = self.read(&stripped.text);
        line.tokens
            .iter_mut()
            .for_each(|token| token.range = stripped.original_range(token.range.clone()));
        let position =
            |offset: usize| line.tokens.partition_point(|token| token.range.start < offset);
        // The user's walls and zones replace the reader's.
        let mut constraints = Constraints { walls: Vec::new(), ..line.constraints.clone() };
        // An element comes after those within it.
        for Element { range, kind } in elements {
            let span = position(range.start)..position(range.end);
            match kind {
                ElementKind::Wall => constraints
                    .walls
                    .push(Wall { position: span.start, scope: 0..line.tokens.len() }),
                ElementKind::Zone => {
                    let within = constraints
                        .walls
                        .iter_mut()
                        .rev()
                        .take_while(|wall| wall.position > span.start);
                    within
                        .filter(|wall| wall.scope.len() > span.len())
                        .for_each(|wall| wall.scope = span.clone());
                    constraints.zones.extend((!span.is_empty()).then_some(span));
                }
                ElementKind::Forced(_) if !(1..=Forced::MAX_TOKENS).contains(&span.len()) => {
                    let (count, limit) = (span.len(), Forced::MAX_TOKENS);
                    return Err(format!(
                        "an element with a translation has {count} words; it must have 1 to {limit}"
                    ));
                }
                ElementKind::Forced(translations) => {
                    constraints.forced.push(Forced {
                        span,
                        translations,
                        kind: ForcedKind::Verbatim,
                    });
                }
            }
        }
        line.constraints = constraints;
        line.join_sentences_within_forced_spans();
        Ok(line)
    }

    /// Moses' elements in `text`, in the order of their ends, and the bytes of all their tags.
    fn parse_elements(&self, text: &str) -> Result<(Vec<Element>, Vec<Range<usize>>), String> {
        let (mut elements, mut tags, mut open) =
            (Vec::new(), Vec::<Range<usize>>::new(), Vec::<OpenElement>::new());
        let mut is_in_forced = false;
        for (start, _) in text.match_indices('<') {
            if tags.last().is_some_and(|last| start < last.end) {
                continue;
            }
            let Some(tag) = ParsedTag::parse(&text[start..]) else {
                let inside = text[start + 1..].split(['<', '>']).next().unwrap_or_default();
                if inside.contains("translation=") {
                    return Err(format!("the tag <{} is not well formed", inside.trim_end()));
                }
                continue;
            };
            let (name, end) = (tag.name, start + tag.length);
            if tag.role == TagRole::Close {
                match open.pop_if(|element| element.name == name) {
                    Some(OpenElement { start: element_start, kind: Some(kind), .. }) => {
                        is_in_forced = false;
                        elements.push(Element { range: element_start..end, kind });
                        tags.push(start..end);
                    }
                    None if name == "zone" => return Err("</zone> closes no zone".to_owned()),
                    _ => {}
                }
                continue;
            }
            let kind = match (name, tag.attribute("translation").or(tag.attribute("english"))) {
                (_, Some(translations)) => Some(ElementKind::Forced(
                    self.translations(translations, tag.attribute("prob"))?,
                )),
                ("zone", None) => Some(ElementKind::Zone),
                ("wall", None) => Some(ElementKind::Wall),
                _ => None,
            };
            if is_in_forced && kind.is_some() {
                return Err(format!("<{name}> is within an element that has a translation"));
            }
            tags.extend(kind.is_some().then_some(start..end));
            match kind {
                Some(kind) if tag.role == TagRole::Alone || name == "wall" => {
                    elements.push(Element { range: start..end, kind });
                }
                // Another tag is followed only if its end could be taken for that of one of Moses'.
                None if tag.role == TagRole::Alone
                    || open.last().is_none_or(|last| last.name != name) => {}
                _ => {
                    is_in_forced |= matches!(kind, Some(ElementKind::Forced(_)));
                    open.push(OpenElement { name, start, kind });
                }
            }
        }
        match open.first() {
            Some(unclosed) => Err(format!("<{0}> has no </{0}>", unclosed.name)),
            None => Ok((elements, tags)),
        }
    }

    fn translations(
        &self,
        texts: &str,
        probabilities: Option<&str>,
    ) -> Result<Vec<ForcedTranslation>, String> {
        let parse = |number: &str| {
            let probability =
                number.trim().parse::<f32>().ok().filter(|it| it.is_finite() && *it > 0.0);
            probability.ok_or_else(|| format!("the probability {number:?} is no number above 0"))
        };
        let count = texts.split(SEPARATOR).count();
        let probabilities: Vec<f32> = match probabilities {
            Some(list) => list.split(SEPARATOR).map(parse).try_collect()?,
            None => vec![1.0; count],
        };
        if probabilities.len() != count {
            return Err(format!(
                "{texts:?} has {count} translations, and `prob` has {}",
                probabilities.len()
            ));
        }
        let translation = |(text, probability): (&str, f32)| {
            // A pretokenized model's own words are escaped, if the input is.
            let text = if self.form.pretokenized {
                text.into()
            } else {
                decode_entities(text, EntitySet::Xml)
            };
            ForcedTranslation {
                tokens: self.form.given_tokens(&text),
                log_probability: probability.ln(),
            }
        };
        Ok(texts.split(SEPARATOR).zip(probabilities).map(translation).collect())
    }
}
