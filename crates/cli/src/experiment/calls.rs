//! The training commands that the config's tables stand for.

use super::config::Config;
use super::system::Neural;
use super::workspace::Call;

fn with_text_flags(call: Call, config: &Config) -> Call {
    call.all(config.pretokenized.then_some("--pretokenized"))
        .all(config.lowercase.then_some("--lowercase"))
}

/// Without its files. All spare the dev set, so that a hybrid can be added without training again.
pub(super) fn statistical_call(config: &Config) -> Call {
    with_text_flags(Call::new("train --spare-dev"), config).all(config.smt.arguments())
}

/// Without its files.
pub(super) fn neural_call(config: &Config, model: Neural) -> Call {
    with_text_flags(Call::new("nmt train"), config)
        .flag("hub", &config.hub)
        .all(model.flags().iter().copied())
        .all(config.flags(model).arguments())
}
