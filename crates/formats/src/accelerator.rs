//! The mark before the access key of a menu or a button, as in `E&xit` and `_Open`. A word with such
//! a mark would be copied as an identifier, so it is translated without it.

/// A longer message is no label.
const MAX_WORDS: usize = 6;

#[derive(Clone, Copy)]
pub(crate) struct Accelerator {
    mark: char,
    key: char,
}

impl Accelerator {
    /// The accelerator of `message`, if it has one, and the message without its mark. `_` is a mark
    /// only in gettext's catalogs, which GTK's programs use.
    pub fn remove(message: &str, is_of_gettext: bool) -> (Option<Self>, String) {
        // The word has at most a first capital, unlike `AT&T`. With `_`, the message begins with a
        // capital and has no stop, unlike `file_name` and "Set max_size.".
        let ampersand = regex!(
            r"^[^&]*?(?:^|[\s(])(?:&\p{L}|\p{Lu}?\p{Ll}*&\p{Ll})\p{Ll}*(?:[^\p{L}&;=][^&]*)?$"
        );
        let underscore = regex!(concat!(
            r"^(?:_\p{Lu}|\p{Lu}\p{Ll}*_\p{Ll}|\p{Lu}[^_.]* (?:_\p{L}|\p{Lu}\p{Ll}*_\p{Ll}))",
            r"\p{Ll}*(?:[ \t][^_.]+)?(?:\.\.\.|…|:)?$"
        ));
        let is_label = message.split_whitespace().nth(MAX_WORDS).is_none();
        let mut patterns =
            [('&', ampersand), ('_', underscore)].into_iter().take(1 + usize::from(is_of_gettext));
        let mark = patterns
            .find(|(_, pattern)| is_label && pattern.is_match(message))
            .map(|(mark, _)| mark);
        let accelerator = mark
            .and_then(|mark| Some(Self { mark, key: message.split_once(mark)?.1.chars().next()? }));
        (accelerator, mark.map_or_else(|| message.to_owned(), |mark| message.replacen(mark, "", 1)))
    }

    /// An existing `translation` without its own mark. In Chinese and Japanese that is like `(&O)`.
    pub fn remove_from_translation(self, translation: &str) -> String {
        regex!(r" ?\([&_][A-Z]\)").replace(translation, "").replacen(self.mark, "", 1)
    }

    /// `translation` with the mark before the same key if it has that, and else before its first
    /// letter. Only ordinary words are marked, and no placeholders or tags.
    pub fn restore(self, translation: &str) -> String {
        // What follows a tab is a shortcut, such as `Ctrl+O`.
        if let Some((label, shortcut)) = translation.split_once('\t') {
            return format!("{}\t{shortcut}", self.restore(label));
        }
        let words = regex!(r"<[^<>]*>|\{[^{}]*\}|(?:^|\s)([\p{Latin}\p{Greek}\p{Cyrillic}]+)")
            .captures_iter(translation);
        let words = words.filter_map(|parts| parts.get(1));
        let letters: Vec<_> = words
            .flat_map(|word| {
                word.as_str().char_indices().map(move |(at, letter)| (word.start() + at, letter))
            })
            .collect();
        let same =
            letters.iter().find(|(_, letter)| letter.to_lowercase().eq(self.key.to_lowercase()));
        match same.or(letters.first()) {
            Some(&(offset, _)) => {
                format!("{}{}{}", &translation[..offset], self.mark, &translation[offset..])
            }
            None => {
                let (label, rest) = translation
                    .split_at(translation.trim_end_matches(['.', '…', ':', ' ', '\n']).len());
                format!("{label}({}{}){rest}", self.mark, self.key.to_uppercase())
            }
        }
    }
}
