//! The features of the log-linear model, and their weights.

mod orientation;
mod peer_weights;
mod untuned;
mod vector;

pub(crate) use orientation::{OrientationModel, WordOrientations};
pub use peer_weights::{read_any_weights, write_peer_weights};
pub use untuned::default_weights;
pub(crate) use vector::{Feature, FeatureIndex, FeatureSink, WeightedSum};
pub use vector::{FeatureGroup, feature_groups};
