//! Turns the config's tables of flags into training commands, still without their file arguments.

use super::config::Config;
use super::system::TransformerVariant;
use super::workspace::Invocation;

fn with_text_flags(invocation: Invocation, config: &Config) -> Invocation {
    invocation
        .args(config.pretokenized.then_some("--pretokenized"))
        .args(config.lowercase.then_some("--lowercase"))
}

/// The `hiero train` command. It always has `--spare-dev`, so that a hybrid can be added later
/// without training the system again.
pub(super) fn statistical_training(config: &Config) -> Invocation {
    with_text_flags(Invocation::new("train --spare-dev"), config).args(config.smt.arguments())
}

/// The `hiero nmt train` command for `model`.
pub(super) fn transformer_training(config: &Config, model: TransformerVariant) -> Invocation {
    with_text_flags(Invocation::new("nmt train"), config)
        .flag("hub", &config.hub)
        .args(model.flags().iter().copied())
        .args(config.flags(model).arguments())
}
