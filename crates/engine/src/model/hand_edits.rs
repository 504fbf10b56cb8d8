//! Finds an edit of the weights in a model of format 1, which has no checksum of them.
//!
//! Tuning leaves a weight as it started or gives it about seven digits, and writes `model.toml` last.
//! So a new number of few digits, in a file that is newer than the manifest, was typed. Either sign
//! alone could be chance.

use std::path::Path;

use hiero_decoder::default_weights;
use hiero_nbest::WrittenWeight;

use crate::model::files::{MANIFEST, WEIGHTS, file_path};

/// One tuned weight in about 30,000 has no more significant digits than this.
const TYPED_DIGITS: usize = 3;

/// Whether the `weights` of the model in `directory` were evidently edited. `held_features` are
/// those that tuning kept at 0.
pub(crate) fn look_edited(
    weights: &[WrittenWeight],
    directory: &Path,
    lm_names: &[String],
    held_features: &[String],
) -> bool {
    let modified = |name| file_path(directory, name).metadata().and_then(|it| it.modified()).ok();
    // The untuned weights of the LMs depend on which there are.
    let lms = lm_names.iter().map(|name| name == "class-lm.bin");
    let untuned = default_weights(lms, hiero_grammar::extracted_features(), true);
    let is_typed = |WrittenWeight { name, value, .. }: &WrittenWeight| {
        let is_changed =
            untuned.position(name).is_ok_and(|at| untuned.values()[at] != *value as f32);
        let may_be_held = *value == 0.0 && !held_features.is_empty();
        let is_short = format!("{value:.*e}", TYPED_DIGITS - 1).parse() == Ok(*value);
        is_short && is_changed && !may_be_held
    };
    modified(WEIGHTS) > modified(MANIFEST) && weights.iter().any(is_typed)
}
