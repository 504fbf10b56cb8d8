//! Sanity checks of a corpus, which every command that trains or tunes runs before its long work.
//!
//! They accept a [`Corpus`] of raw words, of `hiero tokenize`'s tokens or of another tokenizer's.
//! Pass the text before lowercasing, where that is available. The checks are language-independent
//! and deterministic. `docs/checks.md` explains the methods and their limits.

mod fingerprint;
mod identical_sides;
mod lexicon;
mod lm_coverage;
mod misalignment;
mod pair_score;
mod preprocessing;
mod refusal;
mod sampling;
mod stems;

pub use fingerprint::{fingerprint, fingerprints, pair_fingerprint, pair_fingerprints, seen_pairs};
pub use lexicon::Lexicon;
pub use lm_coverage::{check_language_model, check_monolingual};
pub use preprocessing::preprocessing_warning;
pub use refusal::Refusal;

use crate::Corpus;
use stems::StemmedCorpus;

/// Checks that the two sides of a training corpus are not the same text, and that they are aligned
/// line by line. Returns the lexicon that was learned from them, for [`check_dev`].
pub fn check_training(source: &Corpus, target: &Corpus) -> Result<Lexicon, Refusal> {
    identical_sides::check(source, target)?;
    let (source, target) = (StemmedCorpus::new(source), StemmedCorpus::new(target));
    let lexicon = Lexicon::learn(&source, &target);
    misalignment::check(&source, &target, &lexicon)?;
    Ok(lexicon)
}

/// Like [`check_training`], for a dev or test source and one of its references. The training
/// corpus's `lexicon` makes the check more sensitive. If none is given, one is learned from
/// `source` and `reference`.
pub fn check_dev(
    source: &Corpus,
    reference: &Corpus,
    lexicon: Option<&Lexicon>,
) -> Result<(), Refusal> {
    let Some(lexicon) = lexicon else { return check_training(source, reference).map(drop) };
    identical_sides::check(source, reference)?;
    misalignment::check(&StemmedCorpus::new(source), &StemmedCorpus::new(reference), lexicon)
}
