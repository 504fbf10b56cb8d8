//! Links the words of a translation to its source, by the decoder's attention.

use std::ops::Range;

use itertools::Itertools;

use crate::backend::SentencePair;
use crate::cpu::CpuBackend;
use crate::vocabulary::Vocabulary;

/// The (source, target) positions that link each word of the pair's target to the source tokens
/// that it attends to most. `origins` has the positions of the tokens that each source subword is
/// from.
pub(crate) fn word_links(
    network: &CpuBackend,
    vocabulary: &Vocabulary,
    pair: SentencePair,
    origins: &[Range<usize>],
) -> Vec<(usize, usize)> {
    let attention = network.source_attention(pair);
    // The earlier layers attend to a word's surroundings, and the later to the word itself.
    let later_layers = &attention[attention.len() / 2..];
    let spans = (0..origins.len()).chunk_by(|&source| &origins[source]);
    let spans =
        spans.into_iter().map(|(span, sources)| (span, sources.collect_vec())).collect_vec();
    let targets = (0..pair.target.len()).collect_vec();
    let words = targets.chunk_by(|_, &next| !vocabulary.starts_word(pair.target[next]));
    // A subword that is only a space gives no word unless more follows it.
    let words = words.filter(|word| {
        word.iter()
            .any(|&target| !vocabulary.subword_text(pair.target[target]).trim_ascii().is_empty())
    });
    let link = |(position, word): (usize, &[usize])| {
        let weight = |sources: &[usize]| {
            word.iter()
                .cartesian_product(sources)
                .map(|(&target, &source)| {
                    later_layers.iter().map(|layer| layer[target][source]).sum::<f32>()
                })
                .sum::<f32>()
        };
        let best = spans
            .iter()
            .map(|(span, sources)| (weight(sources), *span))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        best.into_iter()
            .flat_map(move |(_, span)| span.clone().map(move |source| (source, position)))
    };
    words.enumerate().flat_map(link).collect()
}
