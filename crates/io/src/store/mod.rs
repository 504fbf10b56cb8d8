//! A *store* is the container of hiero's binary formats: named sections that are memory-mapped and
//! read in place.
//!
//! ```text
//! header    magic, kind, format version
//! sections  each aligned to 64 bytes
//! table     the name and byte range of each section
//! trailer   the table's offset, a CRC-32 of all the bytes before it, the magic again
//! ```
//!
//! The table comes last, so that a store can be written as a stream. A truncated file is recognized
//! by its missing trailer. The checksum is verified on opening, whatever the file's size.

mod checksum;
mod layout;
mod mapping;
mod reader;
mod section;
mod truncation;
mod writer;

pub use checksum::file_checksum;
pub use layout::{Format, MAGIC};
pub use mapping::check_all_unchanged;
pub use reader::Store;
pub use section::Section;
pub use writer::StoreWriter;

const _: () =
    assert!(cfg!(target_endian = "little"), "sections are little-endian and read in place");
