//! sacreBLEU's tokenizers. They give the same words as sacreBLEU's, including where that has bugs.
//!
//! sacreBLEU defines each as a chain of regular-expression substitutions. A chain only ever puts
//! spaces around certain characters, so here each tokenizer is a single pass that decides from a
//! character's class and its neighbours' whether to split it off.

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

/// The class of a character, which decides whether it is split off as a word of its own.
#[derive(Clone, Copy, PartialEq)]
enum CharClass {
    Space,
    /// Is always split off.
    Symbol,
    /// Is split off unless it stands between digits: `3.5` stays whole, and `end.` does not.
    Separator,
    /// Is split off only after a digit: `10-12` is split, and `well-known` is not.
    Dash,
    Digit,
    Other,
}

impl Tokenization {
    /// The tokenizer with which to score a model's output against `references`: `none` if the model
    /// is `pretokenized`, which means that it reads and writes tokenized text, and otherwise the
    /// default for the references' script.
    pub fn for_model_output<'a>(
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
        // 13a pads the segment with spaces. With the other tokenizers, the first and last
        // characters have no outer neighbour.
        let padding_class = (self == Self::V13a).then_some(CharClass::Space);
        let mut classes =
            text.char_indices().map(|(offset, c)| (offset, c, self.class(c))).peekable();
        let not_digit =
            |class: Option<CharClass>| class.is_some_and(|class| class != CharClass::Digit);
        let (mut start, mut previous_class) = (0, padding_class);
        while let Some((offset, c, class)) = classes.next() {
            // sacreBLEU's regular expression consumes a separator together with the non-digit
            // before it, and matches cannot overlap. A separator that was consumed in this way
            // therefore cannot be the non-digit before the next one: in `a..1` only the first
            // period matches.
            let is_consumed = class == CharClass::Separator && not_digit(previous_class);
            let splits_off = match class {
                CharClass::Space | CharClass::Symbol => true,
                CharClass::Separator => {
                    is_consumed || {
                        let next_class = classes.peek().map(|&(_, _, class)| class);
                        not_digit(next_class.or(padding_class))
                    }
                }
                CharClass::Dash => previous_class == Some(CharClass::Digit),
                CharClass::Digit | CharClass::Other => false,
            };
            if splits_off {
                if start < offset {
                    visit(&text[start..offset]);
                }
                start = offset + c.len_utf8();
                if class != CharClass::Space {
                    visit(&text[offset..start]);
                }
            }
            previous_class = (!is_consumed).then_some(class);
        }
        if start < text.len() {
            visit(&text[start..]);
        }
    }

    /// The XML entities that this tokenizer unescapes, each with its character, in the order in
    /// which they are replaced.
    ///
    /// This is sacreBLEU's own rule for 13a, and must not be replaced by `hiero_tokenize::MOSES_ENTITIES`
    /// or `unescape`, or the scores would differ from published ones. 13a knows only four of Moses'
    /// entities, and replaces them one after another, so `&amp;lt;` ends as `<` but `&amp;quot;`
    /// ends as `&quot;`.
    pub fn unescaped_entities(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::V13a => &[("&quot;", "\""), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")],
            _ => &[],
        }
    }

    /// Makes the edits that sacreBLEU makes before it splits: trimming, and 13a's replacements.
    fn clean(self, segment: &str) -> Cow<'_, str> {
        const DELETIONS: [(&str, &str); 2] = [("<skipped>", ""), ("-\n", "")];
        let text = segment.trim_end_matches(is_space);
        match self {
            Self::V13a if text.bytes().any(|byte| matches!(byte, b'<' | b'\n' | b'&')) => {
                let replacements = DELETIONS.iter().chain(self.unescaped_entities());
                replacements.fold(text.into(), |text, (from, to)| {
                    if text.contains(from) { text.replace(from, to).into() } else { text }
                })
            }
            Self::Chinese => text.trim_start_matches(is_space).into(),
            _ => text.into(),
        }
    }

    #[inline]
    fn class(self, c: char) -> CharClass {
        match self {
            _ if is_space(c) => CharClass::Space,
            Self::None => CharClass::Other,
            Self::Characters => CharClass::Symbol,
            _ if c.is_ascii_alphabetic() => CharClass::Other,
            Self::International => unicode_class(c),
            Self::Chinese if is_chinese(c) => CharClass::Symbol,
            Self::V13a | Self::Chinese => match c {
                '0'..='9' => CharClass::Digit,
                '.' | ',' => CharClass::Separator,
                '-' => CharClass::Dash,
                _ if c.is_ascii_punctuation() && c != '\'' => CharClass::Symbol,
                _ => CharClass::Other,
            },
        }
    }
}

/// Whether Python counts `c` as white space. Unlike Rust, it includes the four ASCII information
/// separators.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

fn unicode_class(c: char) -> CharClass {
    match c.general_category_group() {
        GeneralCategoryGroup::Number => CharClass::Digit,
        GeneralCategoryGroup::Punctuation => CharClass::Separator,
        GeneralCategoryGroup::Symbol => CharClass::Symbol,
        _ => CharClass::Other,
    }
}

/// Whether `zh` splits `c` off. sacreBLEU means the first range to be U+20000 to U+2A6D6, but
/// Python's `\u` escape reads only four digits of each bound. Published scores depend on that bug.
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
