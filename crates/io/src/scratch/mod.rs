//! Scratch space for external-memory algorithms. Working data is kept in *chunks*, which stay in
//! memory while the memory limit allows, and are spilled to temporary files after that.
//!
//! Whether a chunk is in memory or on disk never changes a result. The files have no names, so they
//! are deleted however the process ends.

mod allocator;
mod chunk;
mod column;
mod column_writer;
mod grid;
mod space;

pub use allocator::{return_large_buffers, trim_heap};
pub use chunk::Chunk;
pub(crate) use chunk::SharedFile;
pub use column::Column;
pub use column_writer::ColumnWriter;
pub use grid::Grid;
pub use space::Scratch;
