//! The architecture's hyperparameters, and the inputs and positional encodings that all back ends
//! must compute in the same way.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::files::is_default;
use crate::vocabulary::{EOS, SubwordId};

/// The most subwords that a sentence may have to be trained on, or to be scored as one segment.
pub const MAX_SUBWORDS: usize = 250;
/// The number of positional encodings. Search translates n subwords into at most 2n + 10. This
/// covers that length for n = [`MAX_SUBWORDS`], plus the decoder's first input and EOS.
const MAX_POSITIONS: usize = 2 * MAX_SUBWORDS + 12;

/// The slowest rotary embedding turns by a radian in about this many positions.
const ROTARY_BASE: f64 = 1000.0;

/// Where the network is given the tag, the token that names the target language.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum TagPosition {
    /// Before the source, as in the paper
    Encoder,
    /// As the decoder's first token, and added at each of its positions
    Decoder,
}

impl TagPosition {
    /// The encoder's input for translating `source` into the language of `tag`: the tag if it
    /// belongs in the encoder, then the source, then EOS.
    pub fn encoder_input(self, source: &[SubwordId], tag: SubwordId) -> Vec<SubwordId> {
        [(self == Self::Encoder).then_some(tag).as_slice(), source, &[EOS]].concat()
    }

    /// The decoder's first input: the tag if it belongs in the decoder, and otherwise EOS, which
    /// serves as BOS.
    pub fn first_decoder_input(self, tag: SubwordId) -> SubwordId {
        self.added_in_decoder(tag).unwrap_or(EOS)
    }

    /// The tag, if its embedding is added at each of the decoder's positions.
    pub fn added_in_decoder(self, tag: SubwordId) -> Option<SubwordId> {
        (self == Self::Decoder).then_some(tag)
    }
}

/// How the network is told the positions of its subwords.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Positions {
    /// Sinusoids are added to the embeddings, as in the paper
    #[default]
    Absolute,
    /// Self-attention also has rotary embeddings, which give it the distances between subwords
    Rotary,
}

/// The architecture of a network. The symbols are those of Vaswani et al. (2017).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shape {
    /// The number of encoder layers, N.
    pub encoder_layers: i64,
    /// The number of decoder layers.
    pub decoder_layers: i64,
    /// The size of an embedding and of a hidden state, `d_model`.
    pub width: i64,
    /// The number of attention heads, h.
    pub heads: i64,
    /// The inner size of the feed-forward sublayers, `d_ff`.
    pub feed_forward: i64,
    /// Where the target language's tag is given.
    pub tag: TagPosition,
    /// How positions are encoded. Version 1 of the format has only absolute ones.
    #[serde(default, skip_serializing_if = "is_default")]
    pub positions: Positions,
}

impl Shape {
    /// Checks that the sizes are within their limits, and that the heads divide the width.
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

    /// The number h of planes in which rotary embeddings (Su et al. 2021) turn each head's query and
    /// key. Plane i has the head's dimensions i and h + i. It is 0 without rotary embeddings.
    pub fn rotary_planes(&self) -> usize {
        match self.positions {
            Positions::Absolute => 0,
            Positions::Rotary => (self.width / self.heads / 2) as usize,
        }
    }

    /// A row for each position: the cosine of its angle in each rotary plane, and then the sines.
    pub fn rotations(&self) -> Vec<f32> {
        let planes = self.rotary_planes();
        let row = |position: usize| {
            let angles = (0..planes)
                .map(move |plane| position as f64 / ROTARY_BASE.powf(plane as f64 / planes as f64));
            angles.clone().map(f64::cos).chain(angles.map(f64::sin))
        };
        (0..MAX_POSITIONS).flat_map(row).map(|value| value as f32).collect()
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
