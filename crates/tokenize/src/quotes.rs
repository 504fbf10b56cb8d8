//! Pairs the brackets and the double quotation marks of a text.

use crate::plain::marks::{Mark, MarkedToken};

/// The marks that stand for one another in translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Round,
    Square,
    Curly,
    Quotes,
}

impl Family {
    pub const ALL: [Self; 4] = [Self::Round, Self::Square, Self::Curly, Self::Quotes];

    /// Its pairs of an opening and a closing mark.
    fn styles(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Round => &[("(", ")"), ("（", "）")],
            Self::Square => &[("[", "]")],
            Self::Curly => &[("{", "}")],
            Self::Quotes => &[
                ("\"", "\""),
                ("“", "”"),
                ("„", "“"),
                ("„", "”"),
                ("«", "»"),
                ("»", "«"),
                ("”", "”"),
                ("「", "」"),
                ("『", "』"),
            ],
        }
    }

    pub fn has(self, token: &str) -> bool {
        let text = MarkedToken::parse(token).text;
        !text.starts_with(char::is_alphanumeric)
            && self.styles().iter().any(|&(open, close)| text == open || text == close)
    }

    /// The positions of its pairs among `tokens`, by their closing marks. It is `None` if a mark
    /// has no partner, or is spaced as if it faced the other way.
    pub fn pairs<'a>(self, tokens: impl Iterator<Item = &'a str>) -> Option<Vec<[usize; 2]>> {
        let (mut open, mut pairs) = (Vec::<(usize, &str)>::new(), Vec::new());
        for (position, token) in tokens.enumerate().filter(|(_, token)| self.has(token)) {
            let MarkedToken { before, text, after } = MarkedToken::parse(token);
            let is_quote = self == Self::Quotes;
            let faces_right = is_quote && after == Some(Mark::Joiner) && before.is_none();
            let faces_left = is_quote && before == Some(Mark::Joiner) && after.is_none();
            let closes = |&mut (_, opening): &mut (usize, &str)| {
                !faces_right && self.styles().contains(&(opening, text))
            };
            if let Some((start, _)) = open.pop_if(closes) {
                pairs.push([start, position]);
            } else if !faces_left && self.styles().iter().any(|&(opening, _)| opening == text) {
                open.push((position, text));
            } else {
                return None;
            }
        }
        open.is_empty().then_some(pairs)
    }
}

/// `word` with straight apostrophes and with curly ones, if it has a letter and either kind.
pub fn apostrophe_spellings(word: &str) -> Option<[String; 2]> {
    (word.contains(['\'', '’']) && word.contains(char::is_alphabetic))
        .then(|| [word.replace('’', "'"), word.replace('\'', "’")])
}
