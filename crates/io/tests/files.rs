//! Reading lines, and writing files and stores.

use std::io::{self, Read, Write};

use hiero_io::store::{Format, Store, StoreWriter};
use hiero_io::{Input, LineReader, MAX_LINE_BYTES, write_file};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Returns its bytes a few at a time, as a pipe may.
struct ShortReads {
    bytes: io::Cursor<Vec<u8>>,
    read_size: usize,
}

impl Read for ShortReads {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.read_size);
        self.bytes.read(&mut buffer[..length])
    }
}

fn lines(bytes: &[u8], read_size: usize) -> Result<Vec<String>, String> {
    let input = Input::new("in", ShortReads { bytes: io::Cursor::new(bytes.to_vec()), read_size });
    input.and_then(|input| LineReader::from(input).read_all()).map_err(|error| error.to_string())
}

fn utf16(units: impl Iterator<Item = u16>) -> Vec<u8> {
    [0xfeff].into_iter().chain(units).flat_map(u16::to_le_bytes).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn only_a_line_feed_ends_a_line_and_accents_are_composed() {
    assert_eq!(
        lines("a\rb\u{2028}c\r\n\ne\u{301}".as_bytes(), 100).unwrap(),
        ["a\rb\u{2028}c", "", "é"]
    );
}

#[test]
fn what_is_not_text_is_refused_with_its_line() {
    let lone_surrogate = utf16("a\nb".encode_utf16().chain([0xd800, 0x20]));
    for (bytes, expected) in [
        (&b"a\nb\xe9\nc\n"[..], "in:2: not valid UTF-8"),
        (b"\xef\xbb\xbfa\n\n\xc3", "in:3: not valid UTF-8"),
        (&lone_surrogate, "in:2: not valid UTF-16LE"),
        (b"a\0\n\0", "in:1: a NUL byte"),
        (&vec![b'a'; MAX_LINE_BYTES + 1], "in:1: the line is longer than the limit"),
        (&gzip(b"a\nb\n")[..15], "in: "),
    ] {
        let error = lines(bytes, 1 << 20).unwrap_err();
        assert!(error.starts_with(expected), "{error}");
    }
}

#[test]
fn a_failed_write_leaves_the_earlier_file_and_nothing_else() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("out.gz");
    write_file(&path, |out| out.write_all(b"old\n")).unwrap();
    let failure = write_file(&path, |out| {
        out.write_all(&[b'x'; 1 << 20]).and(Err(io::ErrorKind::StorageFull.into()))
    });
    assert!(failure.unwrap_err().to_string().contains("out.gz"));
    assert_eq!(LineReader::open(&path).unwrap().read_all().unwrap(), ["old"]);
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

#[test]
fn no_truncated_or_changed_store_opens() {
    let format = Format { kind: "sample", version: 2 };
    let mut bytes = Vec::new();
    let mut writer = StoreWriter::new(&mut bytes, format).unwrap();
    writer.section("numbers", &[1u32, 2, 3]).unwrap();
    writer.finish().unwrap();
    assert_eq!(
        *Store::from_bytes("s", &bytes, format).unwrap().section::<u32>("numbers").unwrap(),
        [1, 2, 3]
    );

    let error = |bytes: &[u8], format| {
        Store::from_bytes("s", bytes, format).err().expect("an error").to_string()
    };
    assert!(error(&bytes, Format { version: 1, ..format }).contains("format 2, newer"));
    assert!(
        error(&bytes, Format { kind: "grammar", ..format })
            .contains("not a hiero grammar, but a hiero sample")
    );
    for position in 1..bytes.len() {
        assert!(error(&bytes[..position], format).contains("truncated"));
        let mut changed = bytes.clone();
        changed[position] ^= 1;
        assert!(error(&changed, format).starts_with("s: "));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_way_to_save_lines_reads_the_same(text in prop::collection::vec("[a é漢😀]{1,9}", 1..6), read_size in 2usize..9) {
        let windows = text.join("\r\n");
        let forms = [
            (text.join("\n") + "\n").into_bytes(),
            format!("\u{feff}{windows}").into_bytes(),
            utf16(windows.encode_utf16()),
            text.iter().flat_map(|line| gzip(format!("\u{feff}{line}\n").as_bytes())).collect(),
        ];
        for bytes in forms {
            prop_assert_eq!(&lines(&bytes, read_size).unwrap(), &text);
        }
    }
}
