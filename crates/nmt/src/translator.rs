//! Translating lines with fixed weights. A long line is taken in pieces.

use hiero_metrics::BleuStatistics;
use hiero_text::{check_words, pieces};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::batched::Batched;
use crate::beam::{Hypothesis, Search};
use crate::model::Model;
use crate::native::Native;
use crate::vocabulary::{Id, Language};

/// The most subwords of a line, which only words far longer than any language's reach.
const MAX_LINE_SUBWORDS: usize = 200_000;

/// A translation of a line.
pub struct Translation {
    pub tokens: String,
    pub log_probability: f32,
    /// Its subwords, with the end of each piece.
    pub length: usize,
}

pub struct Translator<'m> {
    pub model: &'m Model,
    pub search: Search,
    /// Hold the output to the subwords of its language's training text.
    pub restrict: bool,
    pub batched: Batched,
    /// It takes the place of `batched` on a CPU in `f32`.
    pub native: Option<Native>,
}

impl Model {
    /// The subwords of a line's `tokens`, if it is within the limits.
    pub fn subwords(&self, tokens: &str) -> Result<Vec<Id>, String> {
        check_words(tokens)?;
        let ids = self.vocabulary.encode(tokens);
        if ids.len() > MAX_LINE_SUBWORDS {
            return Err(format!(
                "the line has {} subwords, and the limit is {MAX_LINE_SUBWORDS}",
                ids.len()
            ));
        }
        Ok(ids)
    }
}

impl<'m> Translator<'m> {
    pub fn new(model: &'m Model, weights: &Tensor, search: Search) -> Self {
        let (weights, backend) = (weights.detach(), model.backend);
        let is_native = !backend.device.is_cuda() && backend.products == Kind::Float;
        Self {
            model,
            search,
            restrict: false,
            batched: Batched { network: model.network(&weights, 0.0), backend },
            native: is_native.then(|| Native::new(model, &weights)),
        }
    }

    /// For each line, its distinct translations, the best first. There is at least one.
    pub fn translate(&self, lines: &[Vec<Id>], to: Language) -> Vec<Vec<Translation>> {
        let vocabulary = &self.model.vocabulary;
        let cut = |ids: &Vec<Id>| {
            let spelt = ids.iter().map(|&id| vocabulary.spell(id)).collect_vec();
            pieces(&spelt.iter().map(|subword| subword.trim_start()).collect_vec())
        };
        let cuts = lines.iter().map(cut).collect_vec();
        let sources = lines
            .iter()
            .zip(&cuts)
            .flat_map(|(ids, cuts)| cuts.iter().map(|cut| &ids[cut.clone()]))
            .collect_vec();
        let mut lists = self.hypotheses(&sources, to).into_iter();
        cuts.iter().map(|cuts| self.join(&lists.by_ref().take(cuts.len()).collect_vec())).collect()
    }

    /// The best translations' tokens.
    pub fn best(&self, lines: &[Vec<Id>], to: Language) -> Vec<String> {
        self.translate(lines, to).into_iter().map(|mut list| list.swap_remove(0).tokens).collect()
    }

    /// The subwords of the best translations, to be translated on.
    pub fn bridge(&self, lines: &[Vec<Id>], through: Language) -> Vec<Vec<Id>> {
        self.best(lines, through)
            .iter()
            .map(|tokens| self.model.vocabulary.encode(tokens))
            .collect()
    }

    /// The BLEU statistics of translations' `tokens` against `references` as users wrote them.
    pub fn judge(&self, tokens: &[String], references: &[String]) -> Vec<BleuStatistics> {
        let (text, bleu) = (self.model.manifest.text, self.model.manifest.bleu(references));
        let judge = |(tokens, reference): (&String, &String)| {
            bleu.references([reference.as_str()]).statistics(&text.output(tokens))
        };
        tokens.iter().zip(references).map(judge).collect()
    }

    /// A line's nth translation is made of the nth, or the last, of each piece.
    fn join(&self, pieces: &[Vec<Hypothesis>]) -> Vec<Translation> {
        let nth = |rank: usize| {
            let parts =
                pieces.iter().filter_map(|list| list.get(rank).or(list.last())).collect_vec();
            Translation {
                tokens: parts
                    .iter()
                    .map(|part| self.model.vocabulary.decode(&part.ids))
                    .filter(|tokens| !tokens.is_empty())
                    .join(" "),
                log_probability: parts.iter().fold(0.0, |sum, part| sum + part.log_probability),
                length: parts.iter().map(|part| part.ids.len() + 1).sum::<usize>().max(1),
            }
        };
        let longest = pieces.iter().map(Vec::len).fold(1, usize::max);
        (0..longest).map(nth).unique_by(|translation| translation.tokens.clone()).collect()
    }

    /// For each source, its translations' subwords, the best first.
    pub fn hypotheses(&self, sources: &[&[Id]], to: Language) -> Vec<Vec<Hypothesis>> {
        let vocabulary = &self.model.vocabulary;
        let is_barred = |&id: &Id| !vocabulary.is_output(id, self.restrict.then_some(to));
        let barred = (0..vocabulary.size() as Id).filter(is_barred).collect_vec();
        match &self.native {
            Some(native) => native.search(self.search, sources, to.tag(), &barred),
            None => self.batched.search(self.search, sources, to.tag(), &barred),
        }
    }
}
