//! Reading and pairing the SGML and XML files of IWSLT and WMT, both valid and malformed.

use std::io::{self, Read};

use hiero_corpus::{SentenceReader, Side, check_pairing};
use hiero_io::{Input, LineReader};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn read(text: &str) -> Result<Vec<String>, String> {
    SentenceReader::new(LineReader::from_text("in", text), Side::Source)
        .and_then(|mut reader| reader.read_all())
        .map_err(|error| error.to_string())
}

fn pair(first: &str, second: &str) -> Result<(), String> {
    let [a, b] = [("a", first), ("b", second)].map(|(name, text)| {
        let mut reader = SentenceReader::from_text(name, text).unwrap();
        reader.read_all().unwrap();
        reader
    });
    check_pairing(a.summary(), b.summary()).map(drop).map_err(|error| error.to_string())
}

#[derive(Debug)]
struct Talk {
    id: usize,
    /// The sentences as they are written in the file.
    sentences: Vec<String>,
}

fn xml(talks: &[Talk]) -> String {
    let mut text = "<?xml version=\"1.0\"?>\n<mteval>\n<srcset setid=\"dev\">\n".to_owned();
    for Talk { id, sentences } in talks {
        text += &format!("<doc docid=\"{id}\" genre=\"lectures\">\n <title>R&D < 3</title>\n");
        for (number, sentence) in (1..).zip(sentences) {
            text += &format!("<seg id=\"{number}\">  {sentence} </seg>\n");
        }
        text += "</doc>\n";
    }
    text + "</srcset>\n</mteval>\n"
}

fn train_tags(talks: &[Talk]) -> String {
    let talk = |Talk { id, sentences }: &Talk| {
        let sentences: String = sentences.iter().flat_map(|text| [text, " \n"]).collect();
        format!(
            "<url>http://t/{id}</url>\n<talkid>{id}</talkid>\n{sentences}<reviewer></reviewer>\n"
        )
    };
    talks.iter().map(talk).collect()
}

/// Talks of the given ids and lengths.
fn placeholder_talks(talks: &[(usize, usize)]) -> Vec<Talk> {
    talks.iter().map(|&(id, length)| Talk { id, sentences: vec!["x".to_owned(); length] }).collect()
}

#[test]
fn entities_are_decoded_once_and_bare_ampersands_and_angles_survive() {
    let cases = [
        ("&lt;a&gt; &quot;&apos; &amp;lt;", "<a> \"' &lt;"),
        ("&#233;&#xE9;e&#x301; a&#10;b", "ééé a b"),
        ("R&D & &nbsp; &#0; &#xD800; &#; &amp", "R&D & &nbsp; &#0; &#xD800; &#; &amp"),
        ("1 < 2 <b>x</b> <3 <!-- <seg > </s>", "1 < 2 <b>x</b> <3 <!-- <seg > </s>"),
        ("<unk>", "<unk>"),
        ("<title> is a tag", "<title> is a tag"),
        ("<title>a</title> or <title>b</title>", "<title>a</title> or <title>b</title>"),
        ("<p>", "<p>"),
        ("", ""),
    ];
    let talks = [Talk { id: 1, sentences: cases.map(|(raw, _)| raw.to_owned()).to_vec() }];
    for text in [xml(&talks), train_tags(&talks)] {
        assert_eq!(read(&text).unwrap(), cases.map(|(_, decoded)| decoded));
    }
}

#[test]
fn the_sentences_of_each_published_layout_are_read() {
    for text in [
        "<refset setid=\"news\">\n<DOC sysid=\"ref\" docid=\"a/b\">\n<h1>\n<seg id=\"1\">a b</seg>\n\
         </h1>\n<p>\n<SEG id=2>c</SEG>\n</p>\n</DOC>\n</refset>",
        "<?xml version='1.0'?><!DOCTYPE mteval SYSTEM 'x'><mteval><!-- <seg id='0'>\nno</seg> -->\
         <doc docid='1'><seg id='1'>\n  a\n\n  b\n</seg><seg id='2'>c</seg></doc></mteval>",
        "\n \n<srcset>\n<description>two\nlines</description>\n<reviewer href=\"x\">unclosed\n\
         <seg id=\"1\">a b</seg>\n\n<seg id=\"2\">c</seg>\n</srcset>\n\n",
        "<doc docid=\"1\">\n<p>\n<seg id=\"1\">a b</seg>\n<seg id=\"2\">c</seg>\n</p>\n</doc>\n",
        "<seg id=\"1\"> a b </seg>\n<seg id=\"2\"> c </seg>\n",
        "<doc docid=\"1\" genre=\"lectures\"> \n<url>http://t</url> \n<speaker>S</speaker> \n\
         <description>two\nlines</description>\n a b \n c \n<reviewer/>\n\
         <translator href=\"http://t/1\">T</translator> \n</doc> \n\n",
        "<url>http://t</url>\n<talkid>1</talkid>\n<keywords>k</keywords>\n<transcript>\na b\nc\n</transcript>\n",
        "<talkid>1</talkid>\n<url>u</url>\n<transcript>a b\nc</transcript>\n",
    ] {
        assert_eq!(read(text).unwrap(), ["a b", "c"], "{text}");
    }
}

