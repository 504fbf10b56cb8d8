//! Small random translation systems, and the helpers that the tests of the search share.

use hiero_align::{Alignment, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_decoder::{Decoder, Input, Limits, Request, SourceWord, Worker};
use hiero_grammar::{ExtractSettings, Grammar, RuleSource, extract};
use hiero_io::scratch::Scratch;
use hiero_lm::{Estimate, LmSettings};
use hiero_nbest::Candidate;
use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

pub const SOURCE_WORDS: [&str; 9] = ["a", "b", "c", "d", "e", "f", "g", "h", "."];
const TARGET_WORDS: [&str; 6] = ["U", "V", "W", "X", "Y", "Z"];

pub const NO_LIMITS: Limits = Limits {
    beam: usize::MAX,
    max_span: usize::MAX,
    max_jump: usize::MAX,
    max_translations: usize::MAX,
};

pub struct System {
    pub decoder: Decoder,
    pub grammar: Grammar,
    /// The source sentences of the training text.
    pub sources: Vec<Vec<&'static str>>,
}

/// Trains a grammar and one or two LMs on up to three sentence pairs, whose alignments are random
/// permutations with a few links missing. The decoder's weights are random.
pub fn random_system(random: &mut Random) -> System {
    let (mut sources, mut targets, mut alignment) =
        (Vec::new(), Corpus::new("target"), [Alignment::default()]);
    for _ in 0..random.random_range(1..=3) {
        let length = random.random_range(3..=6);
        sources.push((0..length).map(|_| *SOURCE_WORDS.choose(random).unwrap()).collect_vec());
        targets.push((0..length).map(|_| TARGET_WORDS.choose(random).unwrap()));
        let mut order = (0..length).collect_vec();
        order.shuffle(random);
        let kept = (0..).zip(order).filter(|&(source, _)| source == 0 || random.random_bool(0.9));
        alignment[0].push(kept.map(|(source, target)| Link { source, target }));
    }
    let corpus = ParallelCorpus::new(
        Corpus::from_lines("source", sources.iter().map(|words| words.join(" "))),
        targets,
    )
    .unwrap();
    let (mut bytes, scratch) = (Vec::new(), Scratch::default());
    extract(&corpus, &alignment, ExtractSettings::default(), &scratch, &|_, _| {})
        .unwrap()
        .write(&mut bytes)
        .unwrap();
    let orders = [random.random_range(1..=4), 2].into_iter().take(random.random_range(1..=2));
    let lms = orders
        .map(|order| {
            Estimate::new(corpus.target(), &LmSettings::of_order(order), &scratch, &|_, _| {})
        })
        .map(|estimate| estimate.unwrap().into_model().unwrap())
        .collect();
    let grammar = Grammar::from_bytes(&bytes).unwrap();
    let mut decoder = Decoder::new(&grammar, lms).unwrap();
    let weights =
        decoder.weights().values().iter().map(|_| random.random_range(-1.0..1.0)).collect_vec();
    decoder.set_weights(&weights);
    System { decoder, grammar, sources }
}

/// The N-best list of `sentence`, with derivations.
pub fn translate(
    worker: &mut Worker,
    decoder: &Decoder,
    rules: &impl RuleSource,
    sentence: &[&str],
    nbest: usize,
) -> Vec<Candidate> {
    let words = sentence.iter().map(|&word| SourceWord::from(word)).collect_vec();
    let request = Request { nbest, derivations: true, ..Request::default() };
    worker.translate(decoder, rules, Input::sentence(&words), request, None).collect()
}

/// Whether two scores are equal up to the rounding of `f32` sums.
pub fn is_close(a: f32, b: f32) -> bool {
    (a - b).abs() < 2e-3
}
