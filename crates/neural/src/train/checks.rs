//! Applies the corpus checks of [`hiero_corpus::checks`] to a run's training corpora and dev sets.

use std::collections::BTreeSet;

use hiero_corpus::Corpus;
use hiero_corpus::checks::{Refusal, check_dev, check_training, preprocessing_warning, seen_pairs};
use hiero_io::Result;
use hiero_metrics::Document;
use hiero_tokenize::Reader;
use itertools::Itertools;

use super::reporter::Reporter;
use crate::manifest::Manifest;
use crate::parallel_text::LanguageFile;

/// Checks the tokenized `corpora` and the raw `dev_texts`, which were read from the files `pairs`
/// and `dev`. Each corpus and each dev set is two documents, one for each side. It also removes
/// from the dev sets any pair that occurs in the training text.
pub fn check(
    (pairs, corpora): (&[[LanguageFile; 2]], &[Vec<Document>]),
    (dev, dev_texts): (&[[LanguageFile; 2]], &mut [Vec<Document>]),
    manifest: &Manifest,
    reporter: &dyn Reporter,
) -> Result<()> {
    let tokenized = |(file, side): (&LanguageFile, &Document)| {
        let conventions = manifest.conventions(manifest.language(&file.language)?);
        let lines = side.iter().map(|line| Reader::new(manifest.text, &conventions).tokens(line));
        Ok(Corpus::from_lines(&side.name, lines).with_outline(&side.outline))
    };
    let dev_sides = dev
        .iter()
        .zip(&*dev_texts)
        .map(|(files, sides)| files.iter().zip(sides).map(tokenized).collect());
    let dev_sides = dev_sides.collect::<Result<Vec<Vec<_>>>>()?;
    // For each dev set, the indices of its pairs that occur in a training corpus.
    let mut seen = vec![BTreeSet::new(); dev.len()];
    // Each dev set is checked once: with the lexicon learned from the first corpus in its two
    // languages, or after the loop if there is no such corpus.
    let mut is_checked = vec![false; dev.len()];
    for (files, sides) in pairs.iter().zip(corpora) {
        let [source, target] = [&sides[0], &sides[1]]
            .map(|side| Corpus::from_lines(&side.name, side.iter()).with_outline(&side.outline));
        let lexicon = check_training(&source, &target)?;
        for (set, (dev_files, dev_sides)) in dev.iter().zip(&dev_sides).enumerate() {
            let side = |file: &LanguageFile| {
                let index = dev_files.iter().position(|other| other.language == file.language)?;
                Some(&dev_sides[index])
            };
            let [Some(dev_source), Some(reference)] = files.each_ref().map(side) else { continue };
            seen[set].extend(seen_pairs(
                &source,
                &target,
                dev_source,
                std::slice::from_ref(reference),
            ));
            if !std::mem::replace(&mut is_checked[set], true) {
                check_dev(dev_source, reference, Some(&lexicon))?;
                let warnings = [
                    preprocessing_warning(&source, dev_source),
                    preprocessing_warning(&target, reference),
                ];
                warnings.iter().flatten().for_each(|warning| reporter.warn(warning));
            }
        }
    }
    for (sides, _) in dev_sides.iter().zip(is_checked).filter(|(_, is_checked)| !is_checked) {
        check_dev(&sides[0], &sides[1], None)?;
    }
    dev_texts
        .iter_mut()
        .zip(seen)
        .try_for_each(|(sides, seen)| remove_seen_lines(sides, &seen, reporter))
}

/// Removes the `seen` lines from both `sides` of a dev set. The dev set selects the best weights,
/// and training sentences in it would favour the weights that overfit most.
fn remove_seen_lines(
    sides: &mut [Document],
    seen: &BTreeSet<usize>,
    reporter: &dyn Reporter,
) -> Result<()> {
    let (name, count) = (&sides[0].name, sides[0].lines.len());
    if seen.len() == count {
        let cause = format!("{name}: all the sentences of this dev set are in the training text");
        return Err(Refusal { cause }.into());
    } else if !seen.is_empty() {
        reporter.warn(&format!(
            "{name}: {} of its {count} sentences are in the training text, and are left out of validation",
            seen.len()
        ));
        let kept = (0..count).filter(|line| !seen.contains(line)).collect_vec();
        for side in sides {
            side.lines = kept.iter().map(|&line| std::mem::take(&mut side.lines[line])).collect();
            side.outline = side.outline.select(&kept);
        }
    }
    Ok(())
}
