//! Fuzz targets for the readers of text formats.

use hiero_align::{Alignment, Gold};
use hiero_corpus::{Corpus, ParallelCorpus, SentenceReader, Side, check_pairing, read_table};
use hiero_decoder::{default_weights, read_any_weights};
use hiero_grammar::{Grammar, Import, Toolkit, write_text};
use hiero_io::Result;
use hiero_lm::LanguageModel;
use hiero_nbest::NbestReader;

use crate::{reader, score, translate};

/// Reads an ARPA file, scores a sentence with it, and writes it back.
pub fn arpa(bytes: &[u8]) -> Result<()> {
    let (lm, mut written) = (LanguageModel::from_arpa(reader(bytes)?)?, Vec::new());
    score(&lm);
    lm.write_arpa(&mut written).expect("an LM from ARPA text is over words, not classes");
    Ok(())
}

/// Imports the input in each toolkit's format. A grammar that is accepted must not lose a rule when
/// it is exported and imported again. The target succeeds if any format accepts the input.
pub fn grammar_text(bytes: &[u8]) -> Result<()> {
    let import = |bytes: &[u8], toolkit| {
        let mut stored = Vec::new();
        Import::read(&mut reader(bytes)?, Some(toolkit))?
            .write(&mut stored)
            .expect("an accepted grammar can be stored");
        Grammar::from_bytes(&stored)
    };
    let toolkits = [Toolkit::Cdec, Toolkit::Joshua, Toolkit::Moses];
    let mut outcomes = toolkits.into_iter().map(|toolkit| {
        let (grammar, mut text) = (import(bytes, toolkit)?, Vec::new());
        write_text(&grammar, toolkit, &mut text).expect("writing to memory succeeds");
        if let Ok(reimported) = import(&text, toolkit) {
            assert!(reimported.rule_count() >= grammar.rule_count());
        }
        translate(grammar)
    });
    let first = outcomes.next().expect("there are three toolkits");
    outcomes.fold(first, Result::or)
}

/// Reads the input both as an alignment and as a gold alignment of three sentence pairs.
pub fn alignments(bytes: &[u8]) -> Result<()> {
    let side = |lines| Corpus::from_lines("text", lines);
    let corpus = ParallelCorpus::new(side(["a b c", "", "d"]), side(["e f", "g", "h i j k"]))?;
    let gold = Gold::read(&mut reader(bytes)?, &corpus);
    let alignment = Alignment::read(&mut reader(bytes)?, &corpus)?;
    gold.map(|gold| gold.evaluate(&alignment)).map(drop)
}

/// Reads N-best lists, in text or in JSON.
pub fn nbest(bytes: &[u8]) -> Result<()> {
    let mut lists = NbestReader::new(reader(bytes)?);
    while let Some(mut list) = lists.next_list()? {
        list.restore_ranking();
    }
    Ok(())
}

/// Reads a weights file of hiero, cdec, Joshua or Moses.
pub fn weights(bytes: &[u8]) -> Result<()> {
    let columns = ["TranslationModel0_0", "TranslationModel0_1", "tm_pt_0"].map(|name| (name, 1.0));
    let untuned = default_weights([false].into_iter(), columns.into_iter(), true);
    let weights = read_any_weights(&untuned, &mut reader(bytes)?)?;
    assert!(weights.values().iter().all(|weight| weight.is_finite()));
    Ok(())
}

/// Reads the input as a bitext, which has both sides in one file, and as each side of an IWSLT or
/// WMT set.
pub fn corpora(bytes: &[u8]) -> Result<()> {
    let sentences = |bytes, side| SentenceReader::new(reader(bytes)?, side);
    for columns in [None, "2,3".parse().ok(), "de,en".parse().ok()] {
        let joined = sentences(bytes, Side::Only)
            .and_then(|mut reader| read_table(&mut reader, columns.as_ref(), |line| line.into()));
        joined.inspect(|corpus| _ = corpus.skipped()).ok();
    }
    let mut whole = sentences(bytes, Side::Source)?;
    whole.read_all()?;
    drop(whole.error("its last sentence"));
    let others = [
        sentences(&bytes[bytes.len() / 2..], Side::Only),
        sentences(bytes, Side::Target),
        sentences(bytes, Side::Hypothesis(None)),
        sentences(bytes, Side::Language("en".to_owned())),
    ];
    for mut other in others.into_iter().flatten() {
        other.read_all().and_then(|_| check_pairing(whole.summary(), other.summary())).ok();
    }
    Ok(())
}
