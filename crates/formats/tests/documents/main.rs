//! Documents, translated by stand-in translators whose results are plain to see.

mod html;
mod po;
mod srt;
mod xliff;

use std::io::Cursor;

use hiero_formats::{Direction, Document, WantedLanguages};
use hiero_io::{Input, Result};

use po::HEADER;
use srt::subtitles;
use xliff::xliff_1;

fn open_into(to: Option<&str>, name: &str, bytes: impl AsRef<[u8]>) -> Result<Document> {
    let direction = Direction { languages: WantedLanguages { from: None, to }, skips_check: false };
    Document::read(Input::new(name, Cursor::new(bytes.as_ref().to_vec()))?, None, direction)
}

fn open(name: &str, bytes: impl AsRef<[u8]>) -> Document {
    open_into(Some("fr"), name, bytes).unwrap()
}

fn merge(document: &Document, translate: impl Fn(&str) -> String) -> String {
    String::from_utf8(document.merge(&document.lines().map(translate).collect::<Vec<_>>())).unwrap()
}

/// `line` with capitals for all letters outside its tags and placeholders.
fn shout(line: &str) -> String {
    let pieces = regex::Regex::new(r"<[^<>]*>|%[sd]|(.)").unwrap();
    let upper = |parts: &regex::Captures| {
        parts.get(1).map_or(parts[0].to_owned(), |it| it.as_str().to_uppercase())
    };
    pieces.replace_all(line, upper).into_owned()
}

fn shouted(name: &str, text: &str) -> String {
    merge(&open(name, text), shout)
}

fn lines(name: &str, text: &str) -> Vec<String> {
    open(name, text).lines().map(str::to_owned).collect()
}

#[test]
fn a_legacy_encoding_stays_if_it_can_hold_the_translation() {
    let catalog = |charset: &str, translation: &[u8]| {
        let start = HEADER.replace("UTF-8", charset) + "msgid \"a\"\nmsgstr \"";
        [start.as_bytes(), translation, b"\"\n\n#, fuzzy\nmsgid \"b\"\nmsgstr \""].concat()
    };
    let original = [catalog("ISO-8859-1", b"\xe9t\xe9"), b"\"".to_vec()].concat();
    assert_eq!(
        open("a.po", &original).merge(&["à"]),
        [catalog("ISO-8859-1", b"\xe9t\xe9"), b"\xe0\"".to_vec()].concat()
    );
    assert_eq!(
        open("a.po", &original).merge(&["’"]),
        [catalog("UTF-8", "été".as_bytes()), "’\"".into()].concat()
    );

    let unit = xliff_1("<trans-unit><source>a</source></trans-unit>");
    let latin = open("a", format!("<?xml version='1.0' encoding='ISO-8859-1'?>{unit}"));
    assert!(merge(&latin, |_| "é’".to_owned()).contains(">&#233;&#8217;</target>"));
    let utf_16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    assert_eq!(open("a", utf_16(&unit)).merge(&["A"]), utf_16(&shouted("a", &unit)));
}

#[test]
fn only_wrapped_prose_is_joined_in_plain_text() {
    let text = "  This sentence is wrapped over two\r\n  lines of a file.\r\n\r\n\
        a line of a corpus that has no stop\r\nand another one\r\n";
    assert_eq!(
        lines("a.txt", text)[..2],
        [
            "This sentence is wrapped over two lines of a file.",
            "a line of a corpus that has no stop"
        ]
    );
    assert_eq!(shouted("a.txt", text), text.to_uppercase());
}

#[test]
fn a_malformed_file_is_an_error_with_its_line_and_cause() {
    let cues = subtitles(&["a", "b"]);
    let cases: [(&str, Vec<u8>, &str, &str); 18] = [
        (
            "a.xlf",
            xliff_1("\n<trans-unit><source>a</trans-unit>").into(),
            "a.xlf:2",
            "not well-formed",
        ),
        (
            "a.xlf",
            xliff_1("\n\n<trans-unit><source>R & D</source></trans-unit>").into(),
            "a.xlf:3",
            "not well-formed",
        ),
        (
            "a.xlf",
            xliff_1("\n<trans-unit><source>&nbsp;</source></trans-unit>").into(),
            "a.xlf:2",
            "not declared",
        ),
        ("a.xlf", xliff_1("\n<trans-unit/>").into(), "a.xlf:2", "no <source>"),
        ("a.xlf", "<xliff version='1.2'>\n<file>".into(), "a.xlf:2", "never closed"),
        ("a.xlf", xliff_1(&"<group>".repeat(300)).into(), "a.xlf:1", "nested"),
        ("a.xlf", "<html/>".into(), "a.xlf:1", "not XLIFF"),
        ("a.xlf", b"<xliff>\n\xe9</xliff>".into(), "a.xlf:2", "not valid UTF-8"),
        ("a.po", "msgid \"a\"\nmsgstr \"b".into(), "a.po:2", "closing quote"),
        ("a.po", "msgid \"a\"\n\n<<<<<<< HEAD".into(), "a.po:3", "expected msgstr"),
        ("a.po", (HEADER.replace("UTF-8", "CP1251") + "# é").into(), "a.po:2", "its text is UTF-8"),
        (
            "a.po",
            "msgid \"\"\nmsgstr \"Plural-Forms: nplurals=2; plural=(n;\"".into(),
            "a.po:1",
            "Plural-Forms",
        ),
        ("a.srt", cues.replace("01,000 -->", "01,000 ->").into(), "a.srt:6", "times"),
        ("a.srt", cues.replace('\n', "\r").into(), "a.srt:1", "CR alone"),
        ("a.html", "<p>a\n<!-- b".into(), "a.html:2", "comment never ends"),
        ("a.json", "{}".into(), "a.json", "--format text"),
        ("a", "<tmx version='1.4'>\n</tmx>".into(), "a", "--bitext"),
        ("a.txt", b"a\0b\0".into(), "a.txt:1", "UTF-16"),
    ];
    for (name, bytes, place, cause) in cases {
        let error = open_into(None, name, bytes).err().expect(cause).to_string();
        assert!(error.starts_with(&format!("{place}: ")) && error.contains(cause), "{error}");
    }
}
