//! Checks that different ways of computing the same result agree, on random sentences.

use hiero_neural::{
    BeamSearch, Language, Positions, Precision, SentencePair, Shape, SubwordId, Translator,
};
use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tch::kind::FLOAT_CPU;
use tch::{Kind, Tensor};

use super::{Fixture, TAG_POSITIONS, assert_near, cpus};
use crate::batch::{TargetBatch, encoder_input};
use crate::layers::ForwardMode;
use crate::placement::copy_to_host;

const TOLERANCE: f32 = 1e-4;

fn random_sentences(fixture: &Fixture, count: usize) -> Vec<Vec<SubwordId>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    // The fixture has three languages, so this range begins just after their tags.
    let ids = Language(3).tag()..fixture.definition.vocabulary.size() as SubwordId;
    let sentence =
        |_| (0..random.random_range(1..12)).map(|_| random.random_range(ids.clone())).collect();
    (0..count).map(sentence).collect()
}

fn pairs(sentences: &[Vec<SubwordId>]) -> Vec<SentencePair<'_>> {
    let tags = (0..3).map(|language| Language(language).tag()).cycle();
    let both = sentences.iter().tuples().zip(tags);
    both.map(|((source, target), tag)| SentencePair { source, target, tag }).collect()
}

/// The log probability of each pair's target, by forced decoding.
fn forced(translator: &Translator, pairs: &[SentencePair]) -> Vec<f32> {
    translator.score(pairs).iter().map(|scores| scores.log_probability).collect()
}

/// The subwords of the best translation of each of `sources`.
fn best(
    translator: &Translator,
    sources: &[Vec<SubwordId>],
    to: Language,
    search: BeamSearch,
) -> Vec<Vec<SubwordId>> {
    let lists = translator.hypotheses(&sources.iter().map(Vec::as_slice).collect_vec(), to, search);
    lists.into_iter().map(|mut list| list.remove(0).ids).collect()
}

fn with_beam(beam: usize) -> BeamSearch {
    BeamSearch { beam, ..BeamSearch::default() }
}

#[test]
fn cached_decoding_equals_uncached() {
    for (tag_position, positions) in
        TAG_POSITIONS.into_iter().zip([Positions::Absolute, Positions::Rotary])
    {
        let mut fixture = Fixture::open(tag_position);
        std::sync::Arc::make_mut(&mut fixture.definition).manifest.shape.positions = positions;
        let (model, weights) = fixture.in_libtorch(Precision::F32);
        let (network, sentences) = (model.network(&weights, 0.0), random_sentences(&fixture, 16));
        let pairs = pairs(&sentences);
        let sources = pairs.iter().map(|pair| (pair.source, pair.tag));
        let encoded = network.encode(&encoder_input(sources, tag_position, model.placement));
        let TargetBatch { decoder_input, tags, .. } =
            TargetBatch::new(&pairs, tag_position, model.placement);
        let whole = network.decode(&decoder_input, &mut network.new_cache(&encoded, &tags)).states;
        let mut cache = network.new_cache(&encoded, &tags);
        let steps = decoder_input
            .split(1, 1)
            .iter()
            .map(|ids| network.decode(ids, &mut cache).states)
            .collect_vec();
        assert_near(&copy_to_host(&Tensor::cat(&steps, 1)), &copy_to_host(&whole), TOLERANCE);
    }
}

#[test]
fn forced_scores_equal_search_scores() {
    for (tag_position, beam) in TAG_POSITIONS.into_iter().cartesian_product([1, 5]) {
        let fixture = Fixture::open(tag_position);
        let (sentences, to) = (random_sentences(&fixture, 12), Language(2));
        let sources = sentences.iter().map(Vec::as_slice).collect_vec();
        for translator in fixture.translators() {
            for (source, list) in
                sentences.iter().zip(translator.hypotheses(&sources, to, with_beam(beam)))
            {
                assert_eq!(list.len(), beam);
                let pairs = list.iter().map(|found| SentencePair {
                    source,
                    target: &found.ids,
                    tag: to.tag(),
                });
                let searched = list.iter().map(|found| found.log_probability).collect_vec();
                assert_near(&forced(&translator, &pairs.collect_vec()), &searched, TOLERANCE);
            }
        }
    }
}

