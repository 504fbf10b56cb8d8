//! The data of the *sentence browser*, the part of the page that shows each sentence with its
//! references and every system's translation. It is embedded as JSON, which `assets/browser.js`
//! reads.

use std::ops::Range;

use hiero_io::escape_controls;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::matching_spans::Matcher;
use crate::{Comparison, Derivation};

#[derive(Serialize)]
pub(super) struct BrowserData<'a> {
    source: Option<&'a [String]>,
    references: Vec<&'a [String]>,
    metrics: Vec<Metric>,
    systems: Vec<System<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    label: &'static str,
    lower_is_better: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct System<'a> {
    lines: &'a [String],
    /// For each line, the runs of words that also occur in a reference of that sentence, which the
    /// browser highlights. They are flattened to start, end, start, end and so on. Offsets are in
    /// UTF-16 code units, and ends are exclusive. Against the reference `saw twice the cat`, the
    /// line `saw the cat` has `[0, 3, 4, 11]`.
    matches: Vec<Vec<usize>>,
    /// For each metric, each line's score times 100, rounded: a BLEU of 36.42 is 3642.
    scores: Vec<Vec<i64>>,
    /// The index of each line that is not in the references' language, with the name of the
    /// language that it is in. It is `None` if no such check was made.
    wrong_language: Option<Vec<(usize, String)>>,
    /// The rules that produced each line. It is empty if the output was plain text.
    derivations: &'a [Derivation],
}

impl<'a> BrowserData<'a> {
    pub fn new(comparison: &'a Comparison) -> Self {
        let inputs = &comparison.inputs;
        let references = inputs.references.iter().map(|text| &text.lines[..]).collect_vec();
        let matcher = |line: usize| {
            Matcher::new(comparison.preprocessing, references.iter().map(|lines| &*lines[line]))
        };
        let matchers: Vec<_> = (0..comparison.sentences).into_par_iter().map(matcher).collect();
        let systems = inputs.systems.iter().zip(&comparison.systems).map(|(system, results)| {
            let lines = &system.translations.lines;
            let matches = lines.par_iter().zip(&matchers);
            let hundredths = |scores: &Vec<f64>| {
                scores.iter().map(|score| (100.0 * score).round() as i64).collect()
            };
            let wrong_language = results.wrong_language.as_ref().map(|wrong| {
                let named = |(line, &language): (usize, &Option<usize>)| {
                    let (name, _) = &wrong.languages[language?];
                    Some((line, escape_controls(name)))
                };
                wrong.lines.iter().enumerate().filter_map(named).collect()
            });
            System {
                lines,
                matches: matches
                    .map(|(line, matcher)| utf16_boundaries(line, matcher.spans(line)))
                    .collect(),
                scores: results.sentence_scores.iter().map(hundredths).collect(),
                wrong_language,
                derivations: &system.derivations,
            }
        });
        let metrics = comparison.systems[0].metrics.iter();
        Self {
            source: inputs.source.as_ref().map(|text| &text.lines[..]),
            metrics: metrics
                .map(|metric| Metric {
                    label: metric.label,
                    lower_is_better: metric.lower_is_better,
                })
                .collect(),
            systems: systems.collect(),
            references,
        }
    }
}

/// Converts the byte ranges `spans` to a flat list of offsets in UTF-16 code units, by which
/// JavaScript indexes a string.
fn utf16_boundaries(line: &str, spans: Vec<Range<usize>>) -> Vec<usize> {
    let (mut bytes, mut units) = (0, 0);
    let convert = |boundary| {
        units += line[bytes..boundary].encode_utf16().count();
        bytes = boundary;
        units
    };
    spans.into_iter().flat_map(|range| [range.start, range.end]).map(convert).collect()
}
