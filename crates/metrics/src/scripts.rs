//! Chooses BLEU's tokenization for languages that are written without spaces.
//!
//! `13a` would take each of their clauses for one word, and find hardly any match.

use crate::Tokenization;

/// Characters of the scripts that have no spaces between words.
#[derive(Clone, Copy, PartialEq)]
enum Script {
    Han,
    Kana,
    /// Thai, Lao, Tibetan, Myanmar and Khmer.
    Abugida,
}

fn script(c: char) -> Option<Script> {
    match u32::from(c) {
        0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff => Some(Script::Han),
        0x3041..=0x30fa | 0xff66..=0xff9d => Some(Script::Kana),
        0x0e00..=0x109f | 0x1780..=0x17ff => Some(Script::Abugida),
        _ => None,
    }
}

#[derive(Default)]
struct Counts {
    han: usize,
    kana: usize,
    abugida: usize,
    /// Letters of all other scripts.
    other: usize,
    /// Spaces with a character of the first three kinds on both sides.
    spaces: usize,
}

impl Counts {
    fn add(&mut self, line: &str) {
        let mut follows_unspaced = false;
        for word in line.split_whitespace() {
            let is_unspaced = |c| script(c).is_some();
            self.spaces += usize::from(follows_unspaced && word.starts_with(is_unspaced));
            follows_unspaced = word.ends_with(is_unspaced);
            for c in word.chars() {
                match script(c) {
                    Some(Script::Han) => self.han += 1,
                    Some(Script::Kana) => self.kana += 1,
                    Some(Script::Abugida) => self.abugida += 1,
                    None => self.other += usize::from(c.is_alphabetic()),
                }
            }
        }
    }
}

impl Tokenization {
    /// The default for scoring raw text against `references`.
    ///
    /// Chinese gets `zh`, as in sacreBLEU. Japanese, Thai and other languages without spaces get
    /// `char`. All others get `13a`, and so does text that has been segmented into words already.
    pub fn for_references<'a>(references: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts = Counts::default();
        references.into_iter().for_each(|line| counts.add(line));
        let Counts { han, kana, abugida, other, spaces } = counts;
        // A word has about two Han or kana characters, and five letters of any other script.
        let unspaced_words = (han + kana) as f64 / 2.0 + abugida as f64 / 5.0;
        let is_segmented = spaces as f64 > unspaced_words / 2.0;
        if is_segmented || 2.0 * unspaced_words <= other as f64 / 5.0 {
            Self::V13a
        } else if han > 10 * (kana + abugida) {
            // Chinese text may quote a few Japanese names.
            Self::Chinese
        } else {
            Self::Characters
        }
    }
}
