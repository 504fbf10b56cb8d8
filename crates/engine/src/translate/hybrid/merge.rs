//! One list of the decoder's candidates and another system's, with features that both kinds have.

use std::collections::HashSet;

use hiero_decoder::Request;
use hiero_io::words;
use hiero_nbest::Candidate;
use hiero_rerank::{Group, List};
use itertools::Itertools;

use super::agreement::agreements;
use super::splice::splices;
use crate::model::system::System;
use crate::text::source_line::SourceLine;
use crate::translate::candidates::PivotLine;
use crate::translate::pool::Worker;
use crate::translate::statistical::{RERANKED_CANDIDATES, search};

/// The decoder's candidates that go on, since each costs two passes through the Transformer.
const KEPT: usize = 20;
/// The most splices of the two systems' best translations that join a list.
const SPLICED: usize = 16;

/// The features, but for the LMs', which follow.
const FEATURES: [&str; 13] = [
    "FromDecoder",
    "FromOther",
    "Spliced",
    "DecoderScore",
    "DecoderAgreement",
    "OtherAgreement",
    "AlignedWords",
    "Ngrams",
    "Model1TargetGivenSource",
    "Model1SourceGivenTarget",
    "Words",
    "UnseenWords",
    "CopiedWords",
];

/// A line's candidates, the best first, and the source that their derivations refer to.
pub(crate) struct DecodedLine<'a> {
    pub input: &'a SourceLine,
    pub pivot: Option<PivotLine>,
    pub candidates: Vec<Candidate>,
}

impl<'a> DecodedLine<'a> {
    /// The decoder's list for `input`, with derivations. It is ranked by the mean scores of the
    /// system's reranker, if there is one, since votes would not be a useful feature.
    pub fn new(
        worker: &mut Worker,
        system: &System,
        input: &'a SourceLine,
        request: Request,
    ) -> Self {
        let request = Request { nbest: RERANKED_CANDIDATES, derivations: true, ..request };
        let pivot = worker.translate_first_leg(system, input, request);
        let source = pivot.as_ref().map_or(input, |pivot| &pivot.source);
        let mut candidates =
            search(&mut worker.decoder, system, source, request, None).collect_vec();
        if let Some(reranker) = &system.reranker {
            let (keys, names) =
                (source.keys(system.text, &system.grammar), system.decoder.weights().names());
            let list = List { source: &keys.forms(), names, candidates: &candidates };
            let scores = reranker.mean_scores(list, &Group::ALL);
            candidates
                .iter_mut()
                .zip(scores)
                .for_each(|(candidate, score)| candidate.score = score);
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        Self { input, pivot, candidates }
    }

    /// The tokens in the language of the grammar.
    fn source(&self) -> &SourceLine {
        self.pivot.as_ref().map_or(self.input, |pivot| &pivot.source)
    }

    /// Replaces the list by its head, another system's translations `others`, and splices of the two
    /// systems' best. They have the [`merged_feature_names`], and are ranked as the decoder has them.
    pub fn merge(&mut self, system: &System, others: &[String]) {
        let (source, all) = (self.source(), &self.candidates);
        let own = &all[..all.len().min(KEPT)];
        let find = |text: &str| all.iter().find(|candidate| candidate.text == text);
        let own_texts = own.iter().map(|candidate| candidate.text.as_str()).collect_vec();
        let others = others.iter().map(String::as_str).collect_vec();
        let given = own_texts.iter().chain(&others).copied().unique().collect_vec();
        let spliced = others.first().into_iter().flat_map(|other| splices(own_texts[0], other));
        let spliced = spliced.filter(|text| !given.contains(&text.as_str()));
        let spliced = spliced.unique().take(SPLICED).collect_vec();
        let texts = given.iter().copied().chain(spliced.iter().map(String::as_str)).collect_vec();
        // A candidate that the decoder did not find gets the score of the last in the decoder's list.
        let last = Candidate { score: all[all.len() - 1].score, ..Candidate::default() };
        let candidate = |&text: &&str| Candidate {
            text: text.to_owned(),
            features: Vec::new(),
            ..find(text).unwrap_or(&last).clone()
        };
        let mut candidates = texts.iter().map(candidate).collect_vec();

        let [own_agreement, other_agreement] =
            [&own_texts, &others].map(|list| agreements(&texts, list));
        let keys = source.keys(system.text, &system.grammar);
        let list = List { source: &keys.forms(), names: &[], candidates: &candidates };
        let [aligned_words, ngrams] =
            [Group::Alignment, Group::Ngrams].map(|group| match &system.reranker {
                Some(reranker) => reranker.sparse_scores(list, group),
                None => vec![0.0; texts.len()],
            });
        let model1 = list.model1_scores(system.grammar.lexical_tables());
        let copyable: HashSet<&str> = source.words().collect();
        for (at, candidate) in candidates.iter_mut().enumerate() {
            let words = || words(texts[at]);
            let lms = system.decoder.language_models();
            let lms = lms.iter().map(|lm| lm.score_sentence(words())).collect_vec();
            let [target_given_source, source_given_target] = model1[at];
            let shared: [f32; FEATURES.len()] = [
                find(texts[at]).is_some().into(),
                others.contains(&texts[at]).into(),
                (at >= given.len()).into(),
                candidate.score - all[0].score,
                own_agreement[at],
                other_agreement[at],
                aligned_words[at],
                ngrams[at],
                target_given_source,
                source_given_target,
                words().count() as f32,
                lms[0].oovs as f32,
                words().filter(|word| copyable.contains(word)).count() as f32,
            ];
            let lms = lms.iter().map(|score| score.log10_probability as f32);
            candidate.features = shared.into_iter().chain(lms).collect();
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.candidates = candidates;
    }
}

/// The names of the features of a merged list.
pub fn merged_feature_names(system: &System) -> Vec<String> {
    let lms = (1..=system.decoder.language_models().len()).map(|lm| format!("Lm{lm}"));
    FEATURES.map(String::from).into_iter().chain(lms).collect()
}
