//! Starts the embeddings of subwords that translate each other close together.
//!
//! The output layer shares the embeddings. So from the first step on, a decoder that attends to a
//! source word predicts its translations, and all languages begin in one space.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::architecture::Architecture;
use crate::learner::{Example, WordLink};
use crate::train::data::DirectedCorpus;
use crate::vocabulary::SubwordId;

/// In each round, an embedding takes in those of its translations. The second round reaches its
/// synonyms, and its translations by way of a third language.
const ROUNDS: usize = 2;
/// The weight of its translations, beside 1 for the embedding itself.
const TRANSLATION_WEIGHT: f32 = 1.5;

/// For each subword, how often each other one is linked to it. The counts are symmetric.
type LinkCounts = Vec<BTreeMap<SubwordId, f32>>;

/// Smooths the random embeddings among `weights` over the word links of `corpora`.
pub fn align_embeddings(
    corpora: &[DirectedCorpus],
    architecture: &Architecture,
    weights: &mut [f32],
) {
    let counts = count_links(corpora, architecture.vocabulary_size());
    let embeddings = &mut weights[architecture.layout.range(architecture.embedding)];
    for _ in 0..ROUNDS {
        smooth(&counts, embeddings);
    }
}

/// The two sides of a link are stretched to one length and laid on each other, and two subwords
/// count by how much they overlap. So the halves of a compound go to the two words of its
/// translation.
fn count_links(corpora: &[DirectedCorpus], vocabulary_size: usize) -> LinkCounts {
    let mut counts = vec![BTreeMap::new(); vocabulary_size];
    for Example { pair, links, .. } in corpora.iter().flat_map(DirectedCorpus::examples) {
        for [source, target] in links.iter().map(WordLink::sides) {
            let (source, target) = (&pair.source[source], &pair.target[target]);
            let length = source.len() * target.len();
            for point in 0..length {
                let ids = [source[point / target.len()], target[point / source.len()]];
                for [own, other] in [ids, [ids[1], ids[0]]] {
                    *counts[own as usize].entry(other).or_default() += (length as f32).recip();
                }
            }
        }
    }
    counts
}

/// Adds to each of `embeddings` those that it is linked to, and scales it to a length of 1.
fn smooth(counts: &LinkCounts, embeddings: &mut [f32]) {
    let totals = counts.iter().map(|row| row.values().sum::<f32>()).collect_vec();
    let (before, width) = (embeddings.to_vec(), embeddings.len() / counts.len());
    for ((embedding, row), total) in embeddings.chunks_mut(width).zip(counts).zip(&totals) {
        for (&other, count) in row {
            // Dividing by both totals keeps a frequent subword from drawing all others to itself.
            let weight = TRANSLATION_WEIGHT * count / (total * totals[other as usize]).sqrt();
            let terms = &before[other as usize * width..];
            embedding.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        let length = embedding.iter().map(|value| value * value).sum::<f32>().sqrt();
        embedding.iter_mut().for_each(|value| *value /= length.max(f32::EPSILON));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vocabulary::Language;

    #[test]
    fn the_parts_of_a_compound_move_towards_their_own_translations() {
        let mut corpus = DirectedCorpus::of_trainable_pairs(
            (Language(0), vec![vec![0, 1]]),
            (Language(1), vec![vec![2, 3]]),
        );
        corpus.links = vec![[WordLink::new([0..2, 0..2])].into()];
        // The five embeddings start at right angles.
        let mut embeddings = (0..25).map(|at| f32::from(at % 6 == 0)).collect_vec();
        smooth(&count_links(&[corpus], 5), &mut embeddings);
        let length = 1f32.hypot(TRANSLATION_WEIGHT);
        let (own, other) = (1.0 / length, TRANSLATION_WEIGHT / length);
        let expected = [
            [own, 0.0, other, 0.0, 0.0],
            [0.0, own, 0.0, other, 0.0],
            [other, 0.0, own, 0.0, 0.0],
            [0.0, other, 0.0, own, 0.0],
            [0.0, 0.0, 0.0, 0.0, 1.0],
        ];
        let errors = embeddings.iter().zip(expected.as_flattened()).map(|(a, b)| (a - b).abs());
        assert!(errors.fold(0.0, f32::max) < 1e-6, "{embeddings:?}");
    }
}
