//! Builds the lists that a hybrid chooses from: the decoder's and the Transformer's candidates, all
//! scored by the Transformer.
//!
//! The Transformer searches twice: alone, and *guided* by the n-grams of the decoder's list.

use hiero_decoder::Request;
use hiero_nbest::Candidate;
use hiero_neural::{
    BeamSearch, CandidateList, DETAILED_SCORES, Guide, NEURAL_SCORES, NeuralList, NeuralRequest,
    SubwordId,
};
use hiero_rerank::Reranker;
use hiero_tokenize::{Conventions, Line};
use itertools::{Itertools, chain, izip};

use crate::model::system::{DirectedTransformer, System};
use crate::translate::hybrid::agreement::agreements;
use crate::translate::hybrid::merge::{DecodedLine, merged_feature_names};
use crate::translate::pool::Workers;

/// The number of translations that the Transformer adds to a list.
const NEURAL_CANDIDATES: usize = 8;
/// The number of lines that a hybrid translates together. Each holds up to 100 derivations in
/// memory.
pub(crate) const HYBRID_BATCH_LINES: usize = 256;

/// How well a candidate's n-grams agree with those of the guided translations.
const GUIDED_AGREEMENT: &str = "GuidedAgreement";
const FORWARD_SCORE: &str = NEURAL_SCORES[0];
const REVERSE_SCORE: &str = NEURAL_SCORES[1];

/// How a hybrid's lists are made. Its reranker suits only the kind that it was learned on.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ListKind {
    /// Half of the Transformer's candidates are guided.
    Guided,
    /// None is guided, and each candidate also has the score of the source given that candidate.
    /// The hybrids that version 0.1 stored have such lists.
    Rescored,
}

impl ListKind {
    pub fn of(reranker: &Reranker) -> Self {
        let is_rescored = reranker.decoder_feature_names().iter().any(|name| name == REVERSE_SCORE);
        if is_rescored { Self::Rescored } else { Self::Guided }
    }

    /// The names of the features of a merged list, followed by those of the Transformer's scores.
    pub fn feature_names(self, system: &System) -> Vec<String> {
        let first = match self {
            Self::Guided => [GUIDED_AGREEMENT, FORWARD_SCORE],
            Self::Rescored => [FORWARD_SCORE, REVERSE_SCORE],
        };
        let neural = chain(first, DETAILED_SCORES).map(String::from);
        merged_feature_names(system).into_iter().chain(neural).collect()
    }
}

pub(crate) struct HybridList<'a> {
    /// The merged list, whose features are named by [`ListKind::feature_names`].
    pub merged: DecodedLine<'a>,
    /// The Transformer's own best translation. Its links are to the input, even in a pivot.
    pub neural_best: Candidate,
}

impl DirectedTransformer {
    fn subwords(&self, tokens: &str, conventions: &Conventions) -> Vec<SubwordId> {
        self.translator.model.encode_retokenized(tokens, conventions).unwrap_or_default()
    }

    fn candidate_subwords(&self, line: &DecodedLine) -> Vec<Vec<SubwordId>> {
        let [_, target] = &*self.conventions;
        line.candidates.iter().map(|candidate| self.subwords(&candidate.text, target)).collect()
    }

    /// For each of `lines`, its translations by the Transformer alone, and any guided ones.
    fn search(
        &self,
        workers: Workers,
        lines: &[DecodedLine],
        kind: ListKind,
    ) -> impl Iterator<Item = (NeuralList, Option<NeuralList>)> + use<> {
        let Self { translator, direction, .. } = self;
        let beam = if kind == ListKind::Guided { NEURAL_CANDIDATES / 2 } else { NEURAL_CANDIDATES };
        let request = |length_penalty| NeuralRequest {
            search: BeamSearch { beam, length_penalty, ..BeamSearch::default() },
            nbest: beam,
            links: false,
        };
        let inputs = lines.iter().map(|line| line.input).collect_vec();
        let alone = translator.translate(&inputs, direction, request(translator.length_penalty));
        let guides = workers.map(lines, |_, line| {
            let is_guided = kind == ListKind::Guided && translator.can_guide(line.input, direction);
            is_guided.then(|| Guide::new(&self.candidate_subwords(line)))
        });
        let with_guides = inputs.into_iter().zip(guides.iter().map(Option::as_ref));
        let with_guides = with_guides.filter(|(_, guide)| guide.is_some());
        // The rewards for covering the decoder's n-grams take the place of a length penalty.
        let mut guided =
            translator.translate_with(with_guides, direction, request(0.0)).into_iter();
        alone
            .into_iter()
            .zip(guides)
            .map(move |(list, guide)| (list, guide.and_then(|_| guided.next())))
    }
}

/// Adds [`GUIDED_AGREEMENT`] to the features of `candidates`.
fn add_agreements(candidates: &mut [Candidate], guided: &[Candidate]) {
    let [texts, guided] =
        [&*candidates, guided].map(|list| list.iter().map(|it| it.text.as_str()).collect_vec());
    let values = agreements(&texts, &guided);
    candidates.iter_mut().zip(values).for_each(|(candidate, value)| candidate.features.push(value));
}

/// Builds the list of each input. It is sorted by the statistical system's scores.
pub(crate) fn hybrid_lists<'a>(
    workers: Workers,
    system: &System,
    (transformer, kind): (&DirectedTransformer, ListKind),
    inputs: &[&'a Line],
    request: Request,
) -> Vec<HybridList<'a>> {
    let decoded =
        workers.map(inputs, |worker, input| DecodedLine::new(worker, system, input, request));
    let translations = transformer.search(workers, &decoded, kind);
    let merged = workers.map(decoded.into_iter().zip(translations), |_, (mut merged, lists)| {
        let (alone, guided) = lists;
        let NeuralList { candidates: mut alone, .. } = alone;
        merged.merge(system, &alone, guided.as_ref().map_or(&[], |list| &list.candidates));
        if kind == ListKind::Guided {
            // Where there can be no guide, the search alone stands in for the guided one.
            let guided = guided.as_ref().map_or(&alone, |list| &list.candidates);
            add_agreements(&mut merged.candidates, guided);
        }
        let neural_best = alone.swap_remove(0);
        let source = transformer.subwords(&merged.input.joined(), &transformer.conventions[0]);
        let candidates = transformer.candidate_subwords(&merged);
        (HybridList { merged, neural_best }, CandidateList { source, candidates })
    });
    let (mut lists, subwords): (Vec<_>, Vec<_>) = merged.into_iter().unzip();

    let DirectedTransformer { translator, from, direction, .. } = transformer;
    let candidates = lists.iter_mut().flat_map(|list| &mut list.merged.candidates);
    let forward = translator.score_candidates(&subwords, direction.to);
    let reverse = (kind == ListKind::Rescored).then(|| translator.score_sources(&subwords, *from));
    let mut reverse = reverse.into_iter().flatten();
    for (candidate, forward) in izip!(candidates, forward) {
        let reverse = reverse.next().map(|scores| scores.log_probability);
        candidate.features.extend(chain!([forward.log_probability], reverse, forward.details()));
    }
    lists
}
