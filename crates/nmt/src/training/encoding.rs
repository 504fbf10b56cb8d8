//! A corpus as subwords, less the pairs that cannot be learned from.

use hiero_console::Console;
use hiero_text::{Error, Result};
use itertools::Itertools;
use rayon::prelude::*;

use super::Corpus;
use super::data::{Direction, is_usable};
use crate::analysis::LanguageFile;
use crate::batch::MAX_SUBWORDS;
use crate::model::Model;

/// A corpus's usable pairs, with a warning of the others.
pub fn encode(
    model: &Model,
    files: &[LanguageFile; 2],
    corpus: Corpus,
    console: &Console,
) -> Result<Direction> {
    let vocabulary = &model.vocabulary;
    let [mut sources, targets] = [0, 1].map(|side| {
        corpus[side].lines.par_iter().map(|line| vocabulary.encode(line)).collect::<Vec<_>>()
    });
    let names = format!("{} and {}", corpus[0].name, corpus[1].name);
    let pairs = sources.len();
    let report = |skipped: &[usize], is_all: bool, reason: String| {
        if is_all {
            return Err(Error::Invalid(format!("{names}: every pair has {reason}")));
        } else if let Some(&first) = skipped.first() {
            let (count, line) = (skipped.len(), corpus[0].outline.line(first));
            console.warn(&format!(
                "{names}: skipped {count} pairs with {reason}, the first at line {line}"
            ));
        }
        Ok(())
    };
    let (usable, unusable): (Vec<_>, Vec<_>) =
        (0..pairs).partition(|&at| is_usable(&sources[at], &targets[at]));
    let reason = format!("a side that is empty or has over {MAX_SUBWORDS} subwords");
    report(&unusable, usable.is_empty(), reason)?;

    // Search never gives the unknown character, so a model that has learned to write it is stuck.
    let unknown = vocabulary.unknown();
    let is_foreign =
        |at: &usize| sources[*at].contains(&unknown) || targets[*at].contains(&unknown);
    let foreign = usable.iter().copied().filter(is_foreign).collect_vec();
    let examples = foreign
        .iter()
        .flat_map(|&at| corpus.iter().flat_map(move |side| side.lines[at].chars()))
        .unique()
        .filter(|character| vocabulary.encode(&character.to_string()).contains(&unknown))
        .take(5)
        .map(|character| format!("{character:?}"))
        .join(", ");
    let reason = format!("characters that the --init model lacks, such as {examples}");
    report(&foreign, foreign.len() == usable.len(), reason)?;
    foreign.into_iter().for_each(|at| sources[at].clear());

    let language = |side: usize| model.manifest.language(&files[side].language);
    Ok(Direction::usable((language(0)?, sources), (language(1)?, targets)))
}
