//! Tests the Pharaoh format, its error messages, and the accuracy against gold links.

use hiero_align::{Accuracy, Alignment, Gold, Link};
use hiero_corpus::{Corpus, ParallelCorpus};
use hiero_io::{LineReader, Result};

/// Three pairs, whose source and target lengths are 2 and 4, 0 and 1, and 3 and 3.
fn corpus() -> ParallelCorpus {
    let source = Corpus::from_lines("src", ["a b", "", "a b c"]);
    ParallelCorpus::new(source, Corpus::from_lines("tgt", ["w x y z", "w", "w x y"])).unwrap()
}

fn read(text: &str) -> Result<Alignment> {
    Alignment::read(&mut LineReader::from_text("links", text), &corpus())
}

fn gold(text: &str) -> Result<Gold> {
    Gold::read(&mut LineReader::from_text("gold", text), &corpus())
}

fn error(text: &str) -> String {
    read(text).unwrap_err().to_string()
}

#[test]
fn untidy_links_are_written_back_clean() {
    let alignment = read("\u{feff}1-3\t0-1  1-3 0-0 \r\n0-0 99999-7\r\n2-2").unwrap();
    assert_eq!(alignment.links(2), [Link { source: 2, target: 2 }]);
    let mut text = Vec::new();
    alignment.write(&mut text).unwrap();
    assert_eq!(text, b"0-0 0-1 1-3\n\n2-2\n");
    assert_eq!(read(str::from_utf8(&text).unwrap()).unwrap(), alignment);
}

#[test]
fn a_wrong_line_count_is_reported_before_bad_links() {
    assert!(error("9-9\nx\n").starts_with("links has 2 lines but src has 3 lines"));
    assert!(error("9-9\n\n\n\nx\n").starts_with("links has 5 lines but src has 3 lines"));
}

#[test]
fn another_convention_is_suggested_only_if_the_whole_file_fits_it() {
    for (text, line, swapped, one_based) in [
        ("0-0 3-1\n\n2-2\n", 1, true, false),
        ("1-1 2-4\n\n3-3\n", 1, false, true),
        ("2-1\n\n1-1\n", 1, true, true),
        ("0-0 3-1\n\n0-3\n", 1, false, false),
        ("0-0\n\n3-3\n", 3, false, false),
        ("0-0\n\n65536-0\n", 3, false, false),
    ] {
        let message = error(text);
        assert!(message.starts_with(&format!("links:{line}: the link ")), "{message}");
        assert_eq!(message.contains("swapped"), swapped, "{message}");
        assert_eq!(message.contains("one-based"), one_based, "{message}");
    }
}

#[test]
fn malformed_links_are_named() {
    for word in ["1", "1-", "-1-0", "0-1-2", "a-b", "0?1", "0:1", "99999999999999999999999-0"] {
        let message = error(&format!("0-0\n\n0-0 {word}\n"));
        assert!(message.starts_with(&format!("links:3: `{word}` is not a link")), "{message}");
    }
    assert!(error(&format!("{}\n\n\n", "é".repeat(9999))).len() < 300);
}

#[test]
fn accuracy_matches_a_count_by_hand() {
    let alignment = read("0-0 0-1 1-0\n\n0-0 1-2\n").unwrap();
    let first_line = gold("0-0 0?0 0?1 1?2 1-3\n").unwrap().evaluate(&alignment);
    let expected =
        Accuracy { aer: 1.0 - 3.0 / 5.0, precision: 2.0 / 3.0, recall: 0.5, sentences: 1 };
    assert_eq!(first_line, expected);

    let whole = gold("0-0 0?1 1-3\n0-0\n0-0 1-1\n").unwrap();
    let expected = Accuracy { aer: 1.0 - 5.0 / 9.0, precision: 0.6, recall: 0.5, sentences: 2 };
    assert_eq!(whole.evaluate(&alignment), expected);
    let nothing = Accuracy { aer: 1.0, precision: 0.0, recall: 0.0, sentences: 2 };
    assert_eq!(whole.evaluate(&Alignment::default()), nothing);
}

#[test]
fn bad_gold_files_are_refused() {
    for (text, start) in [
        ("0-0\n\n\n0-0\n", "gold has 4 lines but src has 3 lines"),
        ("0-0 2?0\n", "gold:1: the link 2-0"),
        ("0-0 1?\n", "gold:1: `1?` is not a link"),
        ("0?0\n", "gold: no sure link"),
        ("", "gold: no sure link"),
    ] {
        let message = gold(text).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}
