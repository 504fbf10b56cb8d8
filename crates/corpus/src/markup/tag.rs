//! Tags and entities, read leniently: the files are SGML, or XML that is not well formed, and an
//! XML parser refuses or loses the text after a bare `&` or `<`.

use hiero_io::clean;

/// An opening, closing or empty-element tag.
pub(super) struct Tag<'a> {
    name: &'a str,
    attributes: &'a str,
    pub is_closing: bool,
    /// It ends in `/>`.
    pub is_empty: bool,
}

impl<'a> Tag<'a> {
    /// The tag that `text` begins with, and the text after it.
    pub fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let (inside, rest) = text.strip_prefix('<')?.split_once('>')?;
        let (is_closing, is_empty) = (inside.starts_with('/'), inside.ends_with('/'));
        let inside = inside.trim_matches('/');
        let (name, attributes) = inside.split_once([' ', '\t', '\r', '\n']).unwrap_or((inside, ""));
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c));
        (is_name && !attributes.contains('<'))
            .then_some((Self { name, attributes, is_closing, is_empty }, rest))
    }

    /// Its name as `names` spells it, if it is among them. SGML ignores case.
    pub fn among(&self, names: &[&'static str]) -> Option<&'static str> {
        names.iter().copied().find(|name| self.is(name))
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    /// The value of an attribute, which may be in either kind of quotes or in none.
    pub fn attribute(&self, wanted: &str) -> Option<&'a str> {
        let mut rest = self.attributes;
        loop {
            let (name, after) = rest.split_once('=')?;
            let after = after.trim_ascii_start();
            let value;
            (value, rest) = match after.chars().next()? {
                quote @ ('"' | '\'') => after[1..].split_once(quote)?,
                _ => after.split_once([' ', '\t']).unwrap_or((after, "")),
            };
            if name.trim_ascii().eq_ignore_ascii_case(wanted) {
                return Some(value.trim_ascii());
            }
        }
    }
}

/// The text before and after the first `</name>`.
pub(super) fn split_at_closing<'a>(text: &'a str, name: &str) -> Option<(&'a str, &'a str)> {
    text.match_indices("</").find_map(|(at, _)| {
        let rest = strip_name(&text[at + 2..], name)?.trim_ascii_start().strip_prefix('>')?;
        Some((&text[..at], rest))
    })
}

/// Where the first `<seg id` in `text` is.
pub(super) fn find_segment(text: &str) -> Option<usize> {
    text.match_indices('<')
        .map(|(at, _)| at)
        .find(|at| strip_name(&text[at + 1..], "seg id").is_some())
}

fn strip_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(name.len())?;
    head.eq_ignore_ascii_case(name).then_some(rest)
}

/// The sentence that `text` stands for: without padding, and with one level of entities decoded.
/// Any other `&` is an ordinary character.
pub(super) fn sentence(text: &str) -> String {
    let mut parts = text.split('&');
    let mut plain = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let entity = part.split_once(';').and_then(|(name, rest)| Some((character(name)?, rest)));
        let (c, rest) = entity.unwrap_or(('&', part));
        plain.push(c);
        plain.push_str(rest);
    }
    clean(plain.trim_ascii()).into_owned()
}

fn character(entity: &str) -> Option<char> {
    let code = match entity {
        "amp" => return Some('&'),
        "lt" => return Some('<'),
        "gt" => return Some('>'),
        "quot" => return Some('"'),
        "apos" => return Some('\''),
        _ => entity.strip_prefix('#')?,
    };
    let (digits, radix) = code.strip_prefix(['x', 'X']).map_or((code, 10), |digits| (digits, 16));
    match char::from_u32(u32::from_str_radix(digits, radix).ok()?)? {
        '\0' => None,
        // A sentence is one line.
        '\n' | '\r' => Some(' '),
        c => Some(c),
    }
}
