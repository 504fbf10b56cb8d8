//! The preprocessing that a metric applies to each segment: lowercasing, then tokenization.

use crate::Tokenization;

/// A metric's preprocessing: sacreBLEU's `tokenize` and `lowercase` options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preprocessing {
    /// The tokenizer that splits segments into words.
    pub tokenization: Tokenization,
    /// Whether case is ignored.
    pub lowercase: bool,
}

impl Preprocessing {
    /// Calls `visit` with each preprocessed word of `segment`, in order.
    pub(crate) fn for_each_word(self, segment: &str, visit: impl FnMut(&str)) {
        if self.lowercase {
            self.tokenization.for_each_word(&segment.to_lowercase(), visit);
        } else {
            self.tokenization.for_each_word(segment, visit);
        }
    }

    /// A signature in sacreBLEU's notation, with the metric's own `settings` in the middle.
    pub(crate) fn signature(self, reference_count: usize, settings: &str) -> String {
        let case = if self.lowercase { "lc" } else { "mixed" };
        let version = env!("CARGO_PKG_VERSION");
        format!("nrefs:{reference_count}|case:{case}|{settings}|version:hiero-{version}")
    }
}
