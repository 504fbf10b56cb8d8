//! The N-best list of one piece of a line, in a compact form.
//!
//! A derivation takes some fifty times the memory of its words, and the candidates of a list differ
//! in few steps. So they share their steps, and have none unless derivations were requested.

use std::rc::Rc;

use hiero_nbest::{Candidate, Step};
use rustc_hash::FxHashMap;

use crate::Reranking;
use crate::candidate::Speller;
use crate::lattice::Arc;

/// A translation of one piece.
pub(crate) struct PieceCandidate {
    pub text: String,
    pub features: Vec<f32>,
    pub score: f32,
    /// Source positions are those in the line, and target positions those in `text`.
    pub derivation: Vec<Rc<Step>>,
}

impl From<Candidate> for PieceCandidate {
    fn from(Candidate { decoder_score: _, text, features, score, derivation }: Candidate) -> Self {
        Self { text, features, score, derivation: derivation.into_iter().map(Rc::new).collect() }
    }
}

impl PieceCandidate {
    pub fn into_candidate(self) -> Candidate {
        let Self { text, features, score, derivation } = self;
        let derivation = derivation.into_iter().map(Rc::unwrap_or_clone).collect();
        Candidate { decoder_score: None, text, features, score, derivation }
    }
}

/// All that a step depends on.
#[derive(PartialEq, Eq, Hash)]
struct StepKey {
    application: u32,
    option: u32,
    target_start: usize,
}

/// The requested candidates among `paths`, for a piece that begins at `offset` in its line.
pub(crate) fn piece_list(
    speller: &Speller,
    paths: &[Vec<Arc>],
    offset: usize,
    reranking: Option<Reranking>,
) -> Vec<PieceCandidate> {
    let mut candidates: Vec<_> = paths.iter().map(|path| speller.candidate(path)).collect();
    // Summing in another order can move a score by a rounding error, but not the order of the list.
    for rank in 1..candidates.len() {
        candidates[rank].score = candidates[rank].score.min(candidates[rank - 1].score);
    }
    let head = reranking.map_or(0, |reranking| reranking.head);
    for (candidate, path) in candidates.iter_mut().zip(paths).take(head) {
        let steps = speller.placed(path).map(|(arc, start)| speller.step(arc, start));
        candidate.derivation = steps.collect();
    }
    if let Some(reranking) = reranking {
        (reranking.rerank)(speller.source, &mut candidates);
    }
    candidates.truncate(speller.request.nbest);

    let mut shared_steps = FxHashMap::default();
    let mut shared_step = |(arc, target_start): (&Arc, usize)| {
        let key = StepKey { application: arc.application, option: arc.option, target_start };
        let new = || Rc::new(shifted(speller.step(arc, target_start), offset));
        Rc::clone(shared_steps.entry(key).or_insert_with(new))
    };
    let compact = |(rank, candidate): (usize, Candidate)| {
        let Candidate { decoder_score: _, text, features, score, derivation } = candidate;
        let derivation = if !speller.request.derivations {
            Vec::new()
        } else if rank < head {
            // Reranking has parted these from their paths.
            derivation.into_iter().map(|step| Rc::new(shifted(step, offset))).collect()
        } else {
            speller.placed(&paths[rank]).map(&mut shared_step).collect()
        };
        PieceCandidate { text, features, score, derivation }
    };
    candidates.into_iter().enumerate().map(compact).collect()
}

/// Turns a step's source positions into those of the line in which its piece begins at `offset`.
fn shifted(mut step: Step, offset: usize) -> Step {
    for span in step.children.iter_mut().chain([&mut step.span]) {
        *span = span.start + offset..span.end + offset;
    }
    step.links.iter_mut().for_each(|link| link.0 += offset);
    step
}
