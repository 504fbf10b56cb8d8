//! Chooses the length penalty of beam search on the dev sets. With the plain one, the translations
//! of a small model are too short.

use super::validation::{DevSets, mean};
use crate::beam::BeamSearch;
use crate::translator::Translator;

/// The penalties to try after the default one.
const GREATER_PENALTIES: [f32; 3] = [1.5, 2.0, 2.5];
/// A smaller gain in BLEU is taken for chance.
const MIN_GAIN: f64 = 0.05;

pub fn choose_length_penalty(translator: &Translator, dev: &DevSets) -> f32 {
    let bleu = |length_penalty| {
        mean(&dev.bleu(translator, BeamSearch { length_penalty, ..BeamSearch::default() }))
    };
    let mut best = BeamSearch::default().length_penalty;
    let mut best_bleu = bleu(best);
    for penalty in GREATER_PENALTIES {
        let found = bleu(penalty);
        if found >= best_bleu + MIN_GAIN {
            (best, best_bleu) = (penalty, found);
        }
    }
    best
}
