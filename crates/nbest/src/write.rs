//! Writes candidates, one to a line, as Moses' N-best text or as JSON.

use std::io::{self, Write};
use std::ops::Range;

use hiero_corpus::escape;
use hiero_io::words;
use serde::{Serialize, Serializer};

use crate::candidate::Candidate;

/// Writes `id ||| text ||| Name= value ... ||| score`. A word that would be read as syntax, such as
/// `|||` or `<s>`, gets a backslash before it.
pub fn write_moses(
    out: &mut impl Write,
    id: usize,
    names: &[String],
    candidate: &Candidate,
) -> io::Result<()> {
    write!(out, "{id} |||")?;
    for word in words(&candidate.text) {
        write!(out, " {}", escape(word))?;
    }
    // An empty field still has a space on each side, for readers that split on " ||| ".
    out.write_all(if candidate.text.is_empty() { b"  |||" } else { b" |||" })?;
    for (name, value) in names.iter().zip(&candidate.features) {
        write!(out, " {name}= {value}")?;
    }
    writeln!(out, " ||| {}", candidate.score)
}

#[derive(Serialize)]
struct JsonCandidate<'a> {
    id: usize,
    source: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a str>,
    text: &'a str,
    tokens: &'a str,
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    decoder_score: Option<f32>,
    #[serde(serialize_with = "serialize_features")]
    features: (&'a [String], &'a [f32]),
    derivation: Vec<JsonStep<'a>>,
    alignment: Vec<(usize, usize)>,
}

#[derive(Serialize)]
struct JsonStep<'a> {
    span: [usize; 2],
    source: &'a str,
    target: &'a str,
    children: Vec<[usize; 2]>,
}

/// Serializes feature names and values as a map.
fn serialize_features<S: Serializer>(
    (names, values): &(&[String], &[f32]),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(names.iter().zip(*values))
}

/// Writes one JSON object.
///
/// `source` is the tokenized sentence to which spans and links refer. For a pivot, which chains two
/// systems, that is the first system's output, and `input` is the user's tokenized sentence. `text`
/// is the detokenized candidate.
pub fn write_json(
    out: &mut impl Write,
    id: usize,
    names: &[String],
    (source, input): (&str, Option<&str>),
    text: &str,
    candidate: &Candidate,
) -> io::Result<()> {
    let bounds = |span: &Range<usize>| [span.start, span.end];
    let steps = candidate.derivation.iter().map(|step| JsonStep {
        span: bounds(&step.span),
        source: &step.source,
        target: &step.target,
        children: step.children.iter().map(bounds).collect(),
    });
    let line = JsonCandidate {
        id,
        source,
        input,
        text,
        tokens: &candidate.text,
        score: candidate.score,
        decoder_score: candidate.decoder_score,
        features: (names, &candidate.features),
        derivation: steps.collect(),
        alignment: candidate.alignment(),
    };
    serde_json::to_writer(&mut *out, &line)?;
    writeln!(out)
}
