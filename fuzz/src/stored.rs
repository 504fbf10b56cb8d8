//! The readers of stored formats.
//!
//! A checksum would turn nearly every input away, so it is made right first. The indexes in a store
//! are read by the fst crate, which trusts them: an input goes on only if they are a fixture's.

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

/// Calls `read` on a file that has `bytes` with a right checksum, and the indexes of the `fixture`.
fn sealed(
    bytes: &[u8],
    (format, fixture): (Format, &[u8]),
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

/// A grammar.
pub fn grammar(bytes: &[u8]) -> Result<()> {
    sealed(bytes, (hiero_grammar::FORMAT, include_bytes!("../seeds/grammar/format-1")), |path| {
        let grammar = Grammar::open(path)?;
        write_text(&grammar, Toolkit::Moses, &mut io::sink()).expect("nothing is written");
        translate(grammar)
    })
}

/// An LM.
pub fn lm(bytes: &[u8]) -> Result<()> {
    sealed(bytes, (hiero_lm::FORMAT, include_bytes!("../seeds/lm/format-1")), |path| {
        LanguageModel::open(path).map(|lm| score(&lm))
    })
}

/// A saved aligner.
pub fn aligner(bytes: &[u8]) -> Result<()> {
    sealed(bytes, (hiero_align::FORMAT, include_bytes!("../seeds/aligner/format-1")), |path| {
        let side = |line| Corpus::from_lines("text", [line]);
        let corpus = ParallelCorpus::new(side("das kleine haus ist"), side("the house is"))?;
        TrainedAligner::open(path)?.apply(&corpus, Symmetrization::default(), &|_, _| {});
        Ok(())
    })
}

/// A reranker.
pub fn reranker(bytes: &[u8]) -> Result<()> {
    sealed(bytes, (hiero_rerank::FORMAT, include_bytes!("../seeds/reranker/format-1")), |path| {
        let reranker = Reranker::open(path)?;
        let mut candidates = ["the book", "she has the letter"].map(|text| Candidate {
            text: text.to_owned(),
            features: vec![1.0],
            ..Candidate::default()
        });
        let names = ["LanguageModel".to_owned()];
        assert_eq!(reranker.rerank(&["das", "buch"], &names, &mut candidates).len(), 2);
        reranker.heaviest(2);
        Ok(())
    })
}

/// One of the two parts of a grammar.
pub fn part(bytes: &[u8]) -> Result<()> {
    let other = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/parts-1/2.part");
    sealed(bytes, (hiero_grammar::PART_FORMAT, include_bytes!("../seeds/part/format-1")), |path| {
        let merged = merge_parts(&[path.to_owned(), other], &Scratch::default(), &|_, _| {})?;
        merged.write(&mut io::sink()).map(drop).map_err(|cause| Error::io("output", cause))
    })
}

/// A Transformer's weights or checkpoint. The checksum is of the values, and the rest is free.
pub fn tensors(bytes: &[u8]) -> Result<()> {
    hiero_io::tensors::read("input", bytes).map(drop)
}
