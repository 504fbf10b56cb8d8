//! Reads and writes gzip, bzip2, xz and zstd.
//!
//! The format of input is detected from its magic bytes, so that pipes work. The format of output
//! follows from its file extension. Concatenated streams, as parallel compressors write them, are
//! read to the end, and a truncated stream is an error.

use std::io::{self, BufRead, BufWriter, Read, Write};

/// The default levels of the `xz` and `zstd` programs.
const XZ_LEVEL: u32 = 6;
const ZSTD_LEVEL: i32 = 3;
const BUFFER_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Compression {
    /// The format of a stream that begins with `head`.
    pub fn from_magic(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // Text can begin with "BZh" too, so the magic of a block or of the end of the stream
            // must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, 0x45, ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Some(Self::Xz),
            // The second pattern is a skippable frame, with which pzstd's output begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// The format that the extension of the file `name` stands for.
    fn from_extension(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1 {
            "gz" => Some(Self::Gzip),
            "bz2" => Some(Self::Bzip2),
            "xz" => Some(Self::Xz),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// A reader that decompresses `bytes`.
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

/// Adds the format's name to a library's errors, which may be as terse as "premature eof".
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

/// `name` without its compression extension, if it has one: `a.csv.gz` gives `a.csv`.
pub fn strip_compression_extension(name: &str) -> &str {
    let stem = name.rsplit_once('.').filter(|_| Compression::from_extension(name).is_some());
    stem.map_or(name, |(stem, _)| stem)
}

/// Writes to `sink` through `fill`, in the compression format that the extension of `name` selects.
pub fn write_compressed_by_extension(
    name: &str,
    mut sink: impl Write + Send,
    fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
) -> io::Result<()> {
    fn write_buffered<W: Write + Send>(
        out: W,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> io::Result<W> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        fill(&mut out)?;
        Ok(out.into_inner()?)
    }

    let out = &mut sink;
    match Compression::from_extension(name) {
        None => write_buffered(out, fill)?,
        Some(Compression::Gzip) => write_buffered(
            flate2::write::GzEncoder::new(out, flate2::Compression::default()),
            fill,
        )?
        .finish()?,
        Some(Compression::Bzip2) => {
            write_buffered(bzip2::write::BzEncoder::new(out, bzip2::Compression::best()), fill)?
                .finish()?
        }
        Some(Compression::Xz) => {
            write_buffered(liblzma::write::XzEncoder::new(out, XZ_LEVEL), fill)?.finish()?
        }
        Some(Compression::Zstd) => {
            let mut encoder = zstd::Encoder::new(out, ZSTD_LEVEL)?;
            encoder.include_checksum(true)?;
            write_buffered(encoder, fill)?.finish()?
        }
    }
    .flush()
}
