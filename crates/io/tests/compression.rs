//! Compressed streams, written and read.

use std::io::Cursor;

use hiero_io::{Input, LineReader, write_compressed_by_extension};

/// Each file extension, with the magic bytes that its format's specification prescribes.
const FORMATS: [(&str, &[u8]); 4] =
    [("gz", b"\x1f\x8b"), ("bz2", b"BZh"), ("xz", b"\xfd7zXZ\0"), ("zst", b"\x28\xb5\x2f\xfd")];

fn compress(extension: &str, text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_compressed_by_extension(&format!("a.{extension}"), &mut bytes, |out| {
        out.write_all(text.as_bytes())
    })
    .unwrap();
    bytes
}

fn read(bytes: &[u8]) -> Result<Vec<String>, String> {
    let input = Input::new("in", Cursor::new(bytes.to_vec()));
    input.and_then(|input| LineReader::from(input).read_all()).map_err(|error| error.to_string())
}

#[test]
fn concatenated_streams_are_read_to_the_end() {
    for (extension, magic) in FORMATS {
        let joined = ["eins\nzw", "", "ei\n"].map(|text| compress(extension, text)).concat();
        assert!(joined.starts_with(magic), "{extension}");
        assert_eq!(read(&joined).unwrap(), ["eins", "zwei"], "{extension}");
        assert!(read(&compress(extension, "")).unwrap().is_empty(), "{extension}");
    }
    assert_eq!(compress("txt", "eins\n"), b"eins\n");
}

#[test]
fn a_stream_truncated_anywhere_is_an_error() {
    for (extension, _) in FORMATS {
        let whole = compress(extension, "eins\nzwei\n");
        for length in 7..whole.len() {
            for truncated in [whole[..length].to_vec(), [&whole, &whole[..length]].concat()] {
                let error = read(&truncated).unwrap_err();
                assert!(error.contains("truncated or damaged"), "{extension}, {length}: {error}");
            }
        }
    }
}

#[test]
fn text_that_begins_like_a_compressed_stream_is_text() {
    for line in ["BZÖ", "BZh9 ist ein Kürzel", "PK", "x^2", "a"] {
        assert_eq!(read(line.as_bytes()).unwrap(), [line]);
    }
}

#[test]
fn an_archive_is_refused_as_such() {
    assert!(read(b"PK\x03\x04\x14\0\0\0").unwrap_err().contains("zip archive"));
    let tar = format!("{:\0<257}ustar\0", "train.de");
    assert!(read(&compress("xz", &tar)).unwrap_err().contains("tar archive"));
}
