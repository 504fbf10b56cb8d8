//! Tests the HMM against the true links of synthetic corpora, and tests the saved aligner.

mod common;

use std::path::Path;
use std::sync::Mutex;

use hiero_align::{
    AlignSettings, Alignment, AlignmentModel, Link, Symmetrization, TrainedAligner, align,
};
use hiero_corpus::{Corpus, MAX_TRAINING_WORDS, ParallelCorpus};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use self::common::{corpus, f_measure, synthetic_corpus};

/// A language model wrote this text. The version 1 fixture was trained on it with the default
/// settings.
const TINY: [[&str; 4]; 2] = [
    ["das haus", "das buch", "ein buch", "ein haus"],
    ["the house", "the book", "a book", "a house"],
];

fn run(corpus: &ParallelCorpus) -> Alignment {
    align(corpus, &AlignSettings::default(), &|_, _| {})
}

fn apply(aligner: &TrainedAligner, corpus: &ParallelCorpus) -> Alignment {
    aligner.apply(corpus, Symmetrization::default(), &|_, _| {})
}

fn text(alignment: &Alignment) -> String {
    let mut bytes = Vec::new();
    alignment.write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn bytes(aligner: &TrainedAligner) -> Vec<u8> {
    let mut bytes = Vec::new();
    aligner.write(&mut bytes).unwrap();
    bytes
}

fn open(bytes: &[u8]) -> hiero_io::Result<TrainedAligner> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("model");
    std::fs::write(&path, bytes).unwrap();
    TrainedAligner::open(&path)
}

fn lines(side: &Corpus) -> Vec<String> {
    let words = |ids: &[_]| Vec::from_iter(ids.iter().map(|&id| side.vocabulary().word(id)));
    side.sentences().map(|ids| words(ids).join(" ")).collect()
}

/// Removes the links of the filler word. It stands where a word was dropped, so no aligner could
/// tell it from that word's translation.
fn without_filler(alignment: &Alignment, corpus: &ParallelCorpus) -> Alignment {
    let (filler, mut kept) = (corpus.target().vocabulary().id("um"), Alignment::default());
    for (links, words) in alignment.lines().zip(corpus.target().sentences()) {
        kept.push(links.iter().copied().filter(|link| Some(words[link.target as usize]) != filler));
    }
    kept
}

#[test]
fn the_true_links_are_found_in_either_word_order() {
    let (forwards, links) = synthetic_corpus(500);
    let backwards = lines(forwards.target());
    let backwards = backwards.iter().map(|line| Vec::from_iter(line.rsplit(' ')).join(" "));
    let backwards = corpus(&lines(forwards.source()), &Vec::from_iter(backwards));
    let mut mirrored = Alignment::default();
    for (links, words) in links.lines().zip(forwards.target().sentences()) {
        let last = words.len() as u16 - 1;
        mirrored.push(links.iter().map(|&link| Link { target: last - link.target, ..link }));
    }
    for (corpus, links) in [(forwards, links), (backwards, mirrored)] {
        let f_measure = f_measure(&without_filler(&run(&corpus), &corpus), &links);
        // Some swapped words are aligned monotonically instead, since that saves two long jumps.
        assert!(f_measure > 0.96, "{f_measure}");
    }
}

#[test]
fn word_order_tells_repeated_words_apart() {
    let (mut source, mut target) = (Vec::new(), Vec::new());
    for n in 0..200 {
        let words = [n % 7, 7 + n % 11, 18 + n % 13, n % 7, 31 + n % 5];
        source.push(words.map(|word| format!("s{word}")).join(" "));
        target.push(words.map(|word| format!("t{word}")).join(" "));
    }
    assert_eq!(text(&run(&corpus(&source, &target))), "0-0 1-1 2-2 3-3 4-4\n".repeat(200));
}

#[test]
fn tiny_corpora_are_aligned_with_any_seed() {
    for seed in 0..20 {
        let run = |corpus| {
            text(&align(&corpus, &AlignSettings { seed, ..Default::default() }, &|_, _| {}))
        };
        assert_eq!(run(corpus(&TINY[0], &TINY[1])), "0-0 1-1\n".repeat(4), "seed {seed}");
        assert_eq!(run(corpus(&["a"], &["x"])), "0-0\n", "seed {seed}");
    }
}

#[test]
fn the_seed_changes_the_model_and_the_thread_count_does_not() {
    let (corpus, _) = synthetic_corpus(1200);
    let [one, five, reseeded] = [(1, 0), (5, 0), (1, 1)].map(|(threads, seed)| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let settings = AlignSettings { seed, ..Default::default() };
        let (aligner, links) =
            pool.install(|| TrainedAligner::train(&corpus, &settings, &|_, _| {}));
        (bytes(&aligner), links)
    });
    assert!(one == five);
    let [(_, links), (_, reseeded_links)] = [one, reseeded];
    assert!(links != reseeded_links);
}

#[test]
fn skipped_pairs_keep_their_lines() {
    let longest = Vec::from_iter((0..MAX_TRAINING_WORDS).map(|n| n.to_string())).join(" ");
    let huge = "b ".repeat(70_000);
    let corpus =
        corpus(&["", "7", &huge, &longest, "c", "7"], &["x", &longest, "y", &longest, "", "7"]);
    let (aligner, trained) = TrainedAligner::train(&corpus, &AlignSettings::default(), &|_, _| {});
    for alignment in [trained, apply(&aligner, &corpus)] {
        assert_eq!(alignment.len(), 6);
        assert!([0, 2, 4].iter().all(|&line| alignment.links(line).is_empty()));
        assert_eq!(alignment.links(3).len(), MAX_TRAINING_WORDS);
        assert_eq!(alignment.links(5).len(), 1);
    }
}

