//! Runs each fuzz target on its folder of `seeds`, which also holds the inputs that the fuzzer has
//! found bugs with.

use std::fs;
use std::path::Path;

use hiero_fuzz::{Target, documents, stored, text};

const TARGETS: [(&str, Target); 19] = [
    ("arpa", text::arpa),
    ("grammar_text", text::grammar_text),
    ("alignments", text::alignments),
    ("nbest", text::nbest),
    ("weights", text::weights),
    ("corpora", text::corpora),
    ("grammar", stored::grammar),
    ("lm", stored::lm),
    ("aligner", stored::aligner),
    ("reranker", stored::reranker),
    ("part", stored::part),
    ("tensors", stored::tensors),
    ("journal", stored::journal),
    ("tmx", documents::tmx),
    ("xliff", documents::xliff),
    ("po", documents::po),
    ("srt", documents::srt),
    ("html", documents::html),
    ("plain_text", documents::plain_text),
];

#[test]
fn every_target_accepts_a_seed_and_survives_them_all() {
    for (name, target) in TARGETS {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name).read_dir();
        let run =
            |seed: std::io::Result<fs::DirEntry>| target(&fs::read(seed.unwrap().path()).unwrap());
        let outcomes: Vec<_> = seeds.unwrap().map(run).collect();
        assert!(outcomes.iter().any(Result::is_ok), "{name}: {outcomes:?}");
    }
}
