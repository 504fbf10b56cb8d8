//! Builds the lists that a hybrid chooses from: the decoder's and the Transformer's candidates, all
//! scored by the Transformer in both directions: the candidate given the source, and the source
//! given the candidate.

use hiero_decoder::Request;
use hiero_io::{Error, Result};
use hiero_neural::{BeamSearch, CandidateList, DETAILED_SCORES, NEURAL_SCORES, SubwordId};
use itertools::{Itertools, izip};

use crate::model::system::{DirectedTransformer, System};
use crate::text::source_line::SourceLine;
use crate::translate::hybrid::merge::{DecodedLine, merged_feature_names};
use crate::translate::pool::Workers;

/// The number of translations that the Transformer adds to a list.
const NEURAL_CANDIDATES: usize = 8;
/// The number of lines that a hybrid translates together. Each holds up to 100 derivations in
/// memory.
pub(crate) const HYBRID_BATCH_LINES: usize = 256;

/// A line with its subwords. It is within the length limits of both the decoder and the
/// Transformer.
pub(crate) struct HybridInput {
    pub line: SourceLine,
    subwords: Vec<SubwordId>,
}

impl HybridInput {
    pub fn new(line: SourceLine, transformer: &DirectedTransformer) -> Result<Self> {
        let model = &transformer.translator.model;
        let subwords = model.encode_line(&model.manifest.text.retokenized(&line.joined()));
        Ok(Self { line, subwords: subwords.map_err(Error::Invalid)? })
    }
}

pub(crate) struct HybridList<'a> {
    /// The merged list, whose features are named by [`hybrid_feature_names`].
    pub merged: DecodedLine<'a>,
    /// The tokens of the Transformer's own best translation.
    pub neural_best: String,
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
    DirectedTransformer { translator, from, to }: &DirectedTransformer,
    inputs: &[&'a HybridInput],
    request: Request,
) -> Vec<HybridList<'a>> {
    let sources = inputs.iter().map(|input| input.subwords.clone()).collect_vec();
    let search = BeamSearch { beam: NEURAL_CANDIDATES, ..BeamSearch::default() };
    let translations = translator.translate(&sources, *to, search);

    let model = &translator.model;
    let merged =
        workers.map(izip!(inputs, sources, translations), |worker, (input, source, neural)| {
            let mut neural = neural.into_iter().map(|candidate| candidate.text).collect_vec();
            let mut merged = DecodedLine::new(worker, system, &input.line, request);
            merged.merge(system, &neural);
            let subwords =
                |tokens| model.vocabulary.encode(&model.manifest.text.retokenized(tokens));
            let candidates =
                merged.candidates.iter().map(|candidate| subwords(&candidate.text)).collect();
            (
                HybridList { merged, neural_best: neural.swap_remove(0) },
                CandidateList { source, candidates },
            )
        });
    let (mut lists, subwords): (Vec<_>, Vec<_>) = merged.into_iter().unzip();

    let candidates = lists.iter_mut().flat_map(|list| &mut list.merged.candidates);
    let forward = translator.score_candidates(&subwords, *to);
    let reverse = translator.score_sources(&subwords, *from);
    for (candidate, forward, reverse) in izip!(candidates, forward, reverse) {
        candidate.features.extend([forward.log_probability, reverse.log_probability]);
        candidate.features.extend(forward.details());
    }
    lists
}
