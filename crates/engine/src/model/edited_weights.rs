//! Detects weights that were edited by hand in a model of format 1, which has no checksum of them.
//!
//! Tuning either leaves a weight at its initial value or gives it about seven digits, and it writes
//! `model.toml` last. So the weights count as edited if their file is newer than `model.toml`, and
//! one weight has a short value, such as 0.25, that is not its initial one. Either sign alone could
//! be chance.

use std::path::Path;

use hiero_decoder::default_weights;
use hiero_nbest::WrittenWeight;

use crate::model::files::{CLASS_LM, MANIFEST, WEIGHTS, file_path};

/// One tuned weight in about 30,000 has no more significant digits than this.
const TYPED_DIGITS: usize = 3;

/// Whether the `weights` of the model in `directory` appear to be edited. `disabled_features` are
/// those that tuning held at 0.
pub(crate) fn look_edited(
    weights: &[WrittenWeight],
    directory: &Path,
    lm_names: &[String],
    disabled_features: &[String],
) -> bool {
    let modified =
        |name| file_path(directory, name).metadata().and_then(|file| file.modified()).ok();
    // The untuned weights of the LMs depend on which there are.
    let is_class_lm = lm_names.iter().map(|name| name == CLASS_LM);
    let has_orientations = true;
    let untuned =
        default_weights(is_class_lm, hiero_grammar::extracted_features(), has_orientations);
    let is_typed = |WrittenWeight { name, value, .. }: &WrittenWeight| {
        let is_changed =
            untuned.position(name).is_ok_and(|index| untuned.values()[index] != *value as f32);
        let may_be_disabled = *value == 0.0 && !disabled_features.is_empty();
        let is_short = format!("{value:.*e}", TYPED_DIGITS - 1).parse() == Ok(*value);
        is_short && is_changed && !may_be_disabled
    };
    modified(WEIGHTS) > modified(MANIFEST) && weights.iter().any(is_typed)
}
