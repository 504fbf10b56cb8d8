//! Numbers: their values, by which a translation is checked, and their separators, which follow the
//! target language.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// Stands between the groups of a token such as `10 000`, since a token has no ordinary space.
pub(crate) const GROUP_SPACE: char = '\u{a0}';
/// The spaces that may separate groups of three digits.
pub(crate) const GROUP_SPACES: [char; 4] = [' ', GROUP_SPACE, '\u{202f}', '\u{2009}'];

/// A language's separators. One that its text does not show is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NumberFormat {
    /// The decimal separator.
    pub decimal: Option<char>,
    /// The separator between groups of three digits.
    pub grouping: Option<char>,
}

/// The digit of any script as an ASCII digit. Unicode puts each script's 0 to 9 in a row.
fn ascii_digit(c: char) -> Option<char> {
    const ZEROS: [u32; 16] = [
        0x30, 0x660, 0x6f0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xe50,
        0x1040, 0x17e0, 0xff10,
    ];
    if c.is_ascii() {
        return Some(c).filter(char::is_ascii_digit);
    }
    ZEROS.iter().find_map(|&zero| char::from_digit(u32::from(c).checked_sub(zero)?, 10))
}

fn is_digit(c: char) -> bool {
    ascii_digit(c).is_some()
}

/// Whether `word` has a digit of any script.
pub fn has_digit(word: &str) -> bool {
    word.contains(is_digit)
}

/// The values in `word`, in a form that is the same in all languages.
///
/// `1,000.5` and `1.000,5` both give `1000.5`. `10-20` gives `10` and `20`, and `3rd` gives `3`. A
/// name with a digit, such as `A4`, is a value as a whole.
pub fn values(word: &str) -> Vec<String> {
    if !has_digit(word) {
        return Vec::new();
    } else if word.starts_with(char::is_alphabetic) {
        return vec![word.to_lowercase()];
    }
    let is_separator = |c: char| ".,'’٫٬．".contains(c) || GROUP_SPACES.contains(&c);
    let numbers = word.split(|c| !is_digit(c) && !is_separator(c)).filter(|part| has_digit(part));
    let value = |number: &str| {
        let groups = number.split(is_separator).filter(|group| !group.is_empty());
        let mut value = String::new();
        for group in groups {
            let continues_integer =
                group.chars().count() == 3 && value != "0" && !value.contains('.');
            value.extend((!value.is_empty() && !continues_integer).then_some('.'));
            value.extend(group.chars().filter_map(ascii_digit));
        }
        value
    };
    let mut values = numbers.map(value).collect_vec();
    if word.starts_with(['-', '−']) {
        values[0].insert(0, '-');
    }
    values
}

/// A number that has separators, taken apart.
pub(crate) struct Separated<'a> {
    /// The digits before the decimal separator, in their groups.
    groups: Vec<&'a str>,
    pub grouping: Option<char>,
    /// The decimal separator and the digits after it.
    pub fraction: Option<(char, &'a str)>,
}

impl<'a> Separated<'a> {
    /// Parses `number`, which has only digits and separators. It is `None` for a date or a version
    /// such as `1.2.3`, and for `1,000` if the language's `decimal` separator is not known.
    pub fn parse(number: &'a str, decimal: Option<char>) -> Option<Self> {
        let separators = number.chars().filter(|c| !c.is_ascii_digit()).collect_vec();
        let mut groups = number.split(|c: char| !c.is_ascii_digit()).collect_vec();
        let (&last, earlier) = separators.split_last()?;
        let is_point = matches!(last, '.' | ',');
        let has_fraction = match (earlier.first(), groups[groups.len() - 1].len()) {
            (Some(&first), _) => first != last,
            (None, 3) if is_point && groups[0].len() <= 3 && groups[0] != "0" => decimal? == last,
            (None, _) => is_point,
        };
        let fraction = if has_fraction { Some((last, groups.pop()?)) } else { None };
        let grouping = if has_fraction { earlier } else { &separators[..] };
        let is_grouping = |c: &char| ".,'’".contains(*c) || GROUP_SPACES.contains(c);
        let is_valid = grouping.iter().all_equal()
            && grouping.iter().all(is_grouping)
            && (grouping.is_empty() || groups[0].len() <= 3)
            && !groups[0].is_empty()
            && groups[1..].iter().all(|group| group.len() == 3)
            && fraction.is_none_or(|(_, digits)| is_point && !digits.is_empty());
        is_valid.then(|| Self { groups, grouping: grouping.first().copied(), fraction })
    }
}

impl NumberFormat {
    /// `word`, which is written in this format, with the separators of `target`. It is `None`
    /// unless the word is a number with separators, perhaps with a sign or a unit, and both are
    /// understood.
    pub fn convert(self, word: &str, target: Self) -> Option<String> {
        let unsigned = word.trim_start_matches(['-', '−']);
        let digits = unsigned.trim_end_matches(char::is_alphabetic);
        let (sign, unit) = (&word[..word.len() - unsigned.len()], &unsigned[digits.len()..]);
        let (number, decimal) = (Separated::parse(digits, self.decimal)?, target.decimal?);
        // In a language with a decimal comma, `3.8` is a version or a section.
        if number.grouping.is_none() && self.decimal == Some(',') && digits.contains('.') {
            return None;
        }
        let grouping = match target.grouping.or(number.grouping) {
            Some(same) if same == decimal => {
                if decimal == '.' {
                    ','
                } else {
                    '.'
                }
            }
            Some(other) if !GROUP_SPACES.contains(&other) => other,
            _ => GROUP_SPACE,
        };
        let integer = number.groups.join(grouping.encode_utf8(&mut [0; 4]));
        let fraction = number.fraction.map(|(_, digits)| format!("{decimal}{digits}"));
        Some(format!("{sign}{integer}{}{unit}", fraction.unwrap_or_default()))
    }
}

/// Whether `words[index]` names something, as in `Python 3.8` or the heading `3.2 Scope`, so that
/// its point is no decimal separator.
pub fn is_label(words: &[&str], index: usize) -> bool {
    let is_name =
        |word: &str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    let labels =
        ["version", "v", "§", "section", "point", "paragraph", "chapter", "figure", "table"];
    !words[index].contains(',')
        && match index.checked_sub(1).map(|previous| words[previous]) {
            None => words.get(1).is_some_and(|next| is_name(next)),
            // A capital at the start of the sentence, as in `About 3.5`, says nothing.
            Some(previous) => {
                (index > 1 && is_name(previous))
                    || labels.iter().any(|label| previous.eq_ignore_ascii_case(label))
            }
        }
}
