//! The N-best list of one segment of a line, reranked if that was asked for. A short line is one
//! segment.

use std::rc::Rc;

use hiero_grammar::RuleSource;
use hiero_nbest::{Candidate, DerivationStep, SegmentCandidate};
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
    paths: &[Vec<Arc>],
    offset: usize,
    reranking: Option<Reranking>,
) -> Vec<SegmentCandidate> {
    let mut candidates: Vec<_> = paths.iter().map(|path| reader.candidate(path)).collect();
    // These scores are summed in another order than the search's, and rounding must not unsort
    // them.
    for rank in 1..candidates.len() {
        candidates[rank].score = candidates[rank].score.min(candidates[rank - 1].score);
    }
    // Only the first `head` candidates are reranked, and the reranker needs their derivations.
    let head = reranking.map_or(0, |reranking| reranking.head);
    for (candidate, path) in candidates.iter_mut().zip(paths).take(head) {
        let steps = reader.with_target_starts(path).map(|(arc, start)| reader.step(arc, start));
        candidate.derivation = steps.collect();
    }
    if let Some(reranking) = reranking {
        (reranking.rerank)(reader.segment.words, &mut candidates);
    }
    candidates.truncate(reader.request.nbest);

    let mut shared_steps = FxHashMap::default();
    let mut shared_step = |(arc, target_start): (&Arc, usize)| {
        let key = StepKey { application: arc.application, option: arc.option, target_start };
        let new = || Rc::new(shifted(reader.step(arc, target_start), offset));
        Rc::clone(shared_steps.entry(key).or_insert_with(new))
    };
    let with_shared_steps = |(rank, candidate): (usize, Candidate)| {
        let Candidate { text, features, score, derivation, .. } = candidate;
        let derivation = if !reader.request.derivations {
            Vec::new()
        } else if rank < head {
            // Reranking has reordered these, so `paths[rank]` is not theirs.
            derivation.into_iter().map(|step| Rc::new(shifted(step, offset))).collect()
        } else {
            reader.with_target_starts(&paths[rank]).map(&mut shared_step).collect()
        };
        SegmentCandidate { text, features, score, derivation }
    };
    candidates.into_iter().enumerate().map(with_shared_steps).collect()
}

/// Adds `offset` to the source positions of a step.
fn shifted(mut step: DerivationStep, offset: usize) -> DerivationStep {
    step.shift(offset, 0);
    step
}