#[test]
fn plain_text_that_looks_like_tags_is_untouched() {
    let later = ["<url>http://t</url>", "<seg id=\"1\">&amp;</seg>", " <doc docid=\"1\"> "];
    for first in [
        "<s>",
        "<unk>",
        "<b>x</b>",
        "<url>",
        "<url> is gone </url>",
        "<url>example.org</url>",
        "<seg id=\"1\">a</seg>",
        "<srcset> is an attribute",
        "<doc docid=\"1\"> opens a talk",
        "<tmx> is a root",
        "msgid \"a\"",
        "<title>x</title>",
        "<doc>",
        "<p>",
        "<seg>",
        "<transcript>",
        "<",
        "<>",
        "</>",
        "a",
    ] {
        let lines = [&["", first], &later[..]].concat();
        assert_eq!(read(&lines.join("\n")).unwrap(), lines);
        assert_eq!(read(&lines[1..].join("\n")).unwrap(), lines[1..]);
    }
}

#[test]
fn a_file_called_train_tags_may_begin_anywhere() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("train.tags.de-en.en");
    for (text, expected) in [
        ("<title>T</title>\na\n", &["a"][..]),
        ("a\n<reviewer></reviewer>\n<url>u</url>\nb\n", &["a", "b"]),
        ("it &apos;s tokenized\n", &["it &apos;s tokenized"]),
    ] {
        std::fs::write(&path, text).unwrap();
        assert_eq!(
            SentenceReader::open(&path, Side::Source).unwrap().read_all().unwrap(),
            expected
        );
    }
}

