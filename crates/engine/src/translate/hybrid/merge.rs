//! Merges the decoder's N-best list with another system's translations.
//!
//! The other system's candidates have no derivation, and so none of the decoder's features. The
//! merged list has new features, which can be computed for any candidate.
//!
//! The list also gets *splices*, which take some stretches of words from one system's 1-best and
//! the rest from the other's.

use std::collections::HashSet;

use hiero_decoder::Request;
use hiero_io::words;
use hiero_nbest::Candidate;
use hiero_rerank::{Group, List, Model1Scores, model1_links};
use hiero_tokenize::numbers::values;
use hiero_tokenize::{Draft, Line, is_class_token, unmarked};
use itertools::Itertools;

use super::agreement::agreements;
use super::splice::splices;
use crate::model::system::System;
use crate::translate::candidates::{PivotLine, texts};
use crate::translate::corrections::{Corrections, promote};
use crate::translate::pool::Worker;
use crate::translate::recall::recall_sentences;
use crate::translate::statistical::search;
use crate::translate::unknown_words::mark_unknown;

/// The size of the decoder's list, which its own reranker sorts.
const DECODED_CANDIDATES: usize = 100;
/// The number of the decoder's candidates that are kept. The Transformer must score each.
const KEPT_CANDIDATES: usize = 20;
/// The most splices of the two systems' best translations that join a list.
const MAX_SPLICES: usize = 16;

/// The names of a merged list's features. The log probability under each LM follows them.
const FEATURE_NAMES: [&str; 13] = [
    // Indicators. A candidate may be from both systems.
    "FromDecoder",
    "FromOther",
    "Spliced",
    // The statistical system's score, minus that of its 1-best.
    "DecoderScore",
    // How well its n-grams agree with each system's list.
    "DecoderAgreement",
    "OtherAgreement",
    // The scores from the sparse word-pair and n-gram features of the system's own reranker.
    "AlignedWords",
    "Ngrams",
    // IBM Model 1's log probabilities.
    "Model1TargetGivenSource",
    "Model1SourceGivenTarget",
    // The counts of its words, of those that the first LM lacks, and of those in the source.
    "Words",
    "UnseenWords",
    "CopiedWords",
];

/// A line's candidates, the best first, and the source that their derivations refer to.
pub(crate) struct DecodedLine<'a> {
    pub input: &'a Line,
    /// `input` in the pivot language, if the system translates through one.
    pub pivot: Option<PivotLine>,
    pub candidates: Vec<Candidate>,
    /// The tokens of the translation that the system remembers for it, if there is one.
    recalled: Option<String>,
    corrections: Corrections,
}

impl<'a> DecodedLine<'a> {
    /// Decodes `input`, with derivations. If the system has a reranker, the list is sorted by the
    /// mean score of the reranker's weight vectors (its voters), since a count of votes would not
    /// be a useful feature.
    pub fn new(worker: &mut Worker, system: &System, input: &'a Line, request: Request) -> Self {
        let request = Request { nbest: DECODED_CANDIDATES, derivations: true, ..request };
        let pivot = worker.translate_first_leg(system, input, request);
        let source = pivot.as_ref().map_or(input, |pivot| &pivot.source);
        let mut candidates =
            search(&mut worker.decoder, system, source, request, None).collect_vec();
        let keys = system.keys(source);
        let is_recalled = matches!(recall_sentences(system, source, &keys)[..], [Some(_)]);
        let recalled = is_recalled.then(|| candidates[0].text.clone());
        let rules = system.rules().for_words(keys.forms().into_iter());
        let corrections = Corrections::in_best(&rules, &keys.forms(), &candidates[0]);
        if let Some(reranker) = &system.reranker {
            let names = system.decoder.weights().names();
            let list = List { source: &keys.forms(), names, candidates: &candidates };
            let scores = reranker.mean_scores(list, &Group::ALL);
            candidates
                .iter_mut()
                .zip(scores)
                .for_each(|(candidate, score)| candidate.score = score);
            candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        }
        let mut line = Self { input, pivot, candidates, recalled, corrections };
        line.restore_learned();
        line
    }

    /// After the candidates have been sorted anew, puts first a remembered translation, and those
    /// that have the decoder's corrected words.
    pub fn restore_learned(&mut self) {
        self.corrections.promote(&mut self.candidates);
        if let Some(recalled) = &self.recalled {
            promote(&mut self.candidates, |candidate| candidate.text == *recalled);
        }
    }

    /// The tokens in the language of the grammar.
    fn source(&self) -> &Line {
        self.pivot.as_ref().map_or(self.input, |pivot| &pivot.source)
    }

