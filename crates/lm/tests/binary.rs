//! Tests the binary form: it equals the model that wrote it, and damage causes no panic and no
//! hang.

mod common;

use std::path::Path;

use common::*;
use hiero_io::store::{Store, StoreWriter};
use hiero_io::write_file;
use hiero_lm::{FORMAT, LanguageModel, LmSettings, LmState, LmWord};
use rand::Rng;

/// A language model wrote this text. Its first word has enough successors to fill several buckets.
const FIXTURE_TEXT: &str = "a b a c a d a e a f a g a h a i a j a k a l a m a b a c <s>";

fn sample() -> LanguageModel {
    sample_with(LmSettings::of_order(4))
}

fn sample_with(settings: LmSettings) -> LanguageModel {
    let rng = &mut seeded(0);
    let lines: Vec<_> = (0..50).map(|_| random_sentence(rng, 40).join(" ")).collect();
    try_estimate(&lines, &settings).unwrap().into_model().unwrap()
}

#[test]
fn a_version_1_file_still_opens() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/version-1.lm");
    let model = LanguageModel::open(&path).unwrap();
    let table = BackoffTable::from_arpa(&arpa(&estimate(&[FIXTURE_TEXT], 3)));
    assert_eq!(model.ngram_counts(), [17, 27, 27]);
    let sentence: Vec<_> =
        FIXTURE_TEXT.replace("<s>", "z a a").split(' ').map(Into::into).collect();
    assert_scores(&model, &sentence, |ngram| table.score(ngram));
}

#[test]
fn every_form_opens_as_the_same_model_whatever_its_name() {
    let (model, folder) = (sample(), tempfile::tempdir().unwrap());
    for bytes in [binary(&model), arpa(&model).into_bytes()] {
        for name in ["lm", "lm.arpa", "lm.gz"] {
            let path = folder.path().join(name);
            write_file(&path, |out| out.write_all(&bytes)).unwrap();
            assert!(binary(&LanguageModel::open(&path).unwrap()) == binary(&model), "{name}");
        }
    }
}

#[test]
fn errors_identify_foreign_and_damaged_files() {
    let good = binary(&sample());
    let changed = |at: usize| {
        let mut bytes = good.clone();
        bytes[at] ^= 4;
        bytes
    };
    for (bytes, message) in [
        (b"mmap lm http://kheafield.com/code format version 5\n\0".to_vec(), "KenLM"),
        (b"some text\n".to_vec(), "not a language model"),
        (Vec::new(), "not a language model"),
        (good[..good.len() / 2].to_vec(), "truncated"),
        (changed(28), "newer"),
        (changed(good.len() / 2), "damaged"),
    ] {
        let error = open_bytes(&bytes).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// Returns `model` with random changes to its tables but a valid checksum. This imitates a damaged
/// file that is too large to be verified on opening.
fn damage(model: &LanguageModel, rng: &mut impl Rng) -> LanguageModel {
    let store = Store::from_bytes("lm", &binary(model), FORMAT).unwrap();
    let mut bytes = Vec::new();
    let mut writer = StoreWriter::new(&mut bytes, FORMAT).unwrap();
    let is_table = |name: &&str| *name != "counts" && !name.starts_with("words.");
    for name in store.section_names().filter(|name| !is_table(name)) {
        writer.section(name, &store.section::<u8>(name).unwrap()).unwrap();
    }
    for name in store.section_names().filter(is_table) {
        let mut table = store.section::<u32>(name).unwrap().to_vec();
        for _ in 0..table.len() / 2 {
            let [to, from] = [0; 2].map(|_| rng.random_range(0..table.len()));
            // Writing the start state into a backoff transition creates cycles.
            let values = [rng.random(), table[from], model.begin().0, u32::MAX];
            table[to] = values[rng.random_range(0..values.len())];
        }
        writer.section(name, &table).unwrap();
    }
    writer.finish().unwrap();
    open_bytes(&bytes).unwrap()
}

#[test]
fn queries_on_damaged_tables_terminate() {
    let rng = &mut seeded(1);
    let models = [sample(), sample_with(LmSettings { quantize: true, ..LmSettings::of_order(4) })];
    for intact in models.iter().cycle().take(40) {
        let damaged = damage(intact, rng);
        let mut state = intact.begin();
        for _ in 0..5000 {
            let mut number = || rng.random::<u32>() >> rng.random_range(0..32);
            let word = LmWord(number());
            for state in [state, LmState(number()), LmState(number() | 1 << 31)] {
                damaged.advance(&mut damaged.look_up(state, word));
                damaged.score(state, word);
                assert!(intact.score(state, word).0.is_finite());
            }
            state = damaged.score(state, word).1;
        }
        assert!(arpa(&damaged).ends_with("\\end\\\n"));
    }
}

#[test]
fn a_model_is_shared_between_threads() {
    let model = sample();
    let score = || model.score_sentence(["w0", "w1"]);
    assert_eq!(std::thread::scope(|scope| scope.spawn(score).join().unwrap()), score());
}

#[test]
#[cfg(not(feature = "kenlm"))]
fn a_kenlm_binary_is_recognized_without_the_feature() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"mmap lm http://kheafield.com/code format version 5\n\0").unwrap();
    let error = LanguageModel::open(file.path()).unwrap_err().to_string();
    assert!(error.contains("ARPA") && error.contains("--features kenlm"), "{error}");
}
