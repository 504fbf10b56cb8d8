//! Parses one line of an N-best list, in the text dialects of cdec, Joshua and Moses, or in hiero's
//! JSON.

use std::sync::Arc;

use std::borrow::Cow;
use std::ops::Range;

use hiero_corpus::unescape;
use hiero_io::words;
use serde::Deserialize;

use crate::candidate::{Candidate, DerivationStep};

pub(crate) const SEPARATOR: &str = "|||";
/// Far above any real feature, and low enough that sums of products stay finite.
const MAX_VALUE: f32 = 1e12;

/// A feature's name as a line gives it. In Moses' dialect, one label can have several values.
pub(crate) struct Label<'a> {
    pub name: Cow<'a, str>,
    /// The indices of its values among the features of the line's candidate.
    pub values: Range<usize>,
}

pub(crate) struct ParsedLine<'a> {
    /// The sentence's index.
    pub id: usize,
    /// Its feature values are in the order of the line.
    pub candidate: Candidate,
    pub labels: Vec<Label<'a>>,
    /// The detokenized text if the line has one, and else the candidate's tokens.
    pub detokenized: String,
    /// As in [`NbestList::source`](crate::NbestList::source).
    pub source: Option<String>,
    /// As in [`NbestList::input`](crate::NbestList::input).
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

impl<'a> ParsedLine<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let line =
            if line.starts_with('{') { Self::parse_json(line) } else { Self::parse_text(line) }?;
        let Candidate { features, score, decoder_score, .. } = &line.candidate;
        let out_of_range = features
            .iter()
            .chain([score])
            .chain(decoder_score)
            .copied()
            .find(|value| value.is_nan() || value.abs() > MAX_VALUE);
        match out_of_range {
            Some(value) => {
                Err(format!("a score is {value}; it must be a number within ±{MAX_VALUE:e}"))
            }
            None => Ok(line),
        }
    }

    fn parse_text(line: &'a str) -> Result<Self, String> {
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
        // hiero writes a backslash before a word that would be read as syntax, such as `|||`.
        let text = text.iter().map(|word| unescape(word)).collect::<Vec<_>>().join(" ");
        let (labels, features) = parse_features(features)?;
        let candidate = Candidate {
            text: text.clone(),
            features,
            score: parse_number(score)?,
            ..Candidate::default()
        };
        Ok(Self { id, candidate, labels, detokenized: text, source: None, input: None })
    }

    fn parse_json(line: &str) -> Result<Self, String> {
        let line: JsonLine = serde_json::from_str(line)
            .map_err(|cause| format!("not a candidate in JSON: {cause}"))?;
        if line.text.contains('\n') {
            return Err("a translation must be one line".to_owned());
        }
        let (mut labels, mut features) = (Vec::new(), Vec::new());
        for (index, (name, value)) in line.features.into_iter().enumerate() {
            let number =
                value.as_f64().ok_or_else(|| format!("{name} is {value}, not a number"))?;
            features.push(number as f32);
            labels.push(Label { name: name.into(), values: index..index + 1 });
        }
        // The format does not record which step a link belongs to, so the first step gets them all.
        let mut links: Vec<_> = line
            .alignment
            .iter()
            .map(|&(source, target)| (source as usize, target as usize))
            .collect();
        let step = |JsonStep { span: [start, end], source, target, children }| {
            let children = children.iter().map(|&[start, end]| start..end).collect();
            DerivationStep {
                span: start..end,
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
            derivation: line.derivation.into_iter().map(step).map(Arc::new).collect(),
            ..Candidate::default()
        };
        Ok(Self {
            id: line.id,
            candidate,
            labels,
            detokenized: line.text,
            source: line.source,
            input: line.input,
        })
    }
}

/// Parses `a=1 b=2`, `a= 1 2`, `a: 1 2` and bare numbers into labels and values. Numbers that come
/// before any label get the label `feature`.
fn parse_features<'a>(tokens: &[&'a str]) -> Result<(Vec<Label<'a>>, Vec<f32>), String> {
    let (mut labels, mut values) = (Vec::<Label>::new(), Vec::new());
    for token in tokens {
        let (label, value) = match (token.strip_suffix(['=', ':']), token.rsplit_once('=')) {
            (Some(label), _) => (Some(label), None),
            (None, Some((label, value))) => (Some(label), Some(value)),
            (None, None) => (labels.is_empty().then_some("feature"), Some(*token)),
        };
        let start = values.len();
        labels.extend(label.map(|name| Label { name: name.into(), values: start..start }));
        if let (Some(value), Some(last)) = (value, labels.last_mut()) {
            values.push(parse_number(value)?);
            last.values.end += 1;
        }
    }
    match labels.iter().find(|label| label.values.is_empty()) {
        Some(Label { name, .. }) => Err(format!("the feature {name} has no value")),
        None => Ok((labels, values)),
    }
}

fn parse_number(token: &str) -> Result<f32, String> {
    token
        .parse()
        .map_err(|_| format!("{:?} is not a number", token.chars().take(40).collect::<String>()))
}
