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
    links: Vec<JsonLink>,
    unknown_words: Vec<[usize; 2]>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    memory: Vec<JsonMemory<'a>>,
}

#[derive(Serialize)]
struct JsonMemory<'a> {
    source: [usize; 2],
    origin: &'a str,
}

#[derive(Serialize)]
struct JsonLink {
    source: [usize; 2],
    target: [usize; 2],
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

/// What a JSON object says besides its candidate. Ranges count bytes.
#[derive(Clone, Copy, Default)]
pub struct JsonContext<'a> {
    /// The tokens to which the candidate's spans and links refer. For a pivot, which chains two
    /// systems, they are the first system's output.
    pub source: &'a str,
    /// For a pivot, the tokens of the user's line.
    pub input: Option<&'a str>,
    /// The candidate as text.
    pub text: &'a str,
    /// The links, each as a range of the user's line and a range of `text`.
    pub links: &'a [[Range<usize>; 2]],
    /// The ranges of the user's line that had no translation.
    pub unknown_words: &'a [Range<usize>],
    /// The ranges of the user's line whose translation is from a translation memory, each with that
    /// memory's name.
    pub memory: &'a [(Range<usize>, &'a str)],
}

/// Writes one JSON object.
pub fn write_json(
    out: &mut impl Write,
    id: usize,
    names: &[String],
    context: JsonContext,
    candidate: &Candidate,
) -> io::Result<()> {
    let JsonContext { source, input, text, links, unknown_words, memory } = context;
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
        links: links
            .iter()
            .map(|[source, target]| JsonLink { source: bounds(source), target: bounds(target) })
            .collect(),
        unknown_words: unknown_words.iter().map(bounds).collect(),
        memory: memory
            .iter()
            .map(|(source, origin)| JsonMemory { source: bounds(source), origin })
            .collect(),
    };
    serde_json::to_writer(&mut *out, &line)?;
    writeln!(out)
}
