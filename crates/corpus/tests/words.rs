//! Words: their numbering in a corpus, and their escapes in text formats.

use hiero_corpus::{Corpus, SentenceReader, escape, unescape};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn escaping_is_reversible_and_never_gives_syntax(word in r"\\{0,2}(\|{1,4}|\[X?(,1)?\]|</?s>|<unk>|a)a?") {
        let escaped = escape(&word);
        prop_assert_eq!(unescape(&escaped), &word);
        prop_assert!(!["|||", "[X]", "[X,1]", "<s>", "</s>", "<unk>"].contains(&&*escaped));
    }
}

#[test]
fn a_text_of_many_blocks_is_numbered_as_if_read_line_by_line() {
    let line = |index: usize| match index % 1000 {
        7 => String::new(),
        _ if index == 500 => "long ".repeat(200_000),
        _ => format!("w{} w{} w{}", index * index % 9973, index / 3, index % 5),
    };
    let lines: Vec<String> = (0..150_000).map(line).collect();
    let (expected, mut actual) = (Corpus::from_lines("in", &lines), Corpus::new("in"));
    actual
        .append(&mut SentenceReader::from_text("in", &lines.join("\n")).unwrap(), |line| {
            line.into()
        })
        .unwrap();
    assert!(actual.vocabulary().iter().eq(expected.vocabulary().iter()));
    assert!(actual.sentences().eq(expected.sentences()));
}
