//! gzip, bzip2, xz and zstd, each through its own library.
//!
//! Input is told by its first bytes, so that pipes work, and output by its name. Streams joined
//! with `cat`, as parallel compressors write them, are read whole, and a truncated one is an error.

use std::io::{self, BufRead, BufWriter, Read, Write};

/// What `xz` and `zstd` use unless they are told otherwise.
const XZ_LEVEL: u32 = 6;
const ZSTD_LEVEL: i32 = 3;
const BUFFER_BYTES: usize = 1 << 16;

/// A format of compressed streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    /// The format of a stream that begins with `head`.
    pub fn of_bytes(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // Text can begin with "BZh" too, so the magic of a block or of the end must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Self::Xz),
            // The second is a skippable frame, with which pzstd begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// The format that a file's `name` ends in.
    fn of_name(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            "gz" => Some(Self::Gzip),
            "bz2" => Some(Self::Bzip2),
            "xz" => Some(Self::Xz),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// The decompressed `bytes`.
    pub fn decoder(self, bytes: Box<dyn BufRead + Send>) -> io::Result<impl Read + Send> {
        let decoder: Box<dyn Read + Send> = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(bytes)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(bytes)?),
        };
        Ok(Decoder { format: self, decoder })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
            Self::Zstd => "zstd",
        }
    }
}

/// Names the format in a library's errors, which say no more than "premature eof".
struct Decoder {
    format: Compression,
    decoder: Box<dyn Read + Send>,
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|cause| {
            if cause.raw_os_error().is_some() {
                return cause;
            }
            let message =
                format!("the {} data is truncated or damaged: {cause}", self.format.name());
            io::Error::new(cause.kind(), message)
        })
    }
}

/// `name` without the ending that asks for compression, if it has one.
pub fn without_compression(name: &str) -> &str {
    let stem = name.rsplit_once('.').filter(|_| Compression::of_name(name).is_some());
    stem.map_or(name, |(stem, _)| stem)
}

/// Writes to `sink` through `fill`, compressed as a file of this `name` should be.
pub fn write_as_named(
    name: &str,
    mut sink: impl Write + Send,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    fn filled<W: Write + Send>(
        out: W,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> io::Result<W> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        fill(&mut out)?;
        Ok(out.into_inner()?)
    }

    let out = &mut sink;
    match Compression::of_name(name) {
        None => filled(out, fill)?,
        Some(Compression::Gzip) => {
            filled(flate2::write::GzEncoder::new(out, flate2::Compression::default()), fill)?
                .finish()?
        }
        Some(Compression::Bzip2) => {
            filled(bzip2::write::BzEncoder::new(out, bzip2::Compression::best()), fill)?.finish()?
        }
        Some(Compression::Xz) => {
            filled(liblzma::write::XzEncoder::new(out, XZ_LEVEL), fill)?.finish()?
        }
        Some(Compression::Zstd) => {
            let mut encoder = zstd::Encoder::new(out, ZSTD_LEVEL)?;
            encoder.include_checksum(true)?;
            filled(encoder, fill)?.finish()?
        }
    }
    .flush()
}
