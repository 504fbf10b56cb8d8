//! Fuzz targets for the readers of binary formats.
//!
//! A store's checksum would reject nearly every mutated input, so the checksum is recomputed first.
//! The fst crate does not validate its input, so a store is rejected unless its fst indexes equal
//! those of some valid fixture.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use hiero_align::{Symmetrization, TrainedAligner};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_engine::{Engine, Model, Options};
use hiero_grammar::{Grammar, Toolkit, merge_parts, write_text};
use hiero_io::scratch::Scratch;
use hiero_io::store::{Format, MAGIC, Store};
use hiero_io::{Error, Result};
use hiero_lm::LanguageModel;
use hiero_nbest::Candidate;
use hiero_rerank::Reranker;

use crate::{score, translate};

/// Repairs the checksum of `bytes`, writes them to a temporary file, and calls `read` with its
/// path. Returns an error instead if its fst indexes are those of none of the `fixtures`.
fn with_repaired_store(
    bytes: &[u8],
    format: Format,
    fixtures: &[&[u8]],
    read: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let mut bytes = bytes.to_vec();
    if let Some(end) = bytes.len().checked_sub(MAGIC.len() + size_of::<u32>()) {
        let (checked, mut rest) = bytes.split_at_mut(end);
        rest.write_all(&crc32fast::hash(checked).to_le_bytes()).expect("there is room");
    }
    let store = Store::from_bytes("input", &bytes, format)?;
    let indexes = |store: &Store| {
        let names = store.section_names().filter(|name| name.ends_with("index"));
        names
            .map(|name| Ok((name.to_owned(), store.section::<u8>(name)?.to_vec())))
            .collect::<Result<Vec<_>>>()
    };
    let own = indexes(&store)?;
    let has_same = |fixture: &&[u8]| {
        Store::from_bytes("the fixture", fixture, format)
            .and_then(|it| indexes(&it))
            .is_ok_and(|it| it == own)
    };
    if !fixtures.iter().any(has_same) {
        return Err(Error::Invalid("an index has changed".to_owned()));
    }
    let mut file = tempfile::NamedTempFile::new().expect("there is a place for temporary files");
    file.write_all(&bytes).expect("there is room on the disk");
    read(file.path())
}

/// Opens a grammar, exports it, and translates with it.
pub fn grammar(bytes: &[u8]) -> Result<()> {
    let fixtures: [&[u8]; 2] =
        [include_bytes!("../seeds/grammar/format-1"), include_bytes!("../seeds/grammar/indexed")];
    with_repaired_store(bytes, hiero_grammar::FORMAT, &fixtures, |path| {
        let grammar = Grammar::open(path)?;
        write_text(&grammar, Toolkit::Moses, &mut io::sink()).expect("nothing is written");
        translate(grammar)
    })
}

/// Opens an LM, and scores a sentence with it.
pub fn lm(bytes: &[u8]) -> Result<()> {
    let fixtures: [&[u8]; 2] =
        [include_bytes!("../seeds/lm/format-1"), include_bytes!("../seeds/lm/quantized")];
    with_repaired_store(bytes, hiero_lm::FORMAT, &fixtures, |path| {
        LanguageModel::open(path).map(|lm| score(&lm))
    })
}

/// Opens a saved aligner, and aligns a sentence pair with it.
pub fn aligner(bytes: &[u8]) -> Result<()> {
    let fixture = include_bytes!("../seeds/aligner/format-1");
    with_repaired_store(bytes, hiero_align::FORMAT, &[fixture], |path| {
        let side = |line| Corpus::from_lines("text", [line]);
        let corpus = ParallelCorpus::new(side("das kleine haus ist"), side("the house is"))?;
        TrainedAligner::open(path)?.apply(&corpus, Symmetrization::default(), &|_, _| {});
        Ok(())
    })
}

/// Opens a reranker, and reranks two candidates with it.
pub fn reranker(bytes: &[u8]) -> Result<()> {
    let fixtures: [&[u8]; 2] = [
        include_bytes!("../seeds/reranker/format-1"),
        include_bytes!("../seeds/reranker/format-2"),
    ];
    with_repaired_store(bytes, hiero_rerank::FORMAT, &fixtures, |path| {
        let reranker = Reranker::open(path)?;
        let mut candidates = ["the book", "she has the letter"].map(|text| Candidate {
            text: text.to_owned(),
            features: vec![1.0],
            ..Candidate::default()
        });
        let names = ["LanguageModel".to_owned()];
        assert_eq!(reranker.rerank(&["das", "buch"], &names, &mut candidates).len(), 2);
        Ok(())
    })
}

/// Merges the input, as the first part of a sharded extraction, with a valid second part.
pub fn part(bytes: &[u8]) -> Result<()> {
    let second_part =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/parts-1/2.part");
    let fixture = include_bytes!("../seeds/part/format-1");
    with_repaired_store(bytes, hiero_grammar::PART_FORMAT, &[fixture], |path| {
        let merged = merge_parts(&[path.to_owned(), second_part], &Scratch::default(), &|_, _| {})?;
        merged.write(&mut io::sink()).map(drop).map_err(|cause| Error::io("output", cause))
    })
}

/// Reads a Transformer's weights or checkpoint. Their checksum covers only the tensors' values, so
/// the header can be fuzzed without repairing it.
pub fn tensors(bytes: &[u8]) -> Result<()> {
    hiero_io::tensors::read("input", bytes).map(drop)
}

/// Opens a model whose journal has the input's lines as its learned pairs, and translates with it.
pub fn journal(bytes: &[u8]) -> Result<()> {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/model-1");
    let model = tempfile::tempdir().expect("there is a place for temporary files");
    for file in fixture.read_dir().expect("the fixture is there").flatten() {
        fs::copy(file.path(), model.path().join(file.file_name()))
            .expect("there is room on the disk");
    }
    let mut journal = b"{\"hiero_learned_format\":1}\n".to_vec();
    for pair in bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        let start = format!(r#"{{"checksum":"{:08x}","pair":"#, crc32fast::hash(pair));
        journal.extend([start.as_bytes(), pair, b"}\n"].concat());
    }
    fs::write(model.path().join("learned.jsonl"), journal).expect("there is room on the disk");
    let engine = Engine::on_current_pool(Model::open(model.path())?);
    let lines = ["Sie hat den Brief", "Sie hat den Brief nicht geschrieben"];
    engine
        .translate(&lines, &Options::default())
        .into_iter()
        .try_for_each(|result| result.map(drop))
}
