//! Encodes a training corpus as subwords, and skips the pairs that cannot be trained on.

use hiero_io::{Error, Result};
use hiero_metrics::Document;
use itertools::Itertools;
use rayon::prelude::*;

use super::data::{DirectedCorpus, has_trainable_lengths};
use super::reporter::Reporter;
use crate::model::Model;
use crate::parallel_text::LanguageFile;
use crate::shape::MAX_SUBWORDS;
use crate::vocabulary::SubwordId;

/// A pair as subwords.
struct EncodedPair {
    /// Its index in the corpus.
    index: usize,
    source: Vec<SubwordId>,
    target: Vec<SubwordId>,
}

/// Encodes the two tokenized sides in `corpus`. Warns of skipped pairs, and fails if none is left.
pub fn encode(
    model: &Model,
    files: &[LanguageFile; 2],
    corpus: Vec<Document>,
    reporter: &dyn Reporter,
) -> Result<DirectedCorpus> {
    let vocabulary = &model.vocabulary;
    let encode = |side: usize| corpus[side].lines.par_iter().map(|line| vocabulary.encode(line));
    let pair = |(index, (source, target))| EncodedPair { index, source, target };
    let mut pairs: Vec<EncodedPair> = encode(0).zip(encode(1)).enumerate().map(pair).collect();
    let report = |skipped: &[EncodedPair], kept: usize, reason: String| {
        let names = format!("{} and {}", corpus[0].name, corpus[1].name);
        if kept == 0 {
            return Err(Error::Invalid(format!("{names}: every pair has {reason}")));
        } else if let Some(first) = skipped.first() {
            let (count, line) = (skipped.len(), corpus[0].outline.line(first.index));
            reporter.warn(&format!(
                "{names}: skipped {count} pairs with {reason}, the first at line {line}"
            ));
        }
        Ok(())
    };
    let unusable = pairs
        .extract_if(.., |pair| !has_trainable_lengths(&pair.source, &pair.target))
        .collect_vec();
    let reason = format!("a side that is empty or has over {MAX_SUBWORDS} subwords");
    report(&unusable, pairs.len(), reason)?;

    // Search never outputs the unknown token, so a model must not learn to predict it.
    let has_unknown = |ids: &[SubwordId]| ids.contains(&vocabulary.unknown());
    let with_unknown = pairs
        .extract_if(.., |pair| has_unknown(&pair.source) || has_unknown(&pair.target))
        .collect_vec();
    // A few of the unknown characters, for the message. Only the vocabulary of an `--init` model
    // can lack any, since a new one is learned from this text.
    let examples = with_unknown
        .iter()
        .flat_map(|pair| corpus.iter().flat_map(move |side| side.lines[pair.index].chars()))
        .unique()
        .filter(|character| has_unknown(&vocabulary.encode(&character.to_string())))
        .take(5)
        .map(|character| format!("{character:?}"))
        .join(", ");
    let reason = format!("characters that the --init model lacks, such as {examples}");
    report(&with_unknown, pairs.len(), reason)?;

    let (sources, targets) = pairs.into_iter().map(|pair| (pair.source, pair.target)).unzip();
    let language = |side: usize| model.manifest.language(&files[side].language);
    Ok(DirectedCorpus::of_trainable_pairs((language(0)?, sources), (language(1)?, targets)))
}
