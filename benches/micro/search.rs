//! Times the whole search on one thread, with untuned weights.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use hiero_decoder::{Input, Request, SourceWord, Worker};

use crate::synthetic::{SentencePair, System};

fn source_words(pair: &SentencePair) -> Vec<SourceWord<'_>> {
    pair.source.iter().map(|word| word.as_str().into()).collect()
}

pub fn bench(criterion: &mut Criterion, system: &System) {
    let sentences: Vec<_> = system.test.iter().take(50).map(source_words).collect();
    let mut group = criterion.benchmark_group("search");
    group.sample_size(20);
    group.throughput(Throughput::Elements(sentences.iter().flatten().count() as u64));
    for (beam, nbest) in [(30, 1), (200, 1), (200, 100)] {
        let mut decoder = system.decoder.clone();
        decoder.limits.beam = beam;
        group.bench_function(format!("beam {beam}, {nbest}-best"), |bencher| {
            bencher.iter(|| {
                // Each iteration needs a new worker, or its option cache would already have all the
                // rules.
                let mut worker = Worker::default();
                for input in sentences.iter().map(|words| Input::sentence(words)) {
                    let request = Request { nbest, ..Request::default() };
                    black_box(
                        worker.translate(&decoder, &system.grammar, input, request, None).count(),
                    );
                }
            })
        });
    }
    group.finish();
}