    /// Replaces the list by its best candidates, another system's own translations and its `guided`
    /// ones, and splices of its 1-best with the best of each of those. The features are those of
    /// [`merged_feature_names`], and the order is that of the statistical system's scores.
    pub fn merge(&mut self, system: &System, other_candidates: &[Candidate], guided: &[Candidate]) {
        let (source, decoded) = (self.source(), &self.candidates);
        let kept = &decoded[..decoded.len().min(KEPT_CANDIDATES)];
        let find = |text: &str| decoded.iter().find(|candidate| candidate.text == text);
        let decoder_texts = kept.iter().map(|candidate| candidate.text.as_str()).collect_vec();
        let is_allowed = self.constraint_check(system);
        let [guided_texts, other_texts] = [guided, other_candidates].map(|list| {
            list.iter().map(|it| it.text.as_str()).filter(|text| is_allowed(text)).collect_vec()
        });
        let others = [&guided_texts[..], &other_texts].concat();
        let unspliced = decoder_texts.iter().chain(&others).copied().unique().collect_vec();
        // A splice would not know where its sentences end, or which side of a wall its words are
        // on.
        let may_splice =
            self.input.sentences.len() == 1 && self.input.constraints.borders().is_empty();
        let partners = guided_texts.first().into_iter().chain(other_texts.first());
        let spliced =
            partners.filter(|_| may_splice).flat_map(|other| splices(decoder_texts[0], other));
        let spliced =
            spliced.filter(|text| !unspliced.contains(&text.as_str()) && is_allowed(text));
        let spliced = spliced.unique().take(MAX_SPLICES).collect_vec();
        let texts =
            unspliced.iter().copied().chain(spliced.iter().map(String::as_str)).collect_vec();
        // A candidate that the decoder did not find gets the score of the last in the decoder's
        // list.
        let not_decoded = |text: &str| Candidate {
            text: text.to_owned(),
            score: decoded[decoded.len() - 1].score,
            part_ends: other_candidates
                .iter()
                .chain(guided)
                .find(|other| other.text == text)
                .map_or_else(Vec::new, |other| other.part_ends.clone()),
            ..Candidate::default()
        };
        let candidate = |&text: &&str| Candidate {
            features: Vec::new(),
            ..find(text).cloned().unwrap_or_else(|| not_decoded(text))
        };
        let mut candidates = texts.iter().map(candidate).collect_vec();

        let [decoder_agreement, other_agreement] =
            [&decoder_texts, &other_texts].map(|list| agreements(&texts, list));
        let keys = system.keys(source);
        let list = List { source: &keys.forms(), names: &[], candidates: &candidates };
        let [aligned_words, ngrams] =
            [Group::Alignment, Group::Ngrams].map(|group| match &system.reranker {
                Some(reranker) => reranker.sparse_scores(list, group),
                None => vec![0.0; texts.len()],
            });
        let model1 = list.model1_scores(system.grammar.lexical_tables());
        let source_words: HashSet<&str> = source.token_texts().collect();
        for (index, candidate) in candidates.iter_mut().enumerate() {
            let words = || words(texts[index]);
            let lms = system.decoder.language_models();
            let lms = lms.iter().map(|lm| lm.score_sentence(words())).collect_vec();
            let Model1Scores { target_given_source, source_given_target } = model1[index];
            let values: [f32; FEATURE_NAMES.len()] = [
                find(texts[index]).is_some().into(),
                others.contains(&texts[index]).into(),
                (index >= unspliced.len()).into(),
                candidate.score - decoded[0].score,
                decoder_agreement[index],
                other_agreement[index],
                aligned_words[index],
                ngrams[index],
                target_given_source,
                source_given_target,
                words().count() as f32,
                lms[0].oovs as f32,
                words().filter(|word| source_words.contains(word)).count() as f32,
            ];
            let lms = lms.iter().map(|score| score.log10_probability as f32);
            candidate.features = values.into_iter().chain(lms).collect();
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.candidates = candidates;
    }

    /// A test of whether tokens that the decoder did not find obey the line's constraints, and have
    /// the numbers of the source or of one of the decoder's candidates.
    fn constraint_check(&self, system: &System) -> impl Fn(&str) -> bool + use<> {
        let numbers =
            |tokens: &str| words(tokens).map(unmarked).flat_map(values).sorted().collect_vec();
        let decoded = self.candidates.iter().map(|candidate| numbers(&candidate.text));
        let allowed: HashSet<_> = decoded.chain([numbers(&self.input.joined())]).collect();
        // Without a derivation, nothing tells two placeholders of one class apart.
        let is_ambiguous = !self.input.words().filter(|word| is_class_token(word)).all_unique();
        let (is_raw, whole) =
            (!system.text.pretokenized, self.input.sentence(0..self.input.tokens.len()));
        move |tokens| {
            let has_its_numbers = !is_raw || (!is_ambiguous && allowed.contains(&numbers(tokens)));
            has_its_numbers && !Draft::new(&whole, tokens, &[], &[]).satisfy(&whole)
        }
    }

    /// The text of each candidate.
    pub fn texts(&self, system: &System) -> Vec<String> {
        texts(system, self.input, self.pivot.as_ref(), &self.candidates)
    }

    /// Keeps the first `count` candidates. One that the decoder did not find gets its links from
    /// IBM Model 1.
    pub fn keep_best(&mut self, system: &System, count: usize, marks_unknown: bool) {
        let keys = system.keys(self.pivot.as_ref().map_or(self.input, |pivot| &pivot.source));
        for candidate in self
            .candidates
            .iter_mut()
            .take(count)
            .filter(|candidate| candidate.derivation.is_empty())
        {
            let links = model1_links(
                system.grammar.lexical_tables(),
                &keys.forms(),
                &words(&candidate.text).collect_vec(),
            );
            candidate.links = links
                .into_iter()
                .map(|(source, target)| (keys.tokens(source).start, target))
                .collect();
        }
        if marks_unknown {
            mark_unknown(&mut self.candidates);
        }
        self.candidates.truncate(count);
    }
}

/// The names of the features of a merged list.
pub fn merged_feature_names(system: &System) -> Vec<String> {
    let lms = (1..=system.decoder.language_models().len()).map(|lm| format!("Lm{lm}"));
    FEATURE_NAMES.map(String::from).into_iter().chain(lms).collect()
}
