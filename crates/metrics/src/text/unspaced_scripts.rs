//! Chooses BLEU's tokenization for languages that are written without spaces.
//!
//! `13a` would treat each clause of such a language as one word, and find hardly any match.

use crate::Tokenization;

/// The scripts that are written without spaces between words.
#[derive(Clone, Copy, PartialEq)]
enum UnspacedScript {
    Han,
    Kana,
    /// Thai, Lao, Tibetan, Myanmar and Khmer.
    Abugida,
}

fn unspaced_script(c: char) -> Option<UnspacedScript> {
    match u32::from(c) {
        0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff => Some(UnspacedScript::Han),
        0x3041..=0x30fa | 0xff66..=0xff9d => Some(UnspacedScript::Kana),
        0x0e00..=0x109f | 0x1780..=0x17ff => Some(UnspacedScript::Abugida),
        _ => None,
    }
}

/// The number of characters of each script in a text.
#[derive(Default)]
struct ScriptCounts {
    han: usize,
    kana: usize,
    abugida: usize,
    /// Letters of all other scripts.
    other_letters: usize,
    /// Spaces between two characters of unspaced scripts, which show that the text was segmented.
    inner_spaces: usize,
}

impl ScriptCounts {
    fn add(&mut self, line: &str) {
        let mut follows_unspaced = false;
        for word in line.split_whitespace() {
            let is_unspaced = |c| unspaced_script(c).is_some();
            self.inner_spaces += usize::from(follows_unspaced && word.starts_with(is_unspaced));
            follows_unspaced = word.ends_with(is_unspaced);
            for c in word.chars() {
                match unspaced_script(c) {
                    Some(UnspacedScript::Han) => self.han += 1,
                    Some(UnspacedScript::Kana) => self.kana += 1,
                    Some(UnspacedScript::Abugida) => self.abugida += 1,
                    None => self.other_letters += usize::from(c.is_alphabetic()),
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
        let mut counts = ScriptCounts::default();
        references.into_iter().for_each(|line| counts.add(line));
        let ScriptCounts { han, kana, abugida, other_letters, inner_spaces } = counts;
        // A word has about two Han or kana characters, and five letters of any other script.
        let unspaced_words = (han + kana) as f64 / 2.0 + abugida as f64 / 5.0;
        let is_segmented = inner_spaces as f64 > unspaced_words / 2.0;
        // The second test holds if at most a third of the words are in unspaced scripts.
        if is_segmented || 2.0 * unspaced_words <= other_letters as f64 / 5.0 {
            Self::V13a
        } else if han > 10 * (kana + abugida) {
            // Chinese text may quote a few Japanese names.
            Self::Chinese
        } else {
            Self::Characters
        }
    }
}
