//! Word alignment for hiero: links, their text format, and their accuracy.

mod alignment;
mod gold;
mod pharaoh;

pub use alignment::{Alignment, Link};
pub use gold::{Accuracy, Gold};
