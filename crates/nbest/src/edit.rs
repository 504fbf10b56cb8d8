//! Changes the features or the score in a line of an N-best list, and keeps its other fields and
//! its dialect: hiero's JSON, or `id ||| text ||| features ||| score` as Moses, cdec or Joshua
//! writes it. The line must be one that parses.

use std::ops::Range;

use hiero_io::words;

use crate::parse::SEPARATOR;

/// `line` with `features` appended to its own.
pub fn with_features(line: &str, features: &[(&str, f32)]) -> String {
    if let Ok(mut candidate @ serde_json::Value::Object(_)) = serde_json::from_str(line) {
        for &(name, value) in features {
            candidate["features"][name] = json_number(value);
        }
        return candidate.to_string();
    }
    let Range { start: from, end: to } = feature_field(line);
    // Follow the line's own style: Moses writes `Name= 1` or `Name: 1`, and cdec `Name=1`.
    let space =
        if words(&line[from..to]).any(|word| word.ends_with(['=', ':'])) { " " } else { "" };
    let added: String =
        features.iter().map(|(name, value)| format!("{name}={space}{value} ")).collect();
    [&line[..to], &added, &line[to..]].concat()
}

/// `line` with a new total `score`. In JSON, the original score is kept as `decoder_score`.
pub fn with_score(line: &str, score: f32) -> String {
    if let Ok(mut candidate @ serde_json::Value::Object(_)) = serde_json::from_str(line) {
        let before = std::mem::replace(&mut candidate["score"], json_number(score));
        if candidate["decoder_score"].is_null() {
            candidate["decoder_score"] = before;
        }
        return candidate.to_string();
    }
    // The first word after the features is the separator, and the second is the score.
    let Some(old) = words(&line[feature_field(line).end..]).nth(1) else { return line.to_owned() };
    let start = offset(old, line);
    format!("{}{score}{}", &line[..start], &line[start + old.len()..])
}

/// The bytes of a text `line` from the separator before its features up to the separator after them.
fn feature_field(line: &str) -> Range<usize> {
    let after_id = line.find(SEPARATOR).map_or(0, |start| start + SEPARATOR.len());
    let mut separators = words(&line[after_id..]).filter(|&word| word == SEPARATOR);
    let mut next = || separators.next().map_or(line.len(), |separator| offset(separator, line));
    next()..next()
}

/// The byte offset of `word`, which must be a slice of `line`.
fn offset(word: &str, line: &str) -> usize {
    word.as_ptr().addr() - line.as_ptr().addr()
}

/// Converts through decimal text, since widening to `f64` would turn 0.1 into 0.10000000149….
fn json_number(value: f32) -> serde_json::Value {
    value.to_string().parse().unwrap_or_default()
}
