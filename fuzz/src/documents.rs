//! Targets for the readers of documents and translation memories.
//!
//! A document that is accepted is merged with faithful and with scrambled translations. XLIFF and PO
//! must then be accepted again, with no fewer translations than they had.

use std::io::Cursor;

use hiero_formats::{Direction, Document, Format, WantedLanguages, read_translation_memory};
use hiero_io::{Input, Result};

/// Reads TMX as training text.
pub fn tmx(bytes: &[u8]) -> Result<()> {
    pairs(bytes, Format::Tmx)
}

/// Translates XLIFF, and reads it as training text.
pub fn xliff(bytes: &[u8]) -> Result<()> {
    let trained = pairs(bytes, Format::Xliff);
    translate(bytes, Format::Xliff).or(trained)
}

/// Translates PO, and reads it as training text.
pub fn po(bytes: &[u8]) -> Result<()> {
    let trained = pairs(bytes, Format::Po);
    translate(bytes, Format::Po).or(trained)
}

/// Translates subtitles.
pub fn srt(bytes: &[u8]) -> Result<()> {
    translate(bytes, Format::Srt)
}

/// Translates HTML.
pub fn html(bytes: &[u8]) -> Result<()> {
    translate(bytes, Format::Html)
}

/// Translates plain text, and tells the format of a file without a name.
pub fn plain_text(bytes: &[u8]) -> Result<()> {
    drop(Document::read(input(bytes)?, None, Direction::default()));
    translate(bytes, Format::Text)
}

fn input(bytes: &[u8]) -> Result<Input> {
    Input::new("input", Cursor::new(bytes.to_vec()))
}

fn pairs(bytes: &[u8], format: Format) -> Result<()> {
    let read = |from, to| {
        read_translation_memory(input(bytes)?, format, WantedLanguages { from, to }, |line| {
            line.into()
        })
    };
    let outcomes = [read(None, None), read(Some("en"), None), read(Some("de"), Some("en-GB"))];
    outcomes.into_iter().reduce(Result::or).expect("there are three").map(drop)
}

fn translate(bytes: &[u8], format: Format) -> Result<()> {
    let direction =
        Direction { languages: WantedLanguages { from: None, to: Some("ru") }, skips_check: true };
    let document = Document::read(input(bytes)?, Some(format), direction)?;
    let translators: [fn(&str) -> String; 3] = [
        |line| line.to_owned(),
        |line| line.split(' ').rev().collect::<Vec<_>>().join(" ") + " Ж & <\"",
        |_| "Ж</g1>ж<p2>".to_owned(),
    ];
    for translator in translators {
        let merged = document.merge(&document.lines().map(translator).collect::<Vec<_>>());
        // Only these escape their text, so that any translation leaves them well formed.
        if matches!(format, Format::Xliff | Format::Po) {
            let again = Document::read(input(&merged)?, Some(format), direction);
            let again = again
                .unwrap_or_else(|error| panic!("{error}\n{}", String::from_utf8_lossy(&merged)));
            assert!(again.kept() >= document.kept());
        }
    }
    Ok(())
}
