//! Beam search against enumeration, with a made-up model of two words.

use hiero_neural::{END, Id, Predictions, Search};
use itertools::Itertools;

const WORDS: [Id; 2] = [7, 8];

fn log_probability(sentence: usize, prefix: &[Id], word: Id) -> f32 {
    let ids = [&[sentence as Id, word], prefix].concat();
    -0.1 - (crc32fast::hash(bytemuck::cast_slice(&ids)) % 9973) as f32 / 3000.0
}

fn search(search: Search, limits: &[usize]) -> Vec<Vec<Vec<Id>>> {
    let mut open = (0..limits.len()).map(|sentence| (sentence, Vec::new())).collect_vec();
    let lists = search.run(limits, |rows| {
        if let Some(rows) = rows {
            let extended = |(&parent, &word): (&i64, &i64)| {
                let (sentence, prefix) = &open[parent as usize];
                (*sentence, [&prefix[..], &[word as Id]].concat())
            };
            open = rows.parents.iter().zip(rows.words).map(extended).collect();
        }
        let choices = open.iter().flat_map(|(sentence, prefix)| {
            let choice = |word: Id| (i64::from(word), log_probability(*sentence, prefix, word));
            [END, WORDS[0], WORDS[1]].map(choice).into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1))
        });
        let (words, log_probabilities) = choices.unzip();
        let ends = open.iter().map(|(sentence, prefix)| log_probability(*sentence, prefix, END));
        Predictions { words, log_probabilities, ends: ends.collect() }
    });
    lists.into_iter().map(|list| list.into_iter().map(|found| found.ids).collect()).collect()
}

#[test]
fn a_wide_beam_lists_every_translation_in_order() {
    let limits = [3, 1, 5, 2, 4];
    for length_penalty in [0.0, 0.6, 1.0] {
        let found = search(Search { beam: 100, length_penalty, ..Search::GREEDY }, &limits);
        for (sentence, limit) in limits.into_iter().enumerate() {
            let score = |ids: &[Id]| {
                let words = ids.iter().chain([&END]).enumerate();
                let sum: f32 =
                    words.map(|(at, &word)| log_probability(sentence, &ids[..at], word)).sum();
                sum / (ids.len() as f32 + 1.0).powf(length_penalty)
            };
            let all = (1..=limit)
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
    for (sentence, list) in search(Search::GREEDY, &[6; 30]).into_iter().enumerate() {
        let mut ids = Vec::new();
        while ids.len() < 6 {
            let score = |word: &Id| log_probability(sentence, &ids, *word);
            let choices = WORDS.into_iter().chain((!ids.is_empty()).then_some(END));
            match choices.max_by(|a, b| score(a).total_cmp(&score(b))).unwrap() {
                END => break,
                word => ids.push(word),
            }
        }
        assert_eq!(list, [ids]);
    }
}
