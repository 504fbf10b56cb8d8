//! A corpus as subwords, less the pairs that cannot be learned from.

use hiero_cli::Console;
use hiero_io::{Error, Result};
use hiero_metrics::Document;
use hiero_neural::{Id, LanguageFile, MAX_SUBWORDS};
use itertools::Itertools;
use rayon::prelude::*;

use super::data::{Direction, is_usable};
use crate::model::Model;

/// A pair, after its place in the corpus.
type Numbered = (usize, (Vec<Id>, Vec<Id>));

/// A corpus's usable pairs, with a warning of the others.
pub fn encode(
    model: &Model,
    files: &[LanguageFile; 2],
    corpus: Vec<Document>,
    console: &Console,
) -> Result<Direction> {
    let vocabulary = &model.core.vocabulary;
    let encode = |side: usize| corpus[side].lines.par_iter().map(|line| vocabulary.encode(line));
    let mut pairs: Vec<Numbered> = encode(0).zip(encode(1)).enumerate().collect();
    let report = |skipped: &[Numbered], kept: usize, reason: String| {
        let names = format!("{} and {}", corpus[0].name, corpus[1].name);
        if kept == 0 {
            return Err(Error::Invalid(format!("{names}: every pair has {reason}")));
        } else if let Some(&(first, _)) = skipped.first() {
            let (count, line) = (skipped.len(), corpus[0].outline.line(first));
            console.warn(&format!(
                "{names}: skipped {count} pairs with {reason}, the first at line {line}"
            ));
        }
        Ok(())
    };
    let unusable = pairs.extract_if(.., |(_, (a, b))| !is_usable(a, b)).collect_vec();
    let reason = format!("a side that is empty or has over {MAX_SUBWORDS} subwords");
    report(&unusable, pairs.len(), reason)?;

    // Search never gives the unknown character, so a model that has learned to write it is stuck.
    let is_foreign = |ids: &[Id]| ids.contains(&vocabulary.unknown());
    let foreign = pairs.extract_if(.., |(_, (a, b))| is_foreign(a) || is_foreign(b)).collect_vec();
    let examples = foreign
        .iter()
        .flat_map(|&(at, _)| corpus.iter().flat_map(move |side| side.lines[at].chars()))
        .unique()
        .filter(|character| is_foreign(&vocabulary.encode(&character.to_string())))
        .take(5)
        .map(|character| format!("{character:?}"))
        .join(", ");
    let reason = format!("characters that the --init model lacks, such as {examples}");
    report(&foreign, pairs.len(), reason)?;

    let (sources, targets) = pairs.into_iter().map(|(_, pair)| pair).unzip();
    let language = |side: usize| model.core.manifest.language(&files[side].language);
    Ok(Direction::usable((language(0)?, sources), (language(1)?, targets)))
}
