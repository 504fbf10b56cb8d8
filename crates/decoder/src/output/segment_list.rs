//! The N-best list of one segment of a line, reranked if that was asked for. A short line is one
//! segment.

use std::sync::Arc as Shared;

use hiero_grammar::RuleSource;
use hiero_nbest::{Candidate, DerivationStep};
use rustc_hash::FxHashMap;

use super::derivation::PathReader;
use crate::options::OptionId;
use crate::request::Reranking;
use crate::search::{ApplicationId, Arc};

/// All that a derivation step, the use of one rule, depends on. Candidates share the steps that
/// have equal keys.
#[derive(PartialEq, Eq, Hash)]
struct StepKey {
    application: ApplicationId,
    option: OptionId,
    target_start: usize,
}

/// The requested candidates among `paths`, for a segment that begins at word `offset` of its line.
pub(crate) fn segment_list(
    reader: &PathReader<impl RuleSource>,
    paths: impl Iterator<Item = Vec<Arc>>,
    offset: usize,
    reranking: Option<Reranking>,
) -> Vec<Candidate> {
    // Only the first `head` candidates are reranked, and the reranker needs their derivations.
    let (head, request) = (reranking.map_or(0, |reranking| reranking.head), reader.request);
    let derivations = if request.derivations { head.max(request.nbest) } else { head };
    let mut steps = FxHashMap::default();
    let mut shared_step = |(arc, target_start): (&Arc, usize)| {
        let key = StepKey { application: arc.application, option: arc.option, target_start };
        Shared::clone(
            steps.entry(key).or_insert_with(|| Shared::new(reader.step(arc, target_start))),
        )
    };
    let mut candidates = Vec::<Candidate>::new();
    for path in paths {
        let mut candidate = reader.candidate(&path);
        // These scores are summed in another order than the search's, and rounding must not unsort
        // them.
        if let Some(better) = candidates.last() {
            candidate.score = candidate.score.min(better.score);
        }
        if candidates.len() < derivations {
            candidate.derivation = reader.with_target_starts(&path).map(&mut shared_step).collect();
        }
        candidates.push(candidate);
    }
    if let Some(reranking) = reranking {
        (reranking.rerank)(reader.segment.words, &mut candidates);
    }
    candidates.truncate(request.nbest);
    if !request.derivations {
        candidates.iter_mut().for_each(|candidate| candidate.derivation = Vec::new());
    } else if offset > 0 {
        shift_sources(&mut candidates, offset, steps.values());
    }
    candidates
}

/// Adds `offset` to the source positions of the derivations, which go on sharing their `steps`.
fn shift_sources<'a>(
    candidates: &mut [Candidate],
    offset: usize,
    steps: impl Iterator<Item = &'a Shared<DerivationStep>>,
) {
    let shifted = |step: &Shared<DerivationStep>| {
        let mut shifted = DerivationStep::clone(step);
        shifted.shift(offset, 0);
        (Shared::as_ptr(step), Shared::new(shifted))
    };
    let shifted: FxHashMap<_, _> = steps.map(shifted).collect();
    for step in candidates.iter_mut().flat_map(|candidate| &mut candidate.derivation) {
        *step = Shared::clone(&shifted[&Shared::as_ptr(step)]);
    }
}
