//! The architecture's settings, and the parts of it that every back end must compute alike.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::vocabulary::{END, Id};

/// The most subwords of a sentence that is trained on, or is scored as one segment.
pub const MAX_SUBWORDS: usize = 250;
/// Enough for the longest translation of such a sentence, with its first input and its end.
const MAX_POSITIONS: usize = 2 * MAX_SUBWORDS + 12;

/// Where the network is given the tag, the token that names the target language.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Tag {
    /// Before the source, as in the paper
    Encoder,
    /// As the decoder's first token, and added at each of its positions
    Decoder,
}

impl Tag {
    /// What the encoder reads for a `source` that is to be translated into the language of `tag`.
    pub fn encoder_input(self, source: &[Id], tag: Id) -> Vec<Id> {
        [(self == Self::Encoder).then_some(tag).as_slice(), source, &[END]].concat()
    }

    /// What the decoder reads first.
    pub fn first_decoder_input(self, tag: Id) -> Id {
        if self == Self::Decoder { tag } else { END }
    }
}

/// The sizes of a network.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// The layers of the encoder.
    pub encoder_layers: i64,
    /// The layers of the decoder.
    pub decoder_layers: i64,
    /// The length of an embedding and of a hidden state.
    pub width: i64,
    /// The heads of each attention.
    pub heads: i64,
    /// The inner width of the feed-forward layers.
    pub feed_forward: i64,
    /// Where the target language is given.
    pub tag: Tag,
}

impl Shape {
    /// Says what is wrong with it, if anything is.
    pub fn check(&self) -> Result<(), String> {
        let limits: [(&str, i64, RangeInclusive<i64>); 5] = [
            ("encoder layers", self.encoder_layers, 1..=48),
            ("decoder layers", self.decoder_layers, 1..=48),
            ("width", self.width, 2..=4096),
            ("heads", self.heads, 1..=64),
            ("feed-forward width", self.feed_forward, 1..=16_384),
        ];
        if let Some((name, value, range)) =
            limits.iter().find(|(_, value, range)| !range.contains(value))
        {
            return Err(format!(
                "the {name} must be from {} to {}, not {value}",
                range.start(),
                range.end()
            ));
        }
        if self.width % 2 != 0 || self.width % self.heads != 0 {
            return Err(format!(
                "the width, {}, must be even and a multiple of the {} heads",
                self.width, self.heads
            ));
        }
        Ok(())
    }

    /// The positional encodings, a row for each position: sines in the first half of the width, and
    /// cosines in the second.
    pub fn positional_encodings(&self) -> Vec<f32> {
        let half = self.width / 2;
        let value = |position: usize, column: i64| {
            let angle = position as f64 / 10_000f64.powf((column % half) as f64 / half as f64);
            (if column < half { angle.sin() } else { angle.cos() }) as f32
        };
        let row = |position| (0..self.width).map(move |column| value(position, column));
        (0..MAX_POSITIONS).flat_map(row).collect()
    }
}