#[test]
fn text_that_would_be_lost_is_an_error_at_its_line() {
    for (text, expected) in [
        ("<srcset>\n<seg id=\"1\">a</seg>\nb\n", "in:3: \"b\" is outside any <seg>"),
        ("<srcset>\n<seg id=\"1\">a</seg> b</seg>\n", "in:2: \"b</seg>\" is outside"),
        ("<?xml version=\"1.0\"?>\n<html>\n<b>a</b>\n", "in: this is an XML file"),
        (
            "<srcset>\n<seg id=\"1\">a\n<seg id=\"2\">b</seg>\n",
            "in:2: <seg id=\"1\"> has no </seg>",
        ),
        ("<srcset>\n\n<seg id=\"7\">a", "in:3: <seg id=\"7\"> has no </seg>"),
        ("<srcset>\n</seg>\n", "in:2: </seg> has no <seg>"),
        ("<srcset>\n<!--\n<seg id=\"1\">a</seg>\n</srcset>\n", "in:2: <!-- has no -->"),
        ("<srcset>\n<seg id=\"1\">a</seg>\n", "in:2: the file is truncated"),
        ("<doc docid=1>\n<description>d\na\n", "in:2: no line ends this <description>"),
        ("<doc docid=1>\n<description>d\na\n<description>e</description>\n", "in:2: no line ends"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn sentences_are_counted_and_errors_give_the_line_of_the_file() {
    let mut reader =
        SentenceReader::from_text("in", &xml(&placeholder_talks(&[(5, 1), (6, 1)]))).unwrap();
    reader.next_line().unwrap();
    reader.next_line().unwrap();
    assert_eq!((reader.line_number(), reader.error("no").to_string()), (2, "in:10: no".into()));
}

/// A pipe whose writer sends nothing more until it gets a reply. Reading from it fails the test.
struct BlockedPipe;

impl Read for BlockedPipe {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::WouldBlock.into())
    }
}

fn piped(bytes: impl Read + Send + 'static) -> SentenceReader {
    SentenceReader::new(Input::new("in", bytes).unwrap().into(), Side::Source).unwrap()
}

#[test]
fn a_sentence_is_returned_without_waiting_for_more_input() {
    for (text, expected) in [
        ("\n", ""),
        ("<s>\n", "<s>"),
        ("<title>x</title>\n", "<title>x</title>"),
        ("<srcset>\n<seg id=\"1\">a</seg>\n", "a"),
        ("<url>u</url>\n", "<url>u</url>"),
        ("# a\n", "# a"),
        ("<url>u</url>\n<talkid>1</talkid>\na\n", "a"),
    ] {
        let mut reader = piped(text.as_bytes().chain(BlockedPipe));
        assert_eq!(reader.next_line().unwrap(), Some(expected));
    }
}

#[test]
fn markup_after_a_blank_line_that_was_already_returned_is_refused() {
    let error = piped(b"\n".chain(&b"<srcset>\n"[..])).read_all().unwrap_err().to_string();
    assert!(error.starts_with("in:2: this line shows that the input has markup"), "{error}");
}

#[test]
fn a_pairing_error_names_the_talk_and_segment() {
    let whole = xml(&placeholder_talks(&[(5, 2), (6, 1)]));
    assert_eq!(
        pair(&whole, &xml(&placeholder_talks(&[(5, 1), (6, 2)]))).unwrap_err(),
        "a (3 segments) and b (3 segments) do not pair up: \
         a:7 has talk 5, segment 2 where b:10 has talk 6, segment 1"
    );
    for (other, expected) in [
        (whole.replace("id=\"2\"", "id=\"3\""), "where b:7 has talk 5, segment 3"),
        (whole.replace("docid=\"6\"", "docid=\"9\""), "where b:11 has talk 9, segment 1"),
        (xml(&placeholder_talks(&[(5, 2)])), "a:11 has talk 6, segment 1 where b has ended"),
        ("x\nx\n".to_owned(), "b (2 lines) do not pair up: a:11 has talk 6, segment 1 where"),
        ("x\n".repeat(4), "b (4 lines) do not pair up: a has ended where b goes on"),
    ] {
        let error = pair(&whole, &other).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!(pair(&whole, "x\nx\nx\n"), Ok(()));
}

#[test]
fn metadata_need_not_pair_up() {
    let whole = train_tags(&placeholder_talks(&[(5, 2), (6, 1)]));
    for other in [
        whole.replace("<reviewer></reviewer>\n", ""),
        whole.replace("<talkid>6</talkid>\n", ""),
        whole.replace("<url>http://t/6</url>\n", ""),
        whole.replace("x \n", "x \n<speaker>S</speaker>\n"),
    ] {
        assert_eq!(pair(&whole, &other), Ok(()));
    }
}

fn talks() -> impl Strategy<Value = Vec<Talk>> {
    let sentence = "(a|é|漢| |&|<|>|;|\"|&amp;|<b>|</doc> a|<url>){0,6}";
    let talk = (1usize..4, prop::collection::vec(sentence, 1..3));
    prop::collection::vec(talk.prop_map(|(id, sentences)| Talk { id, sentences }), 1..3)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn sentences_come_back_from_either_layout(talks in talks(), escapes_angles: bool) {
        let escape = |text: &String| {
            let text = text.replace('&', "&amp;");
            if escapes_angles { text.replace('<', "&lt;") } else { text }
        };
        let escape_talk = |talk: &Talk| Talk { id: talk.id, sentences: talk.sentences.iter().map(escape).collect() };
        let written: Vec<_> = talks.iter().map(escape_talk).collect();
        let expected: Vec<_> = talks.iter().flat_map(|talk| &talk.sentences).map(|text| text.trim()).collect();
        prop_assert_eq!(&read(&xml(&written)).unwrap(), &expected);
        prop_assert_eq!(&read(&train_tags(&written).replace('\n', "\r\n")).unwrap(), &expected);
    }

    #[test]
    fn files_pair_up_just_if_their_talks_and_lengths_agree(
        [a, b] in prop::array::uniform2(prop::collection::vec((1usize..3, 1usize..3), 1..3))
    ) {
        for layout in [xml, train_tags] {
            prop_assert_eq!(pair(&layout(&placeholder_talks(&a)), &layout(&placeholder_talks(&b))).is_ok(), a == b);
        }
    }

    #[test]
    fn no_jumble_of_markup_loses_a_sentence_without_an_error(
        jumble in "(<srcset>|</srcset>|<seg id=\"1\">|</seg>|<doc docid=é>|</doc>|<url>u</url>|<p>|<|é|\"|=|\n|\n§\n){0,12}"
    ) {
        if let Ok(lines) = read(&jumble) {
            prop_assert_eq!(lines.concat().matches('§').count(), jumble.matches('§').count());
        }
    }
}
