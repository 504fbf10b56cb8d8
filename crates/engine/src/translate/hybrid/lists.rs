//! Builds the lists that a hybrid chooses from: the decoder's and the Transformer's candidates, all
//! scored by the Transformer in both directions: the candidate given the source, and the source
//! given the candidate.

use hiero_decoder::Request;
use hiero_nbest::Candidate;
use hiero_neural::{BeamSearch, CandidateList, DETAILED_SCORES, NEURAL_SCORES, NeuralRequest};
use hiero_tokenize::Line;
use itertools::izip;

use crate::model::system::{DirectedTransformer, System};
use crate::translate::hybrid::merge::{DecodedLine, merged_feature_names};
use crate::translate::pool::Workers;

/// The number of translations that the Transformer adds to a list.
const NEURAL_CANDIDATES: usize = 8;
/// The number of lines that a hybrid translates together. Each holds up to 100 derivations in
/// memory.
pub(crate) const HYBRID_BATCH_LINES: usize = 256;

pub(crate) struct HybridList<'a> {
    /// The merged list, whose features are named by [`hybrid_feature_names`].
    pub merged: DecodedLine<'a>,
    /// The Transformer's own best translation. Its links are to the input, even in a pivot.
    pub neural_best: Candidate,
}

/// The names of the features of a merged list, followed by those of the Transformer's scores.
pub(crate) fn hybrid_feature_names(system: &System) -> Vec<String> {
    let neural = NEURAL_SCORES.into_iter().chain(DETAILED_SCORES).map(String::from);
    merged_feature_names(system).into_iter().chain(neural).collect()
}

/// Builds the list of each input. It is sorted by the statistical system's scores.
pub(crate) fn hybrid_lists<'a>(
    workers: Workers,
    system: &System,
    DirectedTransformer { translator, from, direction, conventions }: &DirectedTransformer,
    inputs: &[&'a Line],
    request: Request,
) -> Vec<HybridList<'a>> {
    let search = BeamSearch { beam: NEURAL_CANDIDATES, ..BeamSearch::default() };
    let translations = translator.translate(
        inputs,
        direction,
        NeuralRequest { search, nbest: NEURAL_CANDIDATES, links: false },
    );

    let [source_conventions, target_conventions] = &**conventions;
    let subwords = |tokens: &str, conventions| {
        translator.model.encode_retokenized(tokens, conventions).unwrap_or_default()
    };
    let merged = workers.map(inputs.iter().zip(translations), |worker, (input, mut neural)| {
        let mut merged = DecodedLine::new(worker, system, input, request);
        merged.merge(system, &neural.candidates);
        let source = subwords(&input.joined(), source_conventions);
        let candidates = merged
            .candidates
            .iter()
            .map(|candidate| subwords(&candidate.text, target_conventions))
            .collect();
        (
            HybridList { merged, neural_best: neural.candidates.swap_remove(0) },
            CandidateList { source, candidates },
        )
    });
    let (mut lists, subwords): (Vec<_>, Vec<_>) = merged.into_iter().unzip();

    let candidates = lists.iter_mut().flat_map(|list| &mut list.merged.candidates);
    let forward = translator.score_candidates(&subwords, direction.to);
    let reverse = translator.score_sources(&subwords, *from);
    for (candidate, forward, reverse) in izip!(candidates, forward, reverse) {
        candidate.features.extend([forward.log_probability, reverse.log_probability]);
        candidate.features.extend(forward.details());
    }
    lists
}
