//! A segment as the engine gets it, and the restoring of its codes in the translation.
//!
//! Whatever the translation is, each code is restored exactly once, and the pairs are nested. So a
//! document that was well formed stays so.

use std::collections::{HashMap, HashSet, VecDeque};

use regex::{Captures, Match};

use super::part::{Part, Piece, has_words};
use super::stand_ins::{Role, StandIn, Substituted, candidates, is_numbered};
use crate::accelerator::Accelerator;
use crate::cells::Cells;
use crate::wrapping::{rewrap, unwrap};

pub(crate) struct Segment {
    /// Where it begins in the document.
    pub offset: usize,
    /// The text with its stand-ins, and without soft line breaks or the mark of an access key.
    pub line: String,
    /// What the engine gets of the line. There are none if it has only codes and signs.
    pub cells: Cells,
    /// The line with its soft breaks, if it has any.
    wrapped: Option<String>,
    accelerator: Option<Accelerator>,
    stand_ins: Vec<StandIn>,
    keeps_order: bool,
}

impl Segment {
    pub fn new(offset: usize, parts: Vec<Part>) -> Self {
        Self::with_accelerator(offset, parts, |line| (None, line.to_owned()))
    }

    /// A segment that may be the label of a menu or a button.
    pub fn of_message(offset: usize, parts: Vec<Part>, is_of_gettext: bool) -> Self {
        Self::with_accelerator(offset, parts, |line| Accelerator::remove(line, is_of_gettext))
    }

    /// A segment without codes.
    pub fn of_text(offset: usize, text: &str) -> Self {
        Self::new(offset, vec![Part::Text(text.to_owned())])
    }

    fn with_accelerator(
        offset: usize,
        parts: Vec<Part>,
        remove: impl FnOnce(&str) -> (Option<Accelerator>, String),
    ) -> Self {
        let (has_words, substituted) = (has_words(&parts), Substituted::new(parts, 1));
        let (accelerator, wrapped) = remove(&substituted.line());
        let (line, Substituted { stand_ins, keeps_order, .. }) = (unwrap(&wrapped), substituted);
        let (cells, wrapped) =
            (Cells::of(if has_words { &line } else { "" }), (wrapped != line).then_some(wrapped));
        Self { offset, line, cells, wrapped, accelerator, stand_ins, keeps_order }
    }

    /// The `translation` of its line, with the source's soft breaks and access key, and with the
    /// no-break spaces that tie its numbers to their units.
    pub fn text(&self, translation: &str) -> String {
        let tied: HashSet<_> = regex!(r"[0-9]+\u{a0}")
            .find_iter(&self.line)
            .map(|it| it.as_str().trim_end())
            .collect();
        let text = regex!(r"([0-9]+) ").replace_all(translation, |parts: &Captures| {
            format!("{}{}", &parts[1], if tied.contains(&parts[1]) { '\u{a0}' } else { ' ' })
        });
        let text = self.wrapped.as_ref().map_or_else(|| text.to_string(), |it| rewrap(it, &text));
        self.accelerator.map_or_else(|| text.clone(), |it| it.restore(&text))
    }

    /// The `translation` of its line, with the codes in place of their stand-ins. Text and codes
    /// alternate, and text comes first.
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
