//! Times LM queries on unseen text: by word id, as the search makes them, and from strings.

use std::hint::black_box;

use criterion::{Criterion, Throughput};

use crate::synthetic::System;

pub fn bench(criterion: &mut Criterion, system: &System) {
    let lm = &system.decoder.language_models()[0];
    let target_sentences = || system.test.iter().map(|pair| pair.target.iter().map(String::as_str));
    let sentences: Vec<Vec<_>> =
        target_sentences().map(|words| words.map(|word| lm.word(word)).collect()).collect();

    let mut group = criterion.benchmark_group("lm");
    group.throughput(Throughput::Elements(sentences.iter().flatten().count() as u64));
    group.bench_function("query", |bencher| {
        bencher.iter(|| {
            let mut total = 0.0;
            for sentence in black_box(&sentences) {
                let mut state = lm.begin();
                for &word in sentence {
                    let score;
                    (score, state) = lm.score(state, word);
                    total += score;
                }
            }
            total
        })
    });
    group.bench_function("score text", |bencher| {
        bencher.iter(|| {
            for words in target_sentences() {
                black_box(lm.score_sentence(words));
            }
        })
    });
    group.finish();
}
