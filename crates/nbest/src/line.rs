//! One line of an N-best list, in the text dialects of cdec, Joshua and Moses, or as our JSON.

use std::borrow::Cow;
use std::ops::Range;

use hiero_corpus::unescape;
use hiero_io::words;
use serde::Deserialize;

use crate::{Candidate, DerivationStep};

const SEPARATOR: &str = "|||";
/// Far above any real feature, and low enough that sums of products stay finite.
const MAX_VALUE: f32 = 1e12;

/// A feature's label with its values, of which Moses gives several.
pub(crate) type Labelled<'a> = (Cow<'a, str>, Range<usize>);

pub(crate) struct Line<'a> {
    pub id: usize,
    /// Its features are the values in the order of the line.
    pub candidate: Candidate,
    pub labels: Vec<Labelled<'a>>,
    pub shown: String,
    pub source: Option<String>,
    pub input: Option<String>,
}

#[derive(Deserialize)]
struct JsonLine {
    id: usize,
    source: Option<String>,
    input: Option<String>,
    text: String,
    tokens: Option<String>,
    score: f32,
    decoder_score: Option<f32>,
    features: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    derivation: Vec<JsonStep>,
    #[serde(default)]
    alignment: Vec<(u32, u32)>,
}

#[derive(Deserialize)]
struct JsonStep {
    span: [usize; 2],
    source: String,
    target: String,
    children: Vec<[usize; 2]>,
}

impl<'a> Line<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let line = if line.starts_with('{') { Self::json(line) } else { Self::text(line) }?;
        let Candidate { features, score, decoder_score, .. } = &line.candidate;
        let wrong = features
            .iter()
            .chain([score])
            .chain(decoder_score)
            .copied()
            .find(|value| value.is_nan() || value.abs() > MAX_VALUE);
        match wrong {
            Some(value) => {
                Err(format!("a score is {value}; it must be a number within ±{MAX_VALUE:e}"))
            }
            None => Ok(line),
        }
    }

    fn text(line: &'a str) -> Result<Self, String> {
        let expected = "expected \"id ||| translation ||| features ||| score\"";
        let (id, rest) = line.split_once(SEPARATOR).ok_or(expected)?;
        let id = id.trim().parse().map_err(|_| format!("{expected}, with an id from 0"))?;
        let tokens: Vec<&str> = words(rest).collect();
        // Moses can add fields after the score.
        let mut fields = tokens.split(|&token| token == SEPARATOR);
        let (Some(text), Some(features), Some(&[score])) =
            (fields.next(), fields.next(), fields.next())
        else {
            return Err(expected.to_owned());
        };
        let text = text.iter().map(|word| unescape(word)).collect::<Vec<_>>().join(" ");
        let (labels, features) = labelled(features)?;
        let candidate = Candidate {
            text: text.clone(),
            features,
            score: number(score)?,
            decoder_score: None,
            derivation: Vec::new(),
        };
        Ok(Self { id, candidate, labels, shown: text, source: None, input: None })
    }

    fn json(line: &str) -> Result<Self, String> {
        let line: JsonLine = serde_json::from_str(line)
            .map_err(|cause| format!("not a candidate in JSON: {cause}"))?;
        if line.text.contains('\n') {
            return Err("a translation must be one line".to_owned());
        }
        let (mut labels, mut features) = (Vec::new(), Vec::new());
        for (at, (name, value)) in line.features.into_iter().enumerate() {
            features
                .push(value.as_f64().ok_or_else(|| format!("{name} is {value}, not a number"))?
                    as f32);
            labels.push((name.into(), at..at + 1));
        }
        // The format does not say which rule a link belongs to, so the first gets them all.
        let mut links: Vec<_> =
            line.alignment.iter().map(|link| (link.0 as usize, link.1 as usize)).collect();
        let step = |JsonStep { span, source, target, children }| {
            let children = children.iter().map(|child| child[0]..child[1]).collect();
            DerivationStep {
                span: span[0]..span[1],
                source,
                target,
                children,
                links: std::mem::take(&mut links),
                unknown_word: None,
            }
        };
        let candidate = Candidate {
            text: line.tokens.unwrap_or_else(|| line.text.clone()),
            features,
            score: line.score,
            decoder_score: line.decoder_score,
            derivation: line.derivation.into_iter().map(step).collect(),
        };
        Ok(Self {
            id: line.id,
            candidate,
            labels,
            shown: line.text,
            source: line.source,
            input: line.input,
        })
    }
}

