//! `hiero nmt`, on number words in three languages.
//!
//! A sandbox starts with the generated corpora `a.{de,en}`, `b.{fr,en}` and `dev.{de,en,fr}`, and
//! with `model/`, which hiero 0.1.0 stored after [`STORED`] with 600 steps.

mod experiments;
mod gpus;
#[cfg(feature = "nmt")]
mod libtorch;
mod lists;
mod plans;
mod training;
mod translating;

use crate::sandbox::{Sandbox, json_lines};

const DATA: &str = "nmt train --pair de:a.de,en:a.en --pair fr:b.fr,en:b.en \
    --dev de:dev.de,en:dev.en --dev fr:dev.fr,en:dev.en --pretokenized --threads 1 --device cpu";
const SMALL: &str = "--width 16 --heads 2 --feed-forward 24 --encoder-layers 2 --decoder-layers 2 \
    --batch-tokens 300 --learning-rate 0.004 --warmup 100";
const STORED: &str = "--align-loss adversarial --lambda 0.01 --dropout 0 --average 1 --validate-every 600 --optimizer adam --weight-decay 0 --running-average 0 --seed 7";

/// The `nmt` calls that read text, marked as in `reading::CALLS`. `nmt train` has a test of its
/// own.
pub const READING_CALLS: [&str; 3] = [
    "nmt translate --model model --to en @dev.de",
    "nmt rescore --model model --from de --to en --src @dev.de --nbest @list",
    "nmt analyze --model model --text de:@dev.de --text en:dev.en",
];

/// A sandbox that also has `list`, the N-best lists for `dev.de`.
pub fn with_list() -> Sandbox {
    let sandbox = sandbox();
    let lines = sandbox.lines("dev.en").into_iter().enumerate();
    sandbox.write(
        "list",
        lines.map(|(id, line)| format!("{id} ||| {line} ||| A=1 ||| 0\n")).collect::<String>(),
    );
    sandbox
}

#[test]
fn every_command_has_help_with_an_example() {
    assert!(crate::command_line::assert_has_examples(&sandbox(), " nmt") >= 4);
}

#[test]
fn a_closed_pipe_is_a_quiet_exit_and_a_full_disk_an_error() {
    let sandbox = with_list();
    for call in READING_CALLS.map(|call| call.replace('@', "")) {
        crate::pipes::assert_ends_with_its_reader(&sandbox, &call);
        sandbox.shell(&format!("\"$HIERO\" {call} >/dev/full")).fails(&["standard output"]);
    }
}

/// The values of `key` in the log of `model`.
fn logged(sandbox: &Sandbox, model: &str, key: &str) -> Vec<f64> {
    let log = json_lines(&sandbox.text(&format!("{model}/log.jsonl")));
    log.iter().filter_map(|entry| entry[key].as_f64()).collect()
}

fn sandbox() -> Sandbox {
    Sandbox::of_fixture("nmt-1")
}
