//! Times rule lookup: finding the source sides that match unseen sentences, and decoding their
//! rules.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use hiero_grammar::{RuleBuffer, RuleSource, SourcePrefix, SourceSide, Symbol};

use crate::synthetic::System;

const MAX_SPAN: usize = 10;
const RULES_PER_SIDE: usize = 20;

/// Adds each source side that consists of `prefix` and a match of zero or more words from the start
/// of `words`. A word of `None` is unknown to the grammar.
fn match_sides(prefix: impl SourcePrefix, words: &[Option<Symbol>], sides: &mut Vec<SourceSide>) {
    sides.extend(prefix.side());
    if let Some(next) = words.first().and_then(|&word| prefix.then(word?)) {
        match_sides(next, &words[1..], sides);
    }
    if let Some(next) = prefix.then(Symbol::Gap) {
        (1..=words.len()).for_each(|width| match_sides(next, &words[width..], sides));
    }
}

pub fn bench(criterion: &mut Criterion, system: &System) {
    let grammar = &system.grammar;
    let symbol = |word: &String| grammar.source_words().id(word).map(Symbol::Word);
    let sentences: Vec<Vec<_>> =
        system.test.iter().take(200).map(|pair| pair.source.iter().map(symbol).collect()).collect();
    let find_sides = |sides: &mut Vec<SourceSide>| {
        sides.clear();
        for words in black_box(&sentences) {
            for start in 0..words.len() {
                match_sides(
                    grammar.root(),
                    &words[start..words.len().min(start + MAX_SPAN)],
                    sides,
                );
            }
        }
    };
    let mut sides = Vec::new();
    find_sides(&mut sides);
    assert!(!sides.is_empty(), "no rule matches the test sentences");

    let mut group = criterion.benchmark_group("rules");
    group.throughput(Throughput::Elements(sentences.iter().flatten().count() as u64));
    group
        .bench_function("find sides", |bencher| bencher.iter(|| find_sides(black_box(&mut sides))));
    // A table finds a side's rules by its handle, and needs no symbols.
    let mut buffer = RuleBuffer::default();
    group.bench_function("read rules", |bencher| {
        bencher.iter(|| {
            buffer.clear();
            sides.iter().for_each(|&side| grammar.list(side, &[], RULES_PER_SIDE, &mut buffer));
            black_box(buffer.listed.end())
        })
    });
    group.finish();
}