#[test]
fn progress_rises_to_its_total() {
    let reports = Mutex::new(Vec::new());
    let record = |done, total| reports.lock().unwrap().push((done, total));
    align(&synthetic_corpus(10).0, &AlignSettings::default(), &record);
    let reports = reports.into_inner().unwrap();
    let total = reports[0].1;
    assert_eq!(reports, Vec::from_iter((1..=total).map(|done| (done, total))));
}

#[test]
fn a_saved_model_aligns_each_new_pair_on_its_own() {
    let (all, links) = synthetic_corpus(550);
    let (source, target) = (lines(all.source()), lines(all.target()));
    let (new, old) = (corpus(&source[..50], &target[..50]), corpus(&source[50..], &target[50..]));
    for model in [AlignmentModel::Hmm, AlignmentModel::Diagonal] {
        let settings = AlignSettings { model, ..Default::default() };
        let (trained, alignment) = TrainedAligner::train(&old, &settings, &|_, _| {});
        assert_eq!(alignment, align(&old, &settings, &|_, _| {}));
        let opened = open(&bytes(&trained)).unwrap();
        assert!(bytes(&opened) == bytes(&trained));
        let together = apply(&opened, &new);
        assert_eq!(together, apply(&trained, &new));
        let f_measure = f_measure(&without_filler(&together, &new), &links);
        assert!(f_measure > 0.93, "{model:?}: {f_measure}");
        for (line, links) in together.lines().enumerate() {
            let alone = corpus(&source[line..=line], &target[line..=line]);
            assert_eq!(apply(&opened, &alone).links(0), links);
        }
    }
}

#[test]
fn a_version_1_model_aligns_known_and_unknown_words() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v1.aligner");
    let aligner = TrainedAligner::open(&path).unwrap();
    let new = corpus(&["ein haus", "das boot", "ein 42"], &["a house", "the boat", "a 42"]);
    assert_eq!(text(&apply(&aligner, &new)), "0-0 1-1\n".repeat(3));
}

/// Generates pairs of unrelated words, whose links are a matter of chance. Every tenth line is a
/// copy of the same pair.
fn ambiguous() -> [Vec<String>; 2] {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    ["s", "t"].map(|prefix| {
        let mut line = |number: usize| match number % 10 {
            0 => format!("{prefix}1 {prefix}2 {prefix}1 {prefix}3 {prefix}4"),
            _ => (0..rng.random_range(0..9))
                .map(|_| format!("{prefix}{} ", rng.random_range(0..12)))
                .collect(),
        };
        (0..200).map(&mut line).collect()
    })
}

#[test]
fn a_saved_model_reproduces_its_training_alignment() {
    use Symmetrization::{GrowDiagFinalAnd, Intersection, Union};
    let [source, target] = ambiguous();
    let text = corpus(&source, &target);
    for model in [AlignmentModel::Hmm, AlignmentModel::Diagonal] {
        let settings = AlignSettings { model, symmetrization: Union, seed: 7 };
        let saved = open(&bytes(&TrainedAligner::train(&text, &settings, &|_, _| {}).0)).unwrap();
        assert_eq!(saved.symmetrization(), Union);
        for symmetrization in [GrowDiagFinalAnd, Intersection, Union] {
            let plain = align(&text, &AlignSettings { symmetrization, ..settings }, &|_, _| {});
            assert!(saved.apply(&text, symmetrization, &|_, _| {}) == plain, "{model:?}");
        }
    }
}

#[test]
fn a_training_pair_keeps_its_links_in_any_other_text() {
    let [source, target] = ambiguous();
    let (aligner, trained) =
        TrainedAligner::train(&corpus(&source, &target), &AlignSettings::default(), &|_, _| {});
    let copies = Vec::from_iter(trained.lines().step_by(10));
    // The lines come in reverse order and after a new pair, so that their words get different ids.
    let chosen = Vec::from_iter((0..200).rev().filter(|line| line % 10 == 3 || *line == 0));
    let [source, target] = [&source, &target].map(|side| {
        Vec::from_iter(["new words"].into_iter().chain(chosen.iter().map(|&line| &*side[line])))
    });
    let found = apply(&aligner, &corpus(&source, &target));
    assert!(found.lines().skip(1).eq(chosen.iter().map(|&line| trained.links(line))));

    let [source, target] = [source, target].map(|side| vec![side[side.len() - 1]; 25]);
    let found = apply(&aligner, &corpus(&source, &target));
    assert!(found.lines().eq(copies.iter().copied().chain([copies[0]; 5])));
}

/// The fixture was trained on [`TINY`] and this pair, by the diagonal model and with the union.
#[test]
fn a_version_2_model_knows_its_training_pairs_and_its_symmetrization() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/v2.aligner");
    let aligner = TrainedAligner::open(&path).unwrap();
    assert_eq!(aligner.symmetrization(), Symmetrization::Union);
    let pairs = corpus(&["ein boot", "ja das ist es doch"], &["a boat", "so it is"]);
    let found = aligner.apply(&pairs, Symmetrization::Union, &|_, _| {});
    assert_eq!(text(&found), "0-0 1-1\n0-0 1-0 2-1 3-2 4-2\n");
}

#[test]
fn a_truncated_model_is_refused() {
    let tiny = corpus(&TINY[0], &TINY[1]);
    let bytes = bytes(&TrainedAligner::train(&tiny, &AlignSettings::default(), &|_, _| {}).0);
    let error = open(&bytes[..bytes.len() - 1]).err().unwrap().to_string();
    assert!(error.contains("the alignment model is truncated"), "{error}");
}
