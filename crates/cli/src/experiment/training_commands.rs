//! Turns the config's tables of flags into training commands, still without their file arguments.

use super::config::Config;
use super::system::TransformerVariant;
use super::workspace::Invocation;

fn with_text_flags(invocation: Invocation, config: &Config) -> Invocation {
    invocation
        .args(config.pretokenized.then_some("--pretokenized"))
        .args(config.lowercase.then_some("--lowercase"))
}

/// The `hiero train` command. It always has `--spare-dev`, which keeps the dev set out of the
/// reranker's training. The system can then be combined with a Transformer on that dev set later,
/// without being trained again.
pub(super) fn statistical_training(config: &Config) -> Invocation {
    with_text_flags(Invocation::new("train --spare-dev"), config).args(config.smt.arguments())
}

/// The `hiero nmt train` command for `variant`.
pub(super) fn transformer_training(config: &Config, variant: TransformerVariant) -> Invocation {
    with_text_flags(Invocation::new("nmt train"), config)
        .flag("hub", &config.hub)
        .args(variant.flags().iter().copied())
        .args(config.flags(variant).arguments())
}
