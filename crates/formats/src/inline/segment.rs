//! A segment as the engine gets it, and the restoring of its codes in the translation.
//!
//! Whatever the translation is, each code is restored exactly once, and the pairs are nested. So a
//! document that was well formed stays so.

use std::collections::{HashMap, VecDeque};

use regex::Match;

use super::part::{Part, Piece, has_words};
use super::stand_ins::{Role, StandIn, Substituted, candidates, is_numbered};
use crate::wrapping::{rewrap, unwrap};

pub(crate) struct Segment {
    /// Where it begins in the document.
    pub offset: usize,
    /// What the engine gets: the text with its stand-ins, and without soft line breaks.
    pub line: String,
    /// Whether there is anything to translate. If not, it is its own translation.
    pub has_words: bool,
    /// The line with its soft breaks, if it has any.
    wrapped: Option<String>,
    stand_ins: Vec<StandIn>,
    keeps_order: bool,
}

impl Segment {
    pub fn new(offset: usize, parts: Vec<Part>) -> Self {
        let (has_words, substituted) = (has_words(&parts), Substituted::new(parts, 1));
        let wrapped = substituted.line();
        let (line, Substituted { stand_ins, keeps_order, .. }) = (unwrap(&wrapped), substituted);
        let wrapped = (wrapped != line).then_some(wrapped);
        Self { offset, line, has_words, wrapped, stand_ins, keeps_order }
    }

    /// A segment without codes.
    pub fn of_text(offset: usize, text: &str) -> Self {
        Self::new(offset, vec![Part::Text(text.to_owned())])
    }

    /// The `translation` of its line, with the source's soft breaks.
    pub fn text(&self, translation: &str) -> String {
        self.wrapped.as_ref().map_or_else(|| translation.to_owned(), |it| rewrap(it, translation))
    }

    /// The `translation` of its line, with the codes in place of their stand-ins.
    pub fn restore(&self, translation: &str) -> Vec<Piece> {
        let translation = self.text(translation);
        // The indices of the codes that each stand-in has.
        let mut codes = HashMap::<_, VecDeque<_>>::new();
        for (index, stand_in) in self.stand_ins.iter().enumerate() {
            codes.entry(stand_in.text.as_str()).or_default().push_back(index);
        }
        // A remembered translation may have a stand-in that this segment lacks.
        let is_stray =
            |found: &str| is_numbered(found) && (!codes.is_empty() || !self.line.contains(found));
        let (mut texts, mut places, mut start) = (vec![String::new()], Vec::new(), 0);
        for found in candidates().find_iter(&translation) {
            let is_own = codes.contains_key(found.as_str());
            if is_own || is_stray(found.as_str()) {
                texts[places.len()].push_str(&translation[start..found.start()]);
                start = found.end();
            }
            if is_own {
                places.push(found);
                texts.push(String::new());
            }
        }
        texts[places.len()].push_str(&translation[start..]);

        let count = self.stand_ins.len();
        if places.len() != count {
            // The codes that began the source begin the translation, and the others end it.
            let mut rest = self.line.as_str();
            let begins =
                |it: &&StandIn| rest.strip_prefix(&it.text).map(|after| rest = after).is_some();
            let leading = self.stand_ins.iter().take_while(begins).count();
            let whole = texts.concat();
            texts = vec![String::new(); count + 1];
            texts[leading] = whole;
        }
        // The source's order is always valid.
        let order = self.order(&places, codes).unwrap_or_else(|| (0..count).collect());
        let codes = order.into_iter().map(|index| self.stand_ins[index].piece.clone());
        itertools::interleave(texts.into_iter().map(|text| Piece::Text(self.unescape(text))), codes)
            .collect()
    }

    /// The index of the code for each of `places`, if they are all there and in a valid order.
    fn order(
        &self,
        places: &[Match],
        mut codes: HashMap<&str, VecDeque<usize>>,
    ) -> Option<Vec<usize>> {
        if self.keeps_order || places.len() != self.stand_ins.len() {
            return None;
        }
        let (mut order, mut awaited) = (Vec::new(), Vec::new());
        for place in places.iter().map(Match::as_str) {
            let index = codes.get_mut(place)?.pop_front()?;
            order.push(match self.stand_ins[index].role {
                Role::Alone => index,
                Role::Open(close) => {
                    awaited.push(close);
                    index
                }
                Role::Close => {
                    awaited.pop().filter(|&close| self.stand_ins[close].text == place)?
                }
            });
        }
        Some(order)
    }

    /// In a line with tags, the engine writes a new `&`, `<` or `>` as an entity. Here the format
    /// does the escaping.
    fn unescape(&self, text: String) -> String {
        if self.stand_ins.is_empty() || !text.contains('&') {
            return text;
        }
        let entities = [("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")].into_iter();
        let new =
            entities.filter(|(entity, _)| text.contains(entity) && !self.line.contains(entity));
        new.fold(text.clone(), |text, (entity, character)| text.replace(entity, character))
    }
}
