//! The tokenizations that scores are reported under, equal to sacreBLEU's, accidents included.
//!
//! sacreBLEU defines them as chains of substitutions. All that a chain ever does is to set some
//! characters apart, so here each is one pass that decides this from a character's neighbours.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use hiero_io::{Error, Result};
use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

/// How a segment is split into the words that a metric counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tokenization {
    /// `13a`: splits off ASCII punctuation, as WMT's mteval-v13a does.
    #[default]
    V13a,
    /// `intl`: splits off Unicode punctuation and symbols, as mteval-v14 does.
    International,
    /// `zh`: splits off Chinese characters and ASCII punctuation.
    Chinese,
    /// `char`: every character is a word.
    Characters,
    /// `none`: splits at white space only.
    None,
}

/// What a tokenization makes of a character.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Space,
    /// Always a word of its own.
    Symbol,
    /// A word of its own, except inside a number.
    Separator,
    /// A word of its own after a digit.
    Dash,
    Digit,
    Other,
}

impl Tokenization {
    /// The one by which users score the output of a model that is `pretokenized`, or is not,
    /// against these `references`.
    pub fn of_output<'a>(
        pretokenized: bool,
        references: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        if pretokenized { Self::None } else { Self::for_references(references) }
    }

    /// Every tokenization.
    pub const ALL: [Self; 5] =
        [Self::V13a, Self::International, Self::Chinese, Self::Characters, Self::None];

    /// The name that sacreBLEU gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::V13a => "13a",
            Self::International => "intl",
            Self::Chinese => "zh",
            Self::Characters => "char",
            Self::None => "none",
        }
    }

    /// Calls `visit` with each word of `segment`, in order.
    pub fn for_each_word(self, segment: &str, mut visit: impl FnMut(&str)) {
        let text = self.clean(segment);
        // 13a pads the segment with spaces. Under the others nothing lies past its ends.
        let edge = (self == Self::V13a).then_some(Class::Space);
        let mut classes = text.char_indices().map(|(at, c)| (at, c, self.class(c))).peekable();
        let not_digit = |class: Option<Class>| class.is_some_and(|class| class != Class::Digit);
        let (mut start, mut before) = (0, edge);
        while let Some((at, c, class)) = classes.next() {
            // A substitution matches a separator together with the character before it, and
            // matches cannot overlap: a separator matched so is no context for the next one.
            let matched = class == Class::Separator && not_digit(before);
            let apart = match class {
                Class::Space | Class::Symbol => true,
                Class::Separator => {
                    matched || not_digit(classes.peek().map(|next| next.2).or(edge))
                }
                Class::Dash => before == Some(Class::Digit),
                Class::Digit | Class::Other => false,
            };
            if apart {
                if start < at {
                    visit(&text[start..at]);
                }
                start = at + c.len_utf8();
                if class != Class::Space {
                    visit(&text[at..start]);
                }
            }
            before = (!matched).then_some(class);
        }
        if start < text.len() {
            visit(&text[start..]);
        }
    }

    fn clean(self, segment: &str) -> Cow<'_, str> {
        /// In this order, so `&amp;lt;` ends as `<` but `&amp;quot;` as `&quot;`.
        const MARKUP: [(&str, &str); 6] = [
            ("<skipped>", ""),
            ("-\n", ""),
            ("&quot;", "\""),
            ("&amp;", "&"),
            ("&lt;", "<"),
            ("&gt;", ">"),
        ];
        let text = segment.trim_end_matches(is_space);
        match self {
            Self::V13a if text.bytes().any(|byte| matches!(byte, b'<' | b'\n' | b'&')) => {
                MARKUP.iter().fold(text.into(), |text, (from, to)| {
                    if text.contains(from) { text.replace(from, to).into() } else { text }
                })
            }
            Self::Chinese => text.trim_start_matches(is_space).into(),
            _ => text.into(),
        }
    }

    #[inline]
    fn class(self, c: char) -> Class {
        match self {
            _ if is_space(c) => Class::Space,
            Self::None => Class::Other,
            Self::Characters => Class::Symbol,
            _ if c.is_ascii_alphabetic() => Class::Other,
            Self::International => unicode_class(c),
            Self::Chinese if is_chinese(c) => Class::Symbol,
            Self::V13a | Self::Chinese => match c {
                '0'..='9' => Class::Digit,
                '.' | ',' => Class::Separator,
                '-' => Class::Dash,
                _ if c.is_ascii_punctuation() && c != '\'' => Class::Symbol,
                _ => Class::Other,
            },
        }
    }
}

/// White space to Python, which counts the four ASCII information separators too.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

fn unicode_class(c: char) -> Class {
    match c.general_category_group() {
        GeneralCategoryGroup::Number => Class::Digit,
        GeneralCategoryGroup::Punctuation => Class::Separator,
        GeneralCategoryGroup::Symbol => Class::Symbol,
        _ => Class::Other,
    }
}

/// The characters that `zh` sets apart. sacreBLEU means the first range to be U+20000 to U+2A6D6,
/// but Python reads only four digits of each bound, and published scores depend on that.
fn is_chinese(c: char) -> bool {
    matches!(
        u32::from(c),
        0x2001..=0x2a6d
            | 0x2e80..=0x2fdf
            | 0x2ff0..=0x303f
            | 0x3100..=0x312f
            | 0x31a0..=0x31ef
            | 0x3200..=0x4db5
            | 0x4e00..=0x9fbb
            | 0xf900..=0xfa2d
            | 0xfa30..=0xfa6a
            | 0xfa70..=0xfad9
            | 0xfe10..=0xfe1f
            | 0xfe30..=0xfe4f
            | 0xff00..=0xffef
    )
}

impl fmt::Display for Tokenization {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Tokenization {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|tokenization| tokenization.name() == name);
        found.ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            Error::Invalid(format!("unknown tokenization `{name}`; choose from {names}"))
        })
    }
}
