//! The quoted strings of a PO file, which have the escapes of C.

use crate::message::excerpt;

/// The columns of a line, as gettext's tools wrap it.
const WIDTH: usize = 79;
/// Each letter that may follow a backslash, and the character that the two stand for.
const ESCAPES: [(char, char); 9] = [
    ('n', '\n'),
    ('t', '\t'),
    ('r', '\r'),
    ('"', '"'),
    ('\\', '\\'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('v', '\x0b'),
];

/// Adds the string at the start of `text` to `value`, and returns its length with its quotes.
pub(super) fn parse(text: &str, value: &mut String) -> Result<usize, String> {
    let quoted =
        regex!(r#"^"(?:[^"\\\n]|\\.)*""#).find(text).ok_or("a string has no closing quote")?;
    let mut bytes = Vec::new();
    let pieces = regex!(r"[^\\]+|\\(?:[0-7]{1,3}|x[0-9A-Fa-f]{1,2}|.)")
        .find_iter(&text[1..quoted.end() - 1]);
    for piece in pieces.map(|piece| piece.as_str()) {
        let Some(escape) = piece.strip_prefix('\\') else {
            bytes.extend(piece.bytes());
            continue;
        };
        let named =
            ESCAPES.iter().find(|(letter, _)| escape.starts_with(*letter)).map(|&(_, it)| it as u8);
        let (digits, radix) = escape.strip_prefix('x').map_or((escape, 8), |digits| (digits, 16));
        let byte = named.or_else(|| u8::from_str_radix(digits, radix).ok());
        bytes.push(
            byte.ok_or_else(|| format!("{} is no escape that gettext knows", excerpt(piece)))?,
        );
    }
    value.push_str(str::from_utf8(&bytes).map_err(|_| "a string's escapes are not valid UTF-8")?);
    Ok(quoted.end())
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match ESCAPES.iter().find(|&&(_, it)| it == character) {
            Some(&(letter, _)) => escaped.extend(['\\', letter]),
            None if character.is_ascii_control() => {
                escaped += &format!("\\{:03o}", u32::from(character))
            }
            None => escaped.push(character),
        }
    }
    escaped
}

/// A `keyword` with its `value`, laid out as gettext's tools do, and without a last `line_end`.
pub(super) fn write(keyword: &str, value: &str, line_end: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for line in value.split_inclusive('\n').map(escape) {
        let mut width = WIDTH;
        for word in line.split_inclusive(' ') {
            let length = word.chars().count();
            match lines.last_mut().filter(|_| width + length + 2 <= WIDTH) {
                Some(last) => last.push_str(word),
                None => {
                    lines.push(word.to_owned());
                    width = 0;
                }
            }
            width += length;
        }
    }
    match &lines[..] {
        [line] if keyword.len() + line.chars().count() + 3 <= WIDTH => {
            format!("{keyword} \"{line}\"")
        }
        _ => lines
            .iter()
            .fold(format!("{keyword} \"\""), |all, line| all + line_end + "\"" + line + "\""),
    }
}
