//! Aligns one sentence pair with given word translation probabilities and no training, as a system
//! must that learns one pair at a time.
//!
//! Each direction is an HMM (Vogel, Ney and Tillmann 1996) with a fixed distribution of jumps, whose
//! link posteriors are exact, by the forward-backward algorithm. A state is the position of the
//! last linked word, so a word that is aligned to NULL stays in it.

use crate::alignment::Link;
use crate::symmetrization::Symmetrization;

/// The prior probability that a word is aligned to NULL.
const NULL_PROBABILITY: f32 = 0.15;
/// A word's best link is scored by its posterior times this plus its posterior in the other
/// direction, and that must exceed the threshold.
const AGREEMENT_FLOOR: f32 = 0.1;
const POSTERIOR_THRESHOLD: f32 = 0.05;

/// The probabilities of one direction: that each word of one sentence is *generated* by each word
/// of the other, *given* sentence. None may be 0.
pub struct Translations {
    /// A row for each generated word, with a column for each given word.
    pub given_words: Vec<Vec<f32>>,
    /// For each generated word, its probability given NULL.
    pub given_null: Vec<f32>,
}

/// The weight of a jump, in which 1 is the next word.
fn jump_weight(distance: isize) -> f32 {
    match distance {
        1 => 0.5,
        0 => 0.07,
        _ => {
            0.002
                + 0.11
                    * 0.5f32
                        .powi(distance.unsigned_abs().min(20) as i32 - 1 - i32::from(distance > 0))
        }
    }
}

impl Translations {
    /// The posterior of each link, in the shape of [`Self::given_words`].
    fn posteriors(&self) -> Vec<Vec<f32>> {
        let length = self.given_words.first().map_or(0, Vec::len);
        // State 0 is the start of the sentence, and state n is the position n - 1. The jumps to each
        // position from a state are a window of this.
        let jumps: Vec<_> = (1 - length as isize..=length as isize + 1).map(jump_weight).collect();
        let jumps_from = |state: usize| &jumps[length - state..][..=length];
        let scales: Vec<_> = (0..=length)
            .map(|state| (1.0 - NULL_PROBABILITY) / jumps_from(state).iter().sum::<f32>())
            .collect();

        let mut forward = vec![0.0; length + 1];
        forward[0] = 1.0;
        // For each word, the forward probabilities of its links, and the factor that scaled them.
        let mut steps = Vec::new();
        for (row, null) in self.given_words.iter().zip(&self.given_null) {
            let mut linked = vec![0.0; length];
            for (state, (probability, scale)) in forward.iter().zip(&scales).enumerate() {
                let weighted = linked.iter_mut().zip(jumps_from(state));
                weighted.for_each(|(sum, jump)| *sum += probability * scale * jump);
            }
            linked.iter_mut().zip(row).for_each(|(sum, translation)| *sum *= translation);
            forward.iter_mut().for_each(|probability| *probability *= NULL_PROBABILITY * null);
            forward[1..].iter_mut().zip(&linked).for_each(|(sum, linked)| *sum += linked);
            let scale = forward.iter().sum::<f32>().recip();
            forward.iter_mut().chain(&mut linked).for_each(|probability| *probability *= scale);
            steps.push((linked, scale));
        }

        let to_end = |state: usize| jumps_from(state)[length] * scales[state];
        let total: f32 = forward.iter().enumerate().map(|(state, it)| it * to_end(state)).sum();
        let mut backward: Vec<_> = (0..=length).map(|state| to_end(state) / total).collect();
        for (word, (linked, scale)) in steps.iter_mut().enumerate().rev() {
            linked.iter_mut().zip(&backward[1..]).for_each(|(linked, later)| *linked *= later);
            let onward: Vec<_> =
                self.given_words[word].iter().zip(&backward[1..]).map(|(a, b)| a * b).collect();
            for (state, probability) in backward.iter_mut().enumerate() {
                let linked: f32 = jumps_from(state).iter().zip(&onward).map(|(a, b)| a * b).sum();
                let unlinked = NULL_PROBABILITY * self.given_null[word] * *probability;
                *probability = (linked * scales[state] + unlinked) * *scale;
            }
        }
        steps.into_iter().map(|(posteriors, _)| posteriors).collect()
    }
}

/// Each generated word's best link, as (generated, given) positions.
fn best_links(own: &[Vec<f32>], other: &[Vec<f32>]) -> impl Iterator<Item = (u16, u16)> {
    own.iter().enumerate().filter_map(|(word, posteriors)| {
        let score = |at: usize| posteriors[at] * (AGREEMENT_FLOOR + other[at][word]);
        let best = (0..posteriors.len()).max_by(|&a, &b| score(a).total_cmp(&score(b)))?;
        (score(best) > POSTERIOR_THRESHOLD).then_some((word as u16, best as u16))
    })
}

/// The sorted links of a pair with words on both sides, given the probabilities of its target words
/// and those of its source words.
pub fn align_pair(of_target: &Translations, of_source: &Translations) -> Vec<Link> {
    let (of_target, of_source) = (of_target.posteriors(), of_source.posteriors());
    let mut forward: Vec<_> = best_links(&of_target, &of_source)
        .map(|(target, source)| Link { source, target })
        .collect();
    forward.sort_unstable();
    let backward: Vec<_> = best_links(&of_source, &of_target)
        .map(|(source, target)| Link { source, target })
        .collect();
    Symmetrization::GrowDiagFinalAnd.combine(&forward, &backward)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The posteriors, by summing over all alignments. `None` is NULL.
    fn by_enumeration(translations: &Translations) -> Vec<Vec<f32>> {
        let (words, length) = (translations.given_null.len(), translations.given_words[0].len());
        let jump = |state: usize, to: usize| {
            let weight = |to: usize| jump_weight(to as isize + 1 - state as isize);
            (1.0 - NULL_PROBABILITY) * weight(to) / (0..=length).map(weight).sum::<f32>()
        };
        let (mut sums, mut total) = (vec![vec![0.0; length]; words], 0.0);
        for number in 0..(length + 1).pow(words as u32) {
            let link = |word: usize| {
                (number / (length + 1).pow(word as u32) % (length + 1)).checked_sub(1)
            };
            let (mut probability, mut state) = (1.0, 0);
            for word in 0..words {
                probability *= match link(word) {
                    None => NULL_PROBABILITY * translations.given_null[word],
                    Some(at) => {
                        jump(std::mem::replace(&mut state, at + 1), at)
                            * translations.given_words[word][at]
                    }
                };
            }
            probability *= jump(state, length);
            total += probability;
            (0..words).for_each(|word| {
                link(word).into_iter().for_each(|at| sums[word][at] += probability)
            });
        }
        sums.iter().map(|row| row.iter().map(|sum| sum / total).collect()).collect()
    }

    #[test]
    fn posteriors_are_the_sums_over_all_alignments() {
        for (words, length) in [(1, 1), (1, 3), (4, 1), (4, 3), (3, 5)] {
            let value = |seed: usize| 0.001 + (seed * seed * 37 % 101) as f32 / 101.0;
            let row = |word: usize| (0..length).map(|at| value(7 * word + at)).collect();
            let translations = Translations {
                given_words: (0..words).map(row).collect(),
                given_null: (50..50 + words).map(value).collect(),
            };
            let (found, expected) = (translations.posteriors(), by_enumeration(&translations));
            for (found, expected) in found.concat().iter().zip(expected.concat()) {
                assert!((found - expected).abs() < 1e-4, "{found} is not {expected}");
            }
        }
    }
}
