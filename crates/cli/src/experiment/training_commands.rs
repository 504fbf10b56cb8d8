//! Turns the config's tables of flags into training commands, still without their file arguments.

use hiero_engine::TrainSettings;

use super::config::Config;
use super::flags::Flags;
use super::system::TransformerVariant;
use super::workspace::Invocation;

fn with_text_flags(invocation: Invocation, config: &Config) -> Invocation {
    invocation
        .args(config.pretokenized.then_some("--pretokenized"))
        .args(config.lowercase.then_some("--lowercase"))
}

/// Adds `flags`, with the experiment's `--seed` in place of theirs. The default seed is left out,
/// so that naming it trains nothing anew.
pub(super) fn with_seeded_flags(
    invocation: Invocation,
    flags: &Flags,
    config: &Config,
) -> Invocation {
    let seeded = |seed| flags.with_seed((seed != TrainSettings::default().seed).then_some(seed));
    invocation.args(config.seed.map_or_else(|| flags.clone(), seeded).arguments())
}

/// The `hiero train` command. It always has `--spare-dev`, which keeps the dev set out of the
/// reranker's training. The system can then be combined with a Transformer on that dev set later,
/// without being trained again.
pub(super) fn statistical_training(config: &Config) -> Invocation {
    let invocation = with_text_flags(Invocation::new("train --spare-dev"), config);
    with_seeded_flags(invocation, &config.smt, config)
}

/// The `hiero nmt train` command for `variant`.
pub(super) fn transformer_training(config: &Config, variant: TransformerVariant) -> Invocation {
    let is_one_way = config.one_way || variant == TransformerVariant::ZeroResourceSmt;
    let invocation = with_text_flags(Invocation::new("nmt train"), config)
        .flag("hub", &config.hub)
        .args(is_one_way.then_some("--one-way"))
        .args(variant.flags().iter().copied());
    with_seeded_flags(invocation, &config.flags(variant), config)
}
