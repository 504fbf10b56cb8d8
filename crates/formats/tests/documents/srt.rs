//! Subtitles.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{lines, open, shouted};

pub fn subtitles(cues: &[&str]) -> String {
    let cue = |(index, text): (usize, &&str)| {
        format!("{}\n00:00:{index:02},000 --> 00:00:{index:02},900\n{text}\n\n", index + 1)
    };
    cues.iter().enumerate().map(cue).collect()
}

#[test]
fn a_sentence_over_several_cues_is_translated_whole_and_dealt_back() {
    let original = subtitles(&[
        "<i>Paul muss</i>",
        "{\\an8}heute das\nBuch lesen.",
        "- Warum?\n- Darum.",
        "(Musik)",
    ]);
    let document = open("a.srt", &original);
    assert_eq!(
        document.lines().collect::<Vec<_>>(),
        ["Paul muss heute das Buch lesen.", "Warum?", "Darum.", "(Musik)"]
    );
    let merged =
        |first| String::from_utf8(document.merge(&[first, "Why?", "Because.", "(music)"])).unwrap();
    let expected = |first, second| subtitles(&[first, second, "- Why?\n- Because.", "(music)"]);
    assert_eq!(
        merged("Paul must read the book today."),
        expected("<i>Paul must</i>", "{\\an8}read the\nbook today.")
    );
    assert_eq!(merged("Read!"), expected("<i>Read!</i>", "{\\an8}Read!"));
    assert_eq!(merged("今日は本を読む。"), expected("<i>今日</i>", "{\\an8}は本\nを読む。"));

    assert_eq!(
        lines("a.srt", &subtitles(&["First title", "Second", "title"])),
        ["First title", "Second title"]
    );
    let marked = subtitles(&["[door opens]\nMAN: Go", "♪ la la ♪\n>> Stop.\\NNow"]) + "\x1a";
    assert_eq!(lines("a.srt", &marked), ["[door opens]", "MAN: Go", "la la", "Stop. Now"]);
    assert_eq!(shouted("a.srt", &marked), marked.to_uppercase());
    let after_a_pause = subtitles(&["Paul muss", "lesen."]).replace(":01,", ":09,");
    assert_eq!(lines("a.srt", &after_a_pause).len(), 2);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn subtitles_keep_their_cues_and_every_word(cues in prop::collection::vec("(- )?[Aa]( [ab]{1,9}){0,5}(\n[ab]{1,4})?[.,]?", 1..9)) {
        let original = subtitles(&cues.iter().map(String::as_str).collect::<Vec<_>>());
        let merged = shouted("a.srt", &original);
        prop_assert_eq!(merged.lines().count(), original.lines().count());
        let words = |text: &str| {
            let text = text.split("\n\n").flat_map(|cue| cue.lines().skip(2)).flat_map(str::split_whitespace);
            text.map(str::to_uppercase).collect::<Vec<_>>()
        };
        prop_assert_eq!(words(&merged), words(&original));
    }
}
