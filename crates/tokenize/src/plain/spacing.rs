//! The default spacing of tokens. Where a text departs from it, the tokenizer adds a *mark* to a
//! token: `￭` for no space, or `▁` for a space.
//!
//! A token's spacing class follows from its text alone, and the default between two tokens follows
//! from their two classes. The tokenizer and the detokenizer thus always agree, and no mark depends
//! on distant context. Trained models hold marked tokens, so a change here changes what those
//! models write.

pub const APOSTROPHES: [char; 2] = ['\'', '’'];

/// How a token is spaced by default. The order matters: if neither of two neighbours attaches to
/// the other, a mark between them goes on the one whose class is later in this list.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum SpacingClass {
    Word,
    Number,
    /// A character of a script that is written without spaces.
    Unspaced,
    /// Spaced like a word.
    Symbol,
    /// No space after it: `(`, `¿`, `l'`.
    Opening,
    /// No space before it: `)`, `?`, `'s`.
    Closing,
    /// No space on either side, like CJK punctuation.
    Tight,
    /// A quotation mark that can open or close, by position or by language.
    Quote,
}

impl SpacingClass {
    pub fn of(token: &str) -> Self {
        let mut chars = token.chars();
        match chars.next().unwrap_or_default() {
            'n' | 'N' if is_negation(token) => Self::Closing,
            c if is_unspaced(c) => Self::Unspaced,
            c if c.is_numeric() => Self::Number,
            c if c.is_alphabetic() && token.ends_with(APOSTROPHES) => Self::Opening,
            c if c.is_alphabetic() => Self::Word,
            '\'' if chars.next().is_some_and(char::is_alphabetic) => Self::Closing,
            '"' | '\'' | '“' | '‘' | '«' | '»' | '‹' | '›' => Self::Quote,
            '(' | '[' | '{' | '¿' | '¡' | '„' | '‚' | '$' | '£' | '¥' | '#' => {
                Self::Opening
            }
            ')' | ']' | '}' | '.' | ',' | ';' | ':' | '!' | '?' | '…' | '”' | '’' => {
                Self::Closing
            }
            '%' | '‰' | '°' | '®' | '™' => Self::Closing,
            // The stops and commas of the Arabic, Indic, Armenian and Ethiopic scripts.
            '،' | '؛' | '؟' | '۔' | '।' | '॥' | '։' | '።' | '፣' => Self::Closing,
            // The stops of Khmer, Myanmar and Tibetan.
            '។' | '៕' | '၊' | '။' | '།' => Self::Closing,
            // The zero-width space, Tibetan's syllable dot, and CJK and full-width punctuation.
            '\u{200b}' | '་' | '、'..='〟' | '・' | '！'..='･' => Self::Tight,
            _ => Self::Symbol,
        }
    }

    pub fn attaches_left(self) -> bool {
        matches!(self, Self::Closing | Self::Tight)
    }

    pub fn attaches_right(self) -> bool {
        matches!(self, Self::Opening | Self::Tight)
    }

    /// Whether a token of this class is by default followed by a space, before one of class `next`.
    pub fn is_spaced_from(self, next: Self) -> bool {
        use SpacingClass::{Number, Unspaced};
        let is_unspaced_pair =
            matches!((self, next), (Unspaced, Unspaced | Number) | (Number, Unspaced));
        !(is_unspaced_pair || self.attaches_right() || next.attaches_left())
    }
}

/// Whether `token` is the English `n't`.
pub fn is_negation(token: &str) -> bool {
    ["n't", "n’t"].iter().any(|negation| token.eq_ignore_ascii_case(negation))
}

/// Whether `c` is a letter of a script that is written without spaces between words.
pub fn is_unspaced(c: char) -> bool {
    match u32::from(c) {
        // Han, with its iteration marks and its zero.
        0x3005..=0x3007 | 0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff => true,
        0x20000..=0x3ffff => true,
        0x0e00..=0x0eff // Thai, Lao
        | 0x1000..=0x109f | 0xa9e0..=0xa9ff | 0xaa60..=0xaa7f // Myanmar
        | 0x1780..=0x17ff // Khmer
        | 0x1950..=0x19df | 0x1a20..=0x1aaf | 0xaa80..=0xaadf // the Tai scripts
        | 0x1b00..=0x1b7f | 0xa980..=0xa9df // Balinese, Javanese
        | 0x3040..=0x30ff | 0x31f0..=0x31ff | 0xff66..=0xff9f | 0x1b000..=0x1b16f // kana
        | 0x3100..=0x312f | 0x31a0..=0x31bf // Bopomofo
        | 0xa000..=0xa48f => c.is_alphabetic(), // Yi
        _ => false,
    }
}
