//! The bodies of the fuzz targets, as a library so that the tests can run them on the seeds.
//!
//! Each target parses its input, and then uses whatever the reader has accepted. Returning an error
//! is correct behaviour. A panic, a hang or a huge allocation is a bug.

pub mod documents;
pub mod stored;
pub mod text;

use std::io::Cursor;
use std::sync::Once;

use hiero_corpus::WordId;
use hiero_decoder::{Decoder, Request, SourceWord, Worker};
use hiero_grammar::Grammar;
use hiero_io::{Input, LineReader, Result};
use hiero_lm::LanguageModel;

/// A fuzz target. It returns an error if the reader rejects the input.
pub type Target = fn(&[u8]) -> Result<()>;

/// Runs `target` on the calling thread alone, since other threads would make the coverage noisy and
/// each run slower. An error is formatted, so that its message is fuzzed too.
pub fn on_this_thread(target: Target, bytes: &[u8]) {
    static POOL: Once = Once::new();
    POOL.call_once(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        pool.build_global().expect("there is no pool yet");
    });
    drop(target(bytes).map_err(|error| error.to_string()));
}

fn reader(bytes: &[u8]) -> Result<LineReader> {
    Input::new("input", Cursor::new(bytes.to_vec())).map(LineReader::from)
}

/// Exercises `grammar` by translating the first six words of its vocabulary.
fn translate(grammar: Grammar) -> Result<()> {
    const ARPA: &str = "\\data\\\nngram 1=1\n\\1-grams:\n-1 </s>\n\\end\\\n";
    let lm = LanguageModel::from_arpa(LineReader::from_text("lm", ARPA))?;
    let mut decoder = Decoder::new(&grammar, vec![lm])?;
    decoder.limits.beam = 10;
    let word = |id| SourceWord::from(grammar.source_words().word(WordId(id)));
    let request = Request { nbest: 3, derivations: true, drop_unknown: false };
    let words = [0, 1, 2, 3, 4, 5].map(word);
    let input = hiero_decoder::Input::sentence(&words);
    assert!(Worker::default().translate(&decoder, &grammar, input, request, None).count() > 0);
    Ok(())
}

/// Exercises `lm` by scoring one sentence.
fn score(lm: &LanguageModel) {
    lm.score_sentence("the a b house is a <s> letter she has not".split(' '));
}
