//! The checks of a corpus, which every command that trains or tunes runs before its long work.
//!
//! They read [`Corpus`] values in any form: raw words, `hiero tokenize`'s tokens or another
//! tokenizer's. Give them the text before its case is folded, if that is at hand. They know no
//! language and use no random numbers. `docs/checks.md` explains the methods and their limits.

mod copies;
mod coverage;
mod fingerprint;
mod form;
mod lexicon;
mod pair_score;
mod slips;
mod stems;

use hiero_io::Error;

use crate::Corpus;

pub use coverage::{check_language_model, check_monolingual};
pub use fingerprint::{fingerprint, fingerprints, pair_fingerprint, pair_fingerprints, seen_pairs};
pub use form::form_warning;
pub use lexicon::Lexicon;

use stems::Stems;

/// Why a check refuses some text. Every refusal rests on a guess, so as an [`Error`] it also names
/// the flag `--skip-checks`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What is wrong, and in which files.
    pub cause: String,
}

impl From<Refusal> for Error {
    fn from(Refusal { cause }: Refusal) -> Self {
        Self::Invalid(format!("{cause}. If this is as you intend, --skip-checks goes on anyway"))
    }
}

/// Checks that the two sides of a training text are not one text, and that they pair up line by
/// line. Returns what they teach about their languages, for [`check_dev`].
pub fn check_training(source: &Corpus, target: &Corpus) -> Result<Lexicon, Refusal> {
    copies::check(source, target)?;
    let (source, target) = (Stems::new(source), Stems::new(target));
    let lexicon = Lexicon::learn(&source, &target);
    slips::check(&source, &target, &lexicon)?;
    Ok(lexicon)
}

/// Checks the same of a dev or test source and one of its references. The `lexicon` of the training
/// text makes the check keener; without it, the set is judged by what it teaches itself.
pub fn check_dev(
    source: &Corpus,
    reference: &Corpus,
    lexicon: Option<&Lexicon>,
) -> Result<(), Refusal> {
    let Some(lexicon) = lexicon else { return check_training(source, reference).map(drop) };
    copies::check(source, reference)?;
    slips::check(&Stems::new(source), &Stems::new(reference), lexicon)
}

/// The names of two sides, for a message. The sides of a bitext file may have one name.
fn both_names(source: &Corpus, target: &Corpus) -> String {
    if source.name() == target.name() {
        format!("the source and target from {}", source.name())
    } else {
        format!("{} and {}", source.name(), target.name())
    }
}

/// How often each word of the vocabulary of `corpus` occurs, with the word.
fn word_counts(corpus: &Corpus) -> Vec<(&str, usize)> {
    let mut counts: Vec<_> = corpus.vocabulary().iter().map(|word| (word, 0)).collect();
    for word in corpus.tokens() {
        let (_, count) = &mut counts[word.index()];
        *count += 1;
    }
    counts
}