/// Reads `a=1 b=2`, `a= 1 2`, `a: 1 2` and bare numbers.
fn labelled<'a>(tokens: &[&'a str]) -> Result<(Vec<Labelled<'a>>, Vec<f32>), String> {
    let (mut labels, mut values) = (Vec::<Labelled>::new(), Vec::new());
    for token in tokens {
        let (label, value) = match (token.strip_suffix(['=', ':']), token.rsplit_once('=')) {
            (Some(label), _) => (Some(label), None),
            (None, Some((label, value))) => (Some(label), Some(value)),
            (None, None) => (labels.is_empty().then_some("feature"), Some(*token)),
        };
        labels.extend(label.map(|label| (label.into(), values.len()..values.len())));
        if let (Some(value), Some(last)) = (value, labels.last_mut()) {
            values.push(number(value)?);
            last.1.end += 1;
        }
    }
    match labels.iter().find(|label| label.1.is_empty()) {
        Some((label, _)) => Err(format!("the feature {label} has no value")),
        None => Ok((labels, values)),
    }
}

fn number(token: &str) -> Result<f32, String> {
    token
        .parse()
        .map_err(|_| format!("{:?} is not a number", token.chars().take(40).collect::<String>()))
}

/// A `line` that was read from a list, with more `features` in its own dialect.
pub fn with_features(line: &str, features: &[(&str, f32)]) -> String {
    if let Ok(mut candidate @ serde_json::Value::Object(_)) = serde_json::from_str(line) {
        for &(name, value) in features {
            candidate["features"][name] = json_number(value);
        }
        return candidate.to_string();
    }
    let Range { start: from, end: to } = feature_field(line);
    let space =
        if words(&line[from..to]).any(|word| word.ends_with(['=', ':'])) { " " } else { "" };
    let added: String =
        features.iter().map(|(name, value)| format!("{name}={space}{value} ")).collect();
    [&line[..to], &added, &line[to..]].concat()
}

/// A `line` that was read from a list, with another total `score`. JSON keeps the decoder's too.
pub fn with_score(line: &str, score: f32) -> String {
    if let Ok(mut candidate @ serde_json::Value::Object(_)) = serde_json::from_str(line) {
        let before = std::mem::replace(&mut candidate["score"], json_number(score));
        if candidate["decoder_score"].is_null() {
            candidate["decoder_score"] = before;
        }
        return candidate.to_string();
    }
    let Some(old) = words(&line[feature_field(line).end..]).nth(1) else { return line.to_owned() };
    let start = offset(old, line);
    format!("{}{score}{}", &line[..start], &line[start + old.len()..])
}

/// From the separator before the features of a text `line` to the one after them.
fn feature_field(line: &str) -> Range<usize> {
    let after_id = line.find(SEPARATOR).map_or(0, |at| at + SEPARATOR.len());
    let mut separators = words(&line[after_id..]).filter(|&word| word == SEPARATOR);
    let mut next = || separators.next().map_or(line.len(), |separator| offset(separator, line));
    next()..next()
}

/// Where in `line` its slice `word` begins.
fn offset(word: &str, line: &str) -> usize {
    word.as_ptr().addr() - line.as_ptr().addr()
}

/// It goes through its text, since a float that is widened gains digits.
fn json_number(value: f32) -> serde_json::Value {
    value.to_string().parse().unwrap_or_default()
}
