//! Fuzz targets for the readers of binary formats.
//!
//! A store's checksum would reject nearly every mutated input, so the checksum is recomputed first.
//! The fst crate does not validate its input, so a store is rejected unless its fst indexes equal
//! those of a valid fixture.

use std::io::{self, Write};
use std::path::Path;

use hiero_align::{Symmetrization, TrainedAligner};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_grammar::{Grammar, Toolkit, merge_parts, write_text};
use hiero_io::scratch::Scratch;
use hiero_io::store::{Format, MAGIC, Store};
use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use hiero_nbest::Candidate;
use hiero_rerank::Reranker;

use crate::{score, translate};

/// Repairs the checksum of `bytes`, writes them to a temporary file, and calls `read` with its
/// path. Returns an error instead if an fst index differs from the one in `fixture`.
fn with_repaired_store(
    bytes: &[u8],
    format: Format,
    fixture: &[u8],
    read: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let mut bytes = bytes.to_vec();
    if let Some(end) = bytes.len().checked_sub(MAGIC.len() + size_of::<u32>()) {
        let (checked, mut rest) = bytes.split_at_mut(end);
        rest.write_all(&crc32fast::hash(checked).to_le_bytes()).expect("there is room");
    }
    let store = Store::from_bytes("input", &bytes, format)?;
    let fixture = Store::from_bytes("the fixture", fixture, format)?;
    for name in fixture.section_names().filter(|name| name.ends_with("index")) {
        if store.section::<u8>(name)?[..] != fixture.section::<u8>(name)?[..] {
            return Err(Error::Invalid("an index has changed".to_owned()));
        }
    }
    let mut file = tempfile::NamedTempFile::new().expect("there is a place for temporary files");
    file.write_all(&bytes).expect("there is room on the disk");
    read(file.path())
}

/// Opens a grammar, exports it, and translates with it.
pub fn grammar(bytes: &[u8]) -> Result<()> {
    let fixture = include_bytes!("../seeds/grammar/format-1");
    with_repaired_store(bytes, hiero_grammar::FORMAT, fixture, |path| {
        let grammar = Grammar::open(path)?;
        write_text(&grammar, Toolkit::Moses, &mut io::sink()).expect("nothing is written");
        translate(grammar)
    })
}

/// Opens an LM, and scores a sentence with it.
pub fn lm(bytes: &[u8]) -> Result<()> {
    let fixture = include_bytes!("../seeds/lm/format-1");
    with_repaired_store(bytes, hiero_lm::FORMAT, fixture, |path| {
        LanguageModel::open(path).map(|lm| score(&lm))
    })
}

/// Opens a saved aligner, and aligns a sentence pair with it.
pub fn aligner(bytes: &[u8]) -> Result<()> {
    let fixture = include_bytes!("../seeds/aligner/format-1");
    with_repaired_store(bytes, hiero_align::FORMAT, fixture, |path| {
        let side = |line| Corpus::from_lines("text", [line]);
        let corpus = ParallelCorpus::new(side("das kleine haus ist"), side("the house is"))?;
        TrainedAligner::open(path)?.apply(&corpus, Symmetrization::default(), &|_, _| {});
        Ok(())
    })
}

/// Opens a reranker, and reranks two candidates with it.
pub fn reranker(bytes: &[u8]) -> Result<()> {
    let fixture = include_bytes!("../seeds/reranker/format-1");
    with_repaired_store(bytes, hiero_rerank::FORMAT, fixture, |path| {
        let reranker = Reranker::open(path)?;
        let mut candidates = ["the book", "she has the letter"].map(|text| Candidate {
            text: text.to_owned(),
            features: vec![1.0],
            ..Candidate::default()
        });
        let names = ["LanguageModel".to_owned()];
        assert_eq!(reranker.rerank(&["das", "buch"], &names, &mut candidates).len(), 2);
        reranker.largest_weights(2);
        Ok(())
    })
}

/// Merges the input, as the first part of a sharded extraction, with a valid second part.
pub fn part(bytes: &[u8]) -> Result<()> {
    let second_part =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/parts-1/2.part");
    let fixture = include_bytes!("../seeds/part/format-1");
    with_repaired_store(bytes, hiero_grammar::PART_FORMAT, fixture, |path| {
        let merged = merge_parts(&[path.to_owned(), second_part], &Scratch::default(), &|_, _| {})?;
        merged.write(&mut io::sink()).map(drop).map_err(|cause| Error::io("output", cause))
    })
}

/// Reads a Transformer's weights or checkpoint. Their checksum covers only the tensors' values, so
/// the header can be fuzzed without repairing it.
pub fn tensors(bytes: &[u8]) -> Result<()> {
    hiero_io::tensors::read("input", bytes).map(drop)
}
