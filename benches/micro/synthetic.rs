//! A synthetic parallel corpus from a fixed seed, and the system that is trained on it.
//!
//! Source words follow Zipf's law, and most depend on the word before. Each has three translations,
//! and neighbours are sometimes swapped, so that the search must choose both words and their order.

use hiero_align::Alignment;
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_decoder::Decoder;
use hiero_grammar::{ExtractSettings, Grammar, extract};
use hiero_io::LineReader;
use hiero_io::scratch::Scratch;
use hiero_lm::{Estimate, LmSettings};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A release build measures, so its models must outgrow a core's caches. A debug build only checks
/// that the benches run.
const TRAINING_PAIRS: usize = if cfg!(debug_assertions) { 500 } else { 20_000 };
const TEST_PAIRS: usize = TRAINING_PAIRS / 10;
const VOCABULARY_SIZE: f64 = 10_000.0;

pub struct SentencePair {
    pub source: Vec<String>,
    pub target: Vec<String>,
    /// Each link in Pharaoh format, such as `0-1`.
    links: Vec<String>,
}

impl SentencePair {
    fn random(rng: &mut impl Rng) -> Self {
        let mut words = Vec::new();
        for _ in 0..rng.random_range(5..=25) {
            words.push(match words.last() {
                Some(last) if rng.random_bool(0.6) => (last * 7 + zipf(rng, 5.0)) % 2000,
                _ => zipf(rng, VOCABULARY_SIZE),
            });
        }
        let mut order: Vec<usize> = (0..words.len()).collect();
        for position in 1..order.len() {
            if rng.random_bool(0.15) {
                order.swap(position - 1, position);
            }
        }
        Self {
            source: words.iter().map(|word| format!("f{word}")).collect(),
            target: order
                .iter()
                .map(|&position| format!("e{}", words[position] * zipf(rng, 4.0)))
                .collect(),
            links: order.iter().enumerate().map(|(to, from)| format!("{from}-{to}")).collect(),
        }
    }
}

/// Draws an integer n from `1..end`, with a probability roughly proportional to 1/n.
fn zipf(rng: &mut impl Rng, end: f64) -> usize {
    end.powf(rng.random()) as usize
}

pub struct System {
    pub grammar: Grammar,
    pub decoder: Decoder,
    /// Pairs that the models were not trained on.
    pub test: Vec<SentencePair>,
}

impl System {
    pub fn new() -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut pairs =
            |count| (0..count).map(|_| SentencePair::random(&mut rng)).collect::<Vec<_>>();
        let (training, test) = (pairs(TRAINING_PAIRS), pairs(TEST_PAIRS));
        let (grammar, decoder) = train(&training).expect("the corpus is valid");
        Self { grammar, decoder, test }
    }
}

fn train(pairs: &[SentencePair]) -> hiero_io::Result<(Grammar, Decoder)> {
    let corpus = ParallelCorpus::new(
        Corpus::from_lines("source", pairs.iter().map(|pair| pair.source.join(" "))),
        Corpus::from_lines("target", pairs.iter().map(|pair| pair.target.join(" "))),
    )?;
    let links: String = pairs.iter().map(|pair| pair.links.join(" ") + "\n").collect();
    let alignments = [Alignment::read(&mut LineReader::from_text("links", &links), &corpus)?];
    let (settings, scratch) = (LmSettings::of_order(5), Scratch::default());
    let extraction =
        extract(&corpus, &alignments, ExtractSettings::default(), &scratch, &|_, _| {})?;
    let lm = Estimate::new(corpus.target(), &settings, &scratch, &|_, _| {})?.into_model()?;
    let mut bytes = Vec::new();
    extraction.write(&mut bytes).expect("writing to memory succeeds");
    let grammar = Grammar::from_bytes(&bytes)?;
    Decoder::new(&grammar, vec![lm]).map(|decoder| (grammar, decoder))
}
