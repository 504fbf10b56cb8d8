//! Puts a translation that was given for a whole sentence at the head of its N-best list.

use std::ops::Range;
use std::sync::Arc;

use hiero_grammar::{source_text, target_text};
use hiero_io::words;
use hiero_nbest::{Candidate, DerivationStep};

use crate::decoder::Decoder;
use crate::request::{GivenTranslation, Request, SourceWord};

/// The list for the sentence at `span` of `line`: `given`, as the one rule of its derivation, and
/// then the `others`. Their scores are lowered together as far as is needed to keep the list sorted.
pub(crate) fn with_given_first(
    decoder: &Decoder,
    given: &GivenTranslation,
    (line, span): (&[SourceWord], Range<usize>),
    mut others: Vec<Candidate>,
    request: Request,
) -> Vec<Candidate> {
    let step = || DerivationStep {
        span: span.clone(),
        source: source_text(line[span.clone()].iter().map(|word| Some(word.key))),
        target: target_text(words(&given.text), 0, false),
        children: Vec::new(),
        links: given.links.iter().map(|&(source, target)| (span.start + source, target)).collect(),
        unknown_word: None,
    };
    let derivation = Vec::from_iter(request.derivations.then(|| Arc::new(step())));
    let features = decoder.features_of_whole(words(&given.text));
    let score = decoder.weights().score(&features);
    others.retain(|other| other.text != given.text);
    let excess = others.first().map_or(0.0, |best| (best.score - score).max(0.0));
    others.iter_mut().for_each(|other| other.score = (other.score - excess).min(score));
    others.insert(
        0,
        Candidate { text: given.text.clone(), features, score, derivation, ..Candidate::default() },
    );
    others.truncate(request.nbest);
    others
}
