//! Checks beam search against exhaustive enumeration, on a pseudo-random model with two words.

use hiero_neural::{BeamSearch, EOS, Predictions, SubwordId};
use itertools::Itertools;

const WORDS: [SubwordId; 2] = [7, 8];

fn log_probability(sentence: usize, prefix: &[SubwordId], word: SubwordId) -> f32 {
    let ids = [&[sentence as SubwordId, word], prefix].concat();
    -0.1 - (crc32fast::hash(bytemuck::cast_slice(&ids)) % 9973) as f32 / 3000.0
}

fn search(search: BeamSearch, max_lengths: &[usize]) -> Vec<Vec<Vec<SubwordId>>> {
    let mut active = (0..max_lengths.len()).map(|sentence| (sentence, Vec::new())).collect_vec();
    let lists = search.run(max_lengths, |step| {
        if let Some(step) = step {
            let extended = |(&parent, &word): (&i64, &i64)| {
                let (sentence, prefix) = &active[parent as usize];
                (*sentence, [&prefix[..], &[word as SubwordId]].concat())
            };
            active = step.parent_rows.iter().zip(step.new_ids).map(extended).collect();
        }
        let choices = active.iter().flat_map(|(sentence, prefix)| {
            let choice =
                |word: SubwordId| (i64::from(word), log_probability(*sentence, prefix, word));
            [EOS, WORDS[0], WORDS[1]].map(choice).into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1))
        });
        let (top_ids, top_log_probabilities) = choices.unzip();
        let ends = active.iter().map(|(sentence, prefix)| log_probability(*sentence, prefix, EOS));
        Predictions { top_ids, top_log_probabilities, eos_log_probabilities: ends.collect() }
    });
    lists.into_iter().map(|list| list.into_iter().map(|found| found.ids).collect()).collect()
}

#[test]
fn a_wide_beam_lists_every_translation_in_order() {
    let max_lengths = [3, 1, 5, 2, 4];
    for length_penalty in [0.0, 0.6, 1.0] {
        let found =
            search(BeamSearch { beam: 100, length_penalty, ..BeamSearch::GREEDY }, &max_lengths);
        for (sentence, max_length) in max_lengths.into_iter().enumerate() {
            let score = |ids: &[SubwordId]| {
                let words = ids.iter().chain([&EOS]).enumerate();
                let sum: f32 =
                    words.map(|(at, &word)| log_probability(sentence, &ids[..at], word)).sum();
                sum / (ids.len() as f32 + 1.0).powf(length_penalty)
            };
            let all = (1..=max_length)
                .flat_map(|length| vec![WORDS; length].into_iter().multi_cartesian_product());
            assert_eq!(
                found[sentence],
                all.sorted_by(|a, b| score(b).total_cmp(&score(a))).collect_vec()
            );
        }
    }
}

#[test]
fn a_beam_of_one_takes_the_likeliest_word_at_each_step() {
    for (sentence, list) in search(BeamSearch::GREEDY, &[6; 30]).into_iter().enumerate() {
        let mut ids = Vec::new();
        while ids.len() < 6 {
            let score = |word: &SubwordId| log_probability(sentence, &ids, *word);
            let choices = WORDS.into_iter().chain((!ids.is_empty()).then_some(EOS));
            match choices.max_by(|a, b| score(a).total_cmp(&score(b))).unwrap() {
                EOS => break,
                word => ids.push(word),
            }
        }
        assert_eq!(list, [ids]);
    }
}

#[test]
fn short_translations_that_end_first_do_not_stop_a_better_long_one() {
    // Repeating word 7 is almost free, and its fifth repetition is sure to end. Whatever else ends
    // earlier is second in its step, and so counts as finished.
    let (mut length, search) = (0, BeamSearch { beam: 2, ..BeamSearch::GREEDY });
    let found = search.run(&[9], |step| {
        let rows = step.map_or(1, |step| step.new_ids.len());
        let (ids, scores) = match length {
            5 => ([i64::from(EOS), 7, 8], [-0.01, -9.0, -9.5]),
            _ => ([7, i64::from(EOS), 8], [-0.1, -3.0, -9.0]),
        };
        length += 1;
        Predictions {
            top_ids: ids.repeat(rows),
            top_log_probabilities: scores.repeat(rows),
            eos_log_probabilities: vec![-3.0; rows],
        }
    });
    assert_eq!(found[0][0].ids, [7; 5]);
}
