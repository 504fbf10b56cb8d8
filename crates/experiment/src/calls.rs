//! The training commands that the config's tables stand for, and their check by `hiero` itself.

use std::path::Path;
use std::process::{Command, Stdio};

use hiero_text::{Error, Result};
use itertools::Itertools;

use crate::config::Config;
use crate::system::Neural;
use crate::workspace::Call;

fn with_text_flags(call: Call, config: &Config) -> Call {
    call.all(config.pretokenized.then_some("--pretokenized"))
        .all(config.lowercase.then_some("--lowercase"))
}

/// Without its files. All spare the dev set, so that a hybrid can be added without training again.
pub(crate) fn statistical_call(config: &Config) -> Call {
    with_text_flags(Call::new("train --spare-dev"), config).all(config.smt.arguments())
}

/// Without its files.
pub(crate) fn neural_call(config: &Config, model: Neural) -> Call {
    with_text_flags(Call::new("nmt train"), config)
        .flag("hub", &config.hub)
        .all(model.flags().iter().copied())
        .all(config.flags(model).arguments())
}

/// Has the commands themselves check the config's flags, and open the Transformers that it names.
pub(crate) fn check(config: &Config, program: &Path) -> Result<()> {
    let refusal =
        |what: &str, message: &str| Error::file(&config.name, format!("{what}: {message}"));
    let try_out = |what: &str, call: Call| {
        let output = Command::new(program).args(call.arguments).stdin(Stdio::null()).output();
        let output = output.map_err(|cause| Error::io(program.display(), cause))?;
        let said = String::from_utf8_lossy(&output.stderr);
        // The advice on calling the command is of no use for mending a config.
        let is_advice =
            |line: &str| line.starts_with("Usage:") || line.starts_with("For more information");
        let said = said
            .lines()
            .take_while(|line| !is_advice(line))
            .flat_map(str::split_whitespace)
            .join(" ");
        let error = || refusal(what, said.trim_start_matches("error: "));
        output.status.success().then_some(output.stdout).ok_or_else(error)
    };
    let files = ["src", "tgt", "dev-src", "dev-ref", "out"].map(|flag| format!("--{flag}=x"));
    try_out(
        "[smt]",
        statistical_call(config).all(config.smt.denied()).all(files).all(["--check"]),
    )?;
    for model in config.neural_models().into_iter().chain(config.models.keys().copied()).unique() {
        let Some(directory) = config.trained.get(&model) else {
            let call = neural_call(config, model).all(model.parent().map(|_| "--init=x"));
            let call = call.all(config.flags(model).denied());
            try_out(
                model.name(),
                call.all(["--pair=a:x,b:x", "--dev=a:x,b:x", "--out=x", "--check"]),
            )?;
            continue;
        };
        for (from, to) in config.languages().into_iter().tuple_windows() {
            let call = Call::new("nmt serve").flag("model", directory.display());
            let greeting = try_out(model.name(), call.flag("from", from).flag("to", to))?;
            if serde_json::from_slice(&greeting).ok() != Some(config.form()) {
                return Err(refusal(
                    model.name(),
                    "its pretokenized and lowercase are not the config's",
                ));
            }
        }
    }
    Ok(())
}
