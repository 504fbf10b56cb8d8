//! Hands the pairs that a model has learned on to the model that replaces it. They are in no
//! training text, and must outlive it.

use std::path::Path;

use hiero_formats::is_same_language;
use hiero_grammar::Grammar;
use hiero_io::Result;
use hiero_tokenize::casing::folded;

use crate::model::files::{FIRST_LEG, GRAMMAR};
use crate::model::journal::{Record, copy_records};
use crate::model::manifest::Manifest;

/// Copies the pairs of the `old` model to the `new` one. Those that a pivot has from one of its
/// legs belong to that leg's own model, and are left out.
pub(crate) fn hand_over(old: &Path, new: &Path) -> Result<()> {
    copy_records(old, new, |records| {
        records.retain(|record| !record.from_pivot);
        if !records.is_empty() && has_other_languages(records, [old, new]) {
            records.iter_mut().for_each(|record| record.is_foreign = true);
        }
    })
}

/// Where the models do not record their languages, the new one has others if it knows less than
/// half as many of the words of one side of the `records` as the old one does.
fn has_other_languages(records: &[Record], models: [&Path; 2]) -> bool {
    if let [Some(old), Some(new)] = models.map(|it| Manifest::read_unchecked(it).ok()?.languages) {
        return !(is_same_language(&old.from, &new.from) && is_same_language(&old.to, &new.to));
    }
    match models.map(|model| known_words(records, model)) {
        [Ok(old), Ok(new)] => old.into_iter().zip(new).any(|(old, new)| 2 * new < old),
        _ => false,
    }
}

/// How many of the source words and of the target words of `records` are known to `model`.
fn known_words(records: &[Record], model: &Path) -> Result<[usize; 2]> {
    let grammar = Grammar::open(&model.join(GRAMMAR))?;
    let first_leg = Some(model.join(FIRST_LEG).join(GRAMMAR)).filter(|path| path.exists());
    let first_leg = first_leg.map(|path| Grammar::open(&path)).transpose()?;
    let count = |side: fn(&Record) -> &str, vocabulary: &hiero_corpus::StoredVocabulary| {
        let texts = records.iter().filter(|record| !record.is_foreign).map(side);
        let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphabetic()));
        words
            .filter(|word| vocabulary.id(word).or_else(|| vocabulary.id(&folded(word))).is_some())
            .count()
    };
    Ok([
        count(|record| &record.source, first_leg.as_ref().unwrap_or(&grammar).source_words()),
        count(|record| &record.target, grammar.target_words()),
    ])
}
