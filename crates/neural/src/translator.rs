//! Translates lines with a trained model.
//!
//! A long line is split into segments, which are searched separately, and their N-best lists are
//! joined rank by rank: the line's kth translation is made of each segment's kth.

use std::path::Path;
use std::sync::Arc;

use hiero_corpus::segments;
use hiero_io::Result;
use hiero_metrics::BleuStatistics;
use hiero_nbest::{Candidate, SegmentCandidate, join_by_rank};
use itertools::Itertools;

use crate::backend::Backend;
use crate::beam::{BeamSearch, Hypothesis};
use crate::cpu::CpuBackend;
use crate::model::Model;
use crate::vocabulary::{Language, SubwordId};

/// The feature names of a translation: its log probability, and its length in subwords, counting
/// one EOS for each segment.
pub const TRANSLATION_FEATURES: [&str; 2] = ["NmtLogProbability", "NmtLength"];

/// A model, and a back end that has its weights. Threads can share it.
pub struct Translator {
    /// The settings and subwords.
    pub model: Arc<Model>,
    /// The back end that runs the network.
    pub backend: Box<dyn Backend>,
}

impl Translator {
    /// Opens the Transformer in `directory`, to run on the CPU.
    pub fn open(directory: &Path) -> Result<Self> {
        let model = Model::open(directory)?;
        let mut file = model.read_weights(directory)?;
        let backend = CpuBackend::new(&model, &mut |name, shape| file.take(name, shape))?;
        file.check_all_taken()?;
        Ok(Self { model: model.into(), backend: Box::new(backend) })
    }

    /// For each line, its distinct translations with their [`TRANSLATION_FEATURES`], the best
    /// first. There is at least one.
    pub fn translate(
        &self,
        lines: &[Vec<SubwordId>],
        to: Language,
        search: BeamSearch,
    ) -> Vec<Vec<Candidate>> {
        let vocabulary = &self.model.vocabulary;
        let split_into_segments = |ids: &Vec<SubwordId>| {
            let subwords = ids.iter().map(|&id| vocabulary.subword_text(id)).collect_vec();
            segments(&subwords.iter().map(|subword| subword.trim_start()).collect_vec())
        };
        let line_segments = lines.iter().map(split_into_segments).collect_vec();
        let sources = (lines.iter().zip(&line_segments))
            .flat_map(|(ids, segments)| segments.iter().map(|segment| &ids[segment.clone()]))
            .collect_vec();
        let mut lists = self.hypotheses(&sources, to, search).into_iter();
        let join =
            |segments: &Vec<_>| self.join_segments(lists.by_ref().take(segments.len()), search);
        line_segments.iter().map(join).collect()
    }

    /// The tokens of each line's best translation.
    pub fn best(&self, lines: &[Vec<SubwordId>], to: Language, search: BeamSearch) -> Vec<String> {
        let lists = self.translate(lines, to, search).into_iter();
        lists.map(|mut list| list.swap_remove(0).text).collect()
    }

    /// The first leg of pivoting: translates each line into `pivot`, and encodes the best
    /// translation as the source for the second leg.
    pub fn translate_to_pivot(
        &self,
        lines: &[Vec<SubwordId>],
        pivot: Language,
        search: BeamSearch,
    ) -> Vec<Vec<SubwordId>> {
        let translations = self.best(lines, pivot, search);
        translations.iter().map(|tokens| self.model.vocabulary.encode(tokens)).collect()
    }

    /// The BLEU statistics of each tokenized translation. It is detokenized first, because the
    /// `references` are as the user wrote them.
    pub fn bleu_statistics(&self, tokens: &[String], references: &[String]) -> Vec<BleuStatistics> {
        let (text, bleu) = (self.model.manifest.text, self.model.manifest.bleu(references));
        let statistics = |(tokens, reference): (&String, &String)| {
            bleu.references([reference.as_str()]).statistics(&text.output(tokens))
        };
        tokens.iter().zip(references).map(statistics).collect()
    }

    /// Joins the N-best lists of a line's segments into one. Length-normalized scores do not add up
    /// over segments, so each score is recomputed from the summed features.
    fn join_segments(
        &self,
        lists: impl Iterator<Item = Vec<Hypothesis>>,
        search: BeamSearch,
    ) -> Vec<Candidate> {
        let candidate = |Hypothesis { ids, log_probability }| SegmentCandidate {
            text: self.model.vocabulary.decode(&ids),
            features: vec![log_probability, (ids.len() + 1) as f32],
            score: search.score(log_probability, ids.len() + 1),
            derivation: Vec::new(),
        };
        let lists = lists.map(|list| list.into_iter().map(candidate).collect()).collect_vec();
        let mut joined = join_by_rank(&lists);
        for candidate in &mut joined {
            // An empty line has no segments, and its translation is EOS alone.
            if candidate.features.is_empty() {
                candidate.features = vec![0.0, 1.0];
            }
            let (log_probability, length) = (candidate.features[0], candidate.features[1]);
            candidate.score = search.score(log_probability, length as usize);
        }
        joined
    }

    /// Runs beam search on `sources` without splitting them, and returns each one's hypotheses,
    /// best first.
    pub fn hypotheses(
        &self,
        sources: &[&[SubwordId]],
        to: Language,
        search: BeamSearch,
    ) -> Vec<Vec<Hypothesis>> {
        let vocabulary = &self.model.vocabulary;
        let is_banned = |&id: &SubwordId| !vocabulary.may_output(id, search.restrict.then_some(to));
        let banned = (0..vocabulary.size() as SubwordId).filter(is_banned).collect_vec();
        self.backend.search(search, sources, to.tag(), &banned)
    }
}
