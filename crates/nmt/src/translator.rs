//! Translating lines with fixed weights. A long line is taken in pieces.

use hiero_metrics::BleuStatistics;
use hiero_text::{check_words, pieces};
use itertools::Itertools;
use tch::{Kind, Tensor};

use crate::backend::download;
use crate::batch::{encoder_input, first_input, map_batches};
use crate::beam::{Hypothesis, Predictions, Rows, Search};
use crate::model::Model;
use crate::transformer::Transformer;
use crate::vocabulary::{END, Id, Language};

/// The most subwords of a line, which only words far longer than any language's reach.
const MAX_LINE_SUBWORDS: usize = 200_000;
/// The source subwords in a batch, times the beam. A CPU does best with what its cache holds.
const CPU_BATCH: usize = 4_000;
const GPU_BATCH: usize = 32_000;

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
    pub network: Transformer,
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
        Self { model, search, restrict: false, network: model.network(&weights.detach(), 0.0) }
    }

    pub fn budget(&self) -> usize {
        if self.model.backend.device.is_cuda() { GPU_BATCH } else { CPU_BATCH }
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
        let size = |source: &&[Id]| (source.len() + 1) * self.search.beam;
        let mut lists =
            map_batches(&sources, size, self.budget(), |batch| self.search_batch(batch, to))
                .into_iter();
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
        let text = self.model.manifest.text;
        let judge = |(tokens, reference): (&String, &String)| {
            text.bleu().references([reference.as_str()]).statistics(&text.output(tokens))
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

    pub fn search_batch(&self, sources: &[&[Id]], to: Language) -> Vec<Vec<Hypothesis>> {
        let (network, backend, vocabulary) =
            (&self.network, self.model.backend, &self.model.vocabulary);
        let (place, count) = (network.shape.tag, sources.len());
        let encoded = network.encode(&encoder_input(
            sources.iter().map(|&source| (source, to.tag())),
            place,
            backend,
        ));
        let mut cache = network.begin(&encoded, &backend.upload(&vec![i64::from(to.tag()); count]));
        let barred = (0..vocabulary.size() as Id)
            .filter(|&id| !vocabulary.is_output(id, self.restrict.then_some(to)));
        let barred = backend.upload(&barred.map(i64::from).collect_vec());
        // One more than the beam, which stays full if one of them is the end.
        let choices = (self.search.beam + 1).min(vocabulary.size()) as i64;
        let mut sentences = count;
        let limits = sources.iter().map(|source| 2 * source.len() + 10).collect_vec();
        self.search.run(&limits, |rows| {
            let words = match rows {
                None => backend.upload(&vec![i64::from(first_input(to.tag(), place)); count]),
                Some(Rows { sentences: kept, parents, words }) => {
                    if std::mem::replace(&mut sentences, kept.len()) != kept.len() {
                        cache.select_sources(&backend.upload(kept));
                    }
                    cache.select_rows(&backend.upload(parents));
                    backend.upload(words)
                }
            };
            let states = network.decode(&words.unsqueeze(1), &mut cache).states;
            let all =
                network.predict(&states.squeeze_dim(1)).index_fill_(1, &barred, f64::NEG_INFINITY);
            let (best, words) = all.topk(choices, 1, true, true);
            // One download, since each waits for the device. An `f32` holds any id exactly.
            let parts = [words.to_kind(Kind::Float), best, all.select(1, END.into())];
            let mut values: Vec<f32> = download(&Tensor::cat(&parts.map(|part| part.view(-1)), 0));
            let ends = values.split_off(2 * words.numel());
            let log_probabilities = values.split_off(words.numel());
            let words = values.into_iter().map(|word| word as i64).collect();
            Predictions { words, log_probabilities, ends }
        })
    }
}