#[test]
fn a_batch_changes_neither_scores_nor_translations() {
    for tag_position in TAG_POSITIONS {
        let fixture = Fixture::open(tag_position);
        let sentences = random_sentences(&fixture, 40);
        let pairs = pairs(&sentences);
        let [libtorch, _] = fixture.translators();
        let own = [Precision::F32, Precision::Bf16, Precision::Int16, Precision::Int8]
            .into_iter()
            .flat_map(cpus);
        let own = own.map(|cpu| {
            (Translator::without_links(&fixture.definition, &fixture.weights, &cpu), 0.0)
        });
        for (ref translator, tolerance) in own.chain([(libtorch, TOLERANCE)]) {
            let alone = pairs.chunks(1).flat_map(|pair| forced(translator, pair)).collect_vec();
            assert_near(&forced(translator, &pairs), &alone, tolerance);
            let alone = sentences
                .chunks(1)
                .flat_map(|line| best(translator, line, Language(1), with_beam(3)));
            assert_eq!(
                best(translator, &sentences, Language(1), with_beam(3)),
                alone.collect_vec()
            );
        }
    }
}

#[test]
fn the_trie_decoder_agrees_with_libtorch() {
    for tag_position in TAG_POSITIONS {
        let fixture = Fixture::open(tag_position);
        let sentences = random_sentences(&fixture, 30);
        // The targets include duplicates, prefixes of one another and the empty sentence, and they
        // fill more than one batch.
        let prefixes = sentences.iter().flat_map(|ids| (0..=ids.len()).map(|end| &ids[..end]));
        let sources =
            [(0, 0), (1, 0), (0, 2)].map(|(at, to)| (&sentences[at][..], Language(to).tag()));
        let pairs = prefixes.cartesian_product(sources);
        let pairs =
            pairs.map(|(target, (source, tag))| SentencePair { source, target, tag }).collect_vec();
        let [(expected, lines), (found, same)] = fixture.translators().map(|translator| {
            let search = BeamSearch { restrict: true, ..BeamSearch::default() };
            (forced(&translator, &pairs), best(&translator, &sentences, Language(1), search))
        });
        assert_near(&found, &expected, TOLERANCE);
        assert_eq!(same, lines);
    }
}

#[test]
fn both_back_ends_give_the_same_context_vectors() {
    for tag_position in TAG_POSITIONS {
        let fixture = Fixture::open(tag_position);
        let sentences = random_sentences(&fixture, 20);
        let [expected, found] =
            fixture.translators().map(|it| it.backend.context_vectors(&pairs(&sentences)));
        assert_near(&found, &expected, TOLERANCE);
    }
}

#[test]
fn widths_that_are_no_multiple_of_the_simd_width_agree_with_libtorch() {
    for (width, heads, feed_forward) in [(2, 2, 1), (22, 2, 50), (38, 1, 7), (120, 3, 33)] {
        let mut definition =
            hiero_neural::Model::clone(&Fixture::open(TAG_POSITIONS[1]).definition);
        definition.manifest.shape = Shape {
            width,
            heads,
            feed_forward,
            positions: Positions::Rotary,
            ..definition.manifest.shape
        };
        let fixture = Fixture {
            weights: definition.architecture().layout.initial(1),
            definition: definition.into(),
        };
        let sentences = random_sentences(&fixture, 10);
        let expected = forced(&fixture.translators()[0], &pairs(&sentences));
        for cpu in cpus(Precision::F32) {
            let translator = Translator::without_links(&fixture.definition, &fixture.weights, &cpu);
            assert_near(&forced(&translator, &pairs(&sentences)), &expected, TOLERANCE);
        }
    }
}

#[test]
fn scores_in_each_lower_precision_are_near_libtorchs_and_are_not_those_of_f32() {
    let fixture = Fixture::open(TAG_POSITIONS[0]);
    let sentences = random_sentences(&fixture, 40);
    let [expected, in_f32] = fixture.translators().map(|it| forced(&it, &pairs(&sentences)));
    for (precision, tolerance) in
        [(Precision::Int16, 1e-3), (Precision::Bf16, 0.03), (Precision::Int8, 0.05)]
    {
        for cpu in cpus(precision) {
            let translator = Translator::without_links(&fixture.definition, &fixture.weights, &cpu);
            let found = forced(&translator, &pairs(&sentences));
            assert_near(&found, &expected, tolerance);
            assert_ne!(found, in_f32);
        }
    }
}

#[test]
fn dropout_has_its_rate_keeps_the_mean_and_draws_a_new_mask_each_time() {
    let mode = ForwardMode { matmul_kind: Kind::Float, dropout: 0.25 };
    let [first, second] = [(); 2].map(|()| mode.apply_dropout(Tensor::ones([500, 400], FLOAT_CPU)));
    let mean = |values: &Tensor| values.mean(Kind::Double).double_value(&[]);
    // Each tolerance is ten standard deviations.
    assert!((mean(&first.eq(0)) - 0.25).abs() < 0.01);
    assert!((mean(&first) - 1.0).abs() < 0.013);
    assert!((mean(&(first * second).eq(0)) - (1.0 - 0.75 * 0.75)).abs() < 0.011);
}
