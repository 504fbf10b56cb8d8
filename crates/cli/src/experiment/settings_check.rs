//! Checks the config's tables of flags and its already trained Transformers, so that a mistake is
//! reported before any training starts.

use std::path::Path;

use hiero_engine::TrainSettings;
use hiero_io::{Error, Result};
use hiero_neural::{Precision, Translator};
use hiero_tokenize::TextForm;
use itertools::Itertools;

use super::config::Config;
use super::system::TransformerVariant;
use crate::flags::train_settings::SettingsFlags;
use crate::nmt::{DeviceFlags, TransformerSettings, would_train_on_gpu};

pub(super) fn check(config: &Config) -> Result<()> {
    let refusal = |table: &str, error| Error::file(&config.name, format!("{table}: {error}"));
    check_statistical(config).map_err(|error| refusal("[smt]", error))?;
    for variant in
        config.transformer_variants().into_iter().chain(config.models.keys().copied()).unique()
    {
        let outcome = match config.trained.get(&variant) {
            Some(directory) => check_pretrained(config, directory),
            None => check_training_flags(config, variant),
        };
        outcome.map_err(|error| refusal(variant.name(), error))?;
    }
    Ok(())
}

fn check_statistical(config: &Config) -> Result<()> {
    config.smt.check_names::<SettingsFlags>()?;
    config.smt.parse::<TrainSettings>()?.check()
}

fn check_training_flags(config: &Config, variant: TransformerVariant) -> Result<()> {
    let flags = config.flags(variant);
    let is_device_flag = |name: &str| ["device", "precision"].contains(&name);
    let device: DeviceFlags = flags.parse()?;
    flags.filtered(|name| !is_device_flag(name)).check_names::<TransformerSettings>()?;
    let settings: TransformerSettings = flags.parse()?;
    settings.check(variant.parent().is_some())?;
    if let Some(name) = flags.names().find(|name| variant.sets_flag(name)) {
        return Err(Error::Usage(format!(
            "{name} cannot be set for this model, whose name fixes that flag"
        )));
    }
    // The architecture is built only to check it.
    let preset = settings.preset_for_device(would_train_on_gpu(device)?);
    settings.shape(preset, config.languages().len()).map(drop)
}

/// Checks that the Transformer in `directory` opens, and has the config's languages and text
/// settings.
fn check_pretrained(config: &Config, directory: &Path) -> Result<()> {
    let manifest = &Translator::open(directory, Precision::Auto)?.model.manifest;
    config
        .languages()
        .iter()
        .try_for_each(|name| manifest.language(&name.to_string()).map(drop))?;
    config.directions.iter().try_for_each(|it| manifest.target(&it.to.to_string()).map(drop))?;
    if TextForm::new(manifest.text.pretokenized, manifest.text.lowercase) != config.text_form() {
        return Err(Error::Invalid(
            "its pretokenized and lowercase are not the config's".to_owned(),
        ));
    }
    Ok(())
}
