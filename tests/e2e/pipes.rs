//! hiero between other programs: a reader that leaves early, and a writer that waits.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::thread;

use crate::sandbox::{Sandbox, TIMEOUT};

/// A call of each command that writes to standard output.
pub const STDOUT_CALLS: [&str; 16] = [
    "completions bash",
    "info model",
    "compare --ref test.en one=test.en two=test.de",
    "grammar filter grammar.bin --src test.de --out -",
    "tokenize train.de",
    "detokenize train.de",
    "align --src few.de --tgt few.en --out -",
    "lm build train.en --out -",
    "lm score --lm lm.bin --sentences train.en",
    "extract --src few.de --tgt few.en --align few.align --out -",
    "grammar export grammar.bin",
    "decode --model model train.de",
    "tune --model model --src few-dev.de --ref few-dev.en --iterations 0 --out -",
    "score test.en --ref test.en",
    "train --src few.de --tgt few.en --dev-src few-dev.de --dev-ref few-dev.en --iterations 0 \
        --out out --json",
    "demo",
];

/// Runs `job` and returns its result, or fails the test if it hangs.
pub fn with_timeout<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, result) = mpsc::channel();
    thread::spawn(move || sender.send(job()));
    result.recv_timeout(TIMEOUT).expect("an answer")
}

fn assert_quiet_exit(child: Child, call: &str) {
    let output = with_timeout(|| child.wait_with_output().unwrap());
    let stderr = String::from_utf8(output.stderr).unwrap();
    let is_quiet = stderr.lines().all(|line| line.starts_with("warning: "));
    assert!(output.status.success() && is_quiet, "`{call}`: {}, {stderr}", output.status);
}

fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

pub fn assert_ends_with_its_reader(sandbox: &Sandbox, call: &str) {
    let mut command = sandbox.command(&format!("{call} --quiet"));
    assert_quiet_exit(command.stdout(closed_pipe()).stderr(Stdio::piped()).spawn().unwrap(), call);
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let sandbox = Sandbox::new();
    STDOUT_CALLS.iter().for_each(|call| assert_ends_with_its_reader(&sandbox, call));
}

#[test]
fn head_ends_the_translation_of_endless_input() {
    let script =
        "yes Paul 2>/dev/null | { \"$HIERO\" decode --model model; echo $? >&2; } | head -1";
    let run = Sandbox::new().shell(script).succeeds();
    assert_eq!((&*run.stdout, &*run.stderr), ("Paul\n", "0\n"));
}

#[test]
fn a_closed_standard_error_does_not_stop_the_work() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("lm build train.en --out out");
    assert!(command.stderr(closed_pipe()).status().unwrap().success());
    assert!(sandbox.bytes("out") == sandbox.bytes("lm.bin"));
}

#[test]
fn each_line_is_answered_without_more_input() {
    let sandbox = Sandbox::new();
    for call in [
        "tokenize",
        "detokenize",
        "lm score --lm lm.bin --sentences",
        "decode --model model --threads 1",
        "decode --model model --threads 3",
        "decode --model model --nbest 1",
        "decode --model model --format json",
    ] {
        // The first line is shorter than any byte order mark.
        let lines = ["\n", "Wir trinken Kaffee .\n", "\n", "Paul\n"];
        let expected = sandbox.pipe(call, lines.concat()).succeeds().stdout;
        let mut command = sandbox.command(call);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let answers = with_timeout(move || {
            let (mut output, mut answers) = (BufReader::new(output), String::new());
            for line in lines {
                input.write_all(line.as_bytes()).unwrap();
                output.read_line(&mut answers).unwrap();
            }
            answers
        });
        assert_eq!(answers, expected, "{call}");
        assert_quiet_exit(child, call);
    }
}
