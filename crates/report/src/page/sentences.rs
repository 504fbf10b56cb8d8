//! The data of the sentence browser, as `assets/browser.js` reads it.

use std::ops::Range;

use hiero_io::visible;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::matches::Matcher;
use crate::{Comparison, Derivation};

#[derive(Serialize)]
pub(super) struct Sentences<'a> {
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
    /// For each line, the starts and ends of its matching stretches.
    matches: Vec<Vec<usize>>,
    /// For each metric, each line's score in hundredths.
    scores: Vec<Vec<i64>>,
    /// The lines in a wrong language, each with that language.
    wrong_language: Option<Vec<(usize, String)>>,
    derivations: &'a [Derivation],
}

impl<'a> Sentences<'a> {
    pub fn new(comparison: &'a Comparison) -> Self {
        let inputs = &comparison.inputs;
        let references = inputs.references.iter().map(|text| &text.lines[..]).collect_vec();
        let matcher = |line: usize| {
            Matcher::new(comparison.reading, references.iter().map(|lines| &*lines[line]))
        };
        let matchers: Vec<_> = (0..comparison.sentences).into_par_iter().map(matcher).collect();
        let systems = inputs.systems.iter().zip(&comparison.systems).map(|(system, outcome)| {
            let lines = &system.translations.lines;
            let matches = lines.par_iter().zip(&matchers);
            let hundredths = |scores: &Vec<f64>| {
                scores.iter().map(|score| (100.0 * score).round() as i64).collect()
            };
            let wrong_language = outcome.wrong_language.as_ref().map(|wrong| {
                let named = |(line, &language): (usize, &Option<usize>)| {
                    Some((line, visible(&wrong.languages[language?].0)))
                };
                wrong.lines.iter().enumerate().filter_map(named).collect()
            });
            System {
                lines,
                matches: matches
                    .map(|(line, matcher)| edges(line, matcher.stretches(line)))
                    .collect(),
                scores: outcome.sentence_scores.iter().map(hundredths).collect(),
                wrong_language,
                derivations: &system.derivations,
            }
        });
        let metrics = comparison.systems[0].metrics.iter();
        Self {
            source: inputs.source.as_ref().map(|text| &text.lines[..]),
            metrics: metrics
                .map(|one| Metric { label: one.label, lower_is_better: one.lower_is_better })
                .collect(),
            systems: systems.collect(),
            references,
        }
    }
}

/// The edges of `stretches` in UTF-16 units, by which JavaScript indexes a string.
fn edges(line: &str, stretches: Vec<Range<usize>>) -> Vec<usize> {
    let (mut bytes, mut units) = (0, 0);
    let convert = |edge| {
        units += line[bytes..edge].encode_utf16().count();
        bytes = edge;
        units
    };
    stretches.into_iter().flat_map(|range| [range.start, range.end]).map(convert).collect()
}
