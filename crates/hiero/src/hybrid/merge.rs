//! One list of the decoder's candidates and another system's, with features that both kinds have.

use hiero_decoder::Request;
use hiero_nbest::Candidate;
use hiero_rerank::{Group, List};
use hiero_text::words;
use itertools::Itertools;

use super::agreement::agreements;
use super::splice::splices;
use crate::Model;
use crate::source::SourceLine;
use crate::translator::{Decoded, RERANKED, Translator};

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

impl Translator<'_> {
    /// The decoder's candidates, the best first, with the scores of the reranker if there is one.
    pub(crate) fn scored_list(&mut self, source: &SourceLine, request: Request) -> Decoded {
        let request = Request { nbest: RERANKED, derivations: true, ..request };
        let source = self.bridged(source, request);
        let (model, mut candidates) = (self.model, self.search(&source, request, None));
        if let Some(reranker) = &model.reranker {
            let names = model.decoder.weights().names();
            let scores = model.with_keys(&source, |source| {
                reranker.mean_scores(List { source, names, candidates: &candidates }, &Group::ALL)
            });
            candidates.iter_mut().zip(scores).for_each(|(one, score)| one.score = score);
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        Decoded { source, candidates }
    }
}

impl Model {
    /// The names of the features of [`Self::merge`].
    pub(crate) fn merged_names(&self) -> Vec<String> {
        let lms = 1..=self.decoder.models().language_models().len();
        FEATURES.map(String::from).into_iter().chain(lms.map(|lm| format!("Lm{lm}"))).collect()
    }

    /// The head of a [`Translator::scored_list`], the `others` and splices of their best,
    /// ranked as the decoder has them.
    pub(crate) fn merge(&self, decoded: &Decoded, others: &[String]) -> Decoded {
        let Decoded { source, candidates: all } = decoded;
        let own = &all[..all.len().min(KEPT)];
        let find = |text: &str| all.iter().find(|candidate| candidate.text == text);
        let own_texts = own.iter().map(|candidate| candidate.text.as_str()).collect_vec();
        let others = others.iter().map(String::as_str).collect_vec();
        let given = own_texts.iter().chain(&others).copied().unique().collect_vec();
        let spliced = others.first().into_iter().flat_map(|other| splices(own_texts[0], other));
        let spliced = spliced.filter(|text| !given.contains(&text.as_str()));
        let spliced = spliced.unique().take(SPLICED).collect_vec();
        let texts = given.iter().copied().chain(spliced.iter().map(String::as_str)).collect_vec();
        // What the decoder did not find is no better to it than the last that it did.
        let last = Candidate { score: all[all.len() - 1].score, ..Candidate::default() };
        let candidate = |&text: &&str| Candidate {
            text: text.to_owned(),
            features: Vec::new(),
            ..find(text).unwrap_or(&last).clone()
        };
        let mut candidates = texts.iter().map(candidate).collect_vec();

        let [own_agreement, other_agreement] =
            [&own_texts, &others].map(|list| agreements(&texts, list));
        let (sparse, model1) = self.with_keys(source, |source| {
            let list = List { source, names: &[], candidates: &candidates };
            let sparse = [Group::Alignment, Group::Ngrams].map(|group| match &self.reranker {
                Some(reranker) => reranker.sparse_scores(list, group),
                None => vec![0.0; texts.len()],
            });
            (sparse, list.model1_scores(self.decoder.models().grammar().lexical_tables()))
        });
        let copyable: std::collections::HashSet<&str> =
            source.0.iter().map(String::as_str).collect();
        for (at, candidate) in candidates.iter_mut().enumerate() {
            let words = || words(texts[at]);
            let lms = self.decoder.models().language_models();
            let lms = lms.iter().map(|lm| lm.score_sentence(words())).collect_vec();
            let shared: [f32; FEATURES.len()] = [
                find(texts[at]).is_some().into(),
                others.contains(&texts[at]).into(),
                (at >= given.len()).into(),
                candidate.score - all[0].score,
                own_agreement[at],
                other_agreement[at],
                sparse[0][at],
                sparse[1][at],
                model1[at][0],
                model1[at][1],
                words().count() as f32,
                lms[0].oovs as f32,
                words().filter(|word| copyable.contains(word)).count() as f32,
            ];
            let lms = lms.iter().map(|score| score.log10_probability as f32);
            candidate.features = shared.into_iter().chain(lms).collect();
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        Decoded { source: source.clone(), candidates }
    }
}
