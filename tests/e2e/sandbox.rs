//! A temporary directory for one test, with helpers that run `hiero` in it.
//!
//! Each sandbox starts with its own copy of these files, which are made once:
//!
//! | files | contents |
//! |---|---|
//! | `raw/{train,dev,test}.{de,en}` | the demo corpus |
//! | `{train,dev,test}.{de,en}` | the same, tokenized |
//! | `train.align`, `lm.bin`, `lm.arpa`, `grammar.bin`, `weights.txt` | what `align`, `lm build`, `extract` and `tune` make of the tokenized text |
//! | `few.{de,en,align}`, `few-dev.{de,en}` | the first 40 training and 8 dev lines, tokenized |
//! | `few.cdec` | every hundredth rule of the grammar |
//! | `model/` | what `hiero train` makes of the raw text, with a reranker |

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::binaries::{binary, repository};

/// The time after which a command is taken to have hung.
pub const TIMEOUT: Duration = Duration::from_secs(180);
/// This variable hides a machine's GPUs, so that the tests run alike everywhere.
const VISIBLE_GPUS: &str = "CUDA_VISIBLE_DEVICES";
/// The flags for the sandbox's separate grammar and LM, as opposed to those in `model/`.
pub const GRAMMAR_AND_LM: &str = "--grammar grammar.bin --lm lm.bin";
/// A quick training run, to which the caller adds `--out`.
pub const TRAIN_FEW: &str = "train --src few.de --tgt few.en --dev-src few-dev.de \
    --dev-ref few-dev.en --pretokenized --iterations 1";

/// Files by their path inside a directory.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

static FIXTURE: LazyLock<Files> = LazyLock::new(|| {
    let sandbox = Sandbox::empty();
    for name in ["train.de", "train.en", "dev.de", "dev.en", "test.de", "test.en"] {
        let text = fs::read(repository().join("crates/cli/demo").join(name)).unwrap();
        sandbox.write(format!("raw/{name}"), text);
        sandbox.write(name, sandbox.ok(&format!("tokenize raw/{name}")));
    }
    sandbox.ok("align --src train.de --tgt train.en --out train.align");
    sandbox.ok("lm build train.en --out lm.bin");
    sandbox.ok("lm build train.en --out lm.arpa");
    sandbox.ok("extract --src train.de --tgt train.en --align train.align --out grammar.bin");
    sandbox.ok(&format!("tune {GRAMMAR_AND_LM} --src dev.de --ref dev.en --out weights.txt"));
    sandbox.ok("train --src raw/train.de --tgt raw/train.en --dev-src raw/dev.de \
        --dev-ref raw/dev.en --iterations 0 --out model");
    // The model keeps its starting weights. On so little text, tuning would leave the reranker
    // nothing to gain, and none would be stored.
    assert!(sandbox.path("model/reranker.bin").exists());
    for kind in ["de", "en", "align"] {
        sandbox.write_lines(&format!("few.{kind}"), &sandbox.lines(&format!("train.{kind}"))[..40]);
    }
    for kind in ["de", "en"] {
        sandbox
            .write_lines(&format!("few-dev.{kind}"), &sandbox.lines(&format!("dev.{kind}"))[..8]);
    }
    sandbox.write_lines(
        "few.cdec",
        &sandbox.rules("grammar.bin").into_iter().step_by(100).collect::<Vec<_>>(),
    );
    sandbox.files(".")
});

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self::with(&FIXTURE)
    }

    pub fn with(files: &Files) -> Self {
        let sandbox = Self::empty();
        files.iter().for_each(|(name, bytes)| sandbox.write(name, bytes));
        sandbox
    }

    /// A sandbox that has only the files of the directory `name` in tests/fixtures.
    pub fn of_fixture(name: &str) -> Self {
        let fixture = repository().join("tests/fixtures").join(name);
        Self::with(&Self::empty().files(fixture.to_str().unwrap()))
    }

    pub fn empty() -> Self {
        Self(tempfile::Builder::new().prefix("hiero test ").tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn write_lines(&self, name: &str, lines: &[impl AsRef<str>]) {
        self.write(name, lines.iter().flat_map(|line| [line.as_ref(), "\n"]).collect::<String>());
    }

    /// Replaces line `number`, counted from 1.
    pub fn set_line(&self, name: &str, number: usize, text: &str) {
        let mut lines = self.lines(name);
        lines[number - 1] = text.to_owned();
        self.write_lines(name, &lines);
    }

    /// Deletes the checksum line of a model's `model.toml` or `weights.txt`, so that it can be
    /// edited.
    pub fn remove_checksum(&self, name: &str) {
        let mut lines = self.lines(name);
        lines.retain(|line| !line.contains("delete this line"));
        self.write_lines(name, &lines);
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<String> {
        self.text(name).lines().map(str::to_owned).collect()
    }

    /// The contents of every file under `name`, which may be a directory, a file or absent.
    pub fn files(&self, name: &str) -> Files {
        let root = self.path(name);
        let (mut files, mut pending) = (Files::new(), vec![root.clone()]);
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            } else if path.exists() {
                files.insert(path.strip_prefix(&root).unwrap().into(), fs::read(&path).unwrap());
            }
        }
        files
    }

    /// Removes a file or a directory, if there is one.
    pub fn remove(&self, name: &str) {
        let path = self.path(name);
        if path.is_dir() {
            fs::remove_dir_all(path).unwrap();
        } else if path.exists() {
            fs::remove_file(path).unwrap();
        }
    }

    /// The command that runs `hiero` here, with `arguments` split at white space.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env(VISIBLE_GPUS, "");
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(arguments), input.as_ref())
    }

    /// Runs a line of shell in which `$HIERO` is the binary.
    pub fn shell(&self, script: &str) -> Run {
        let mut command = Command::new("sh");
        command.args(["-c", script]).env("HIERO", binary()).current_dir(self.0.path());
        command.env(VISIBLE_GPUS, "");
        Run::of(command, &[])
    }

    /// The standard output of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        self.run(arguments).succeeds().stdout
    }

    /// Replaces `grammar.bin` by an indexed grammar, and `lm.bin` by a quantized LM.
    pub fn build_as_training_does(&self) {
        self.ok(
            "extract --src train.de --tgt train.en --align train.align --index --out grammar.bin",
        );
        self.ok("lm build train.en --quantize --out lm.bin");
    }

    /// The rules of `grammar` in cdec's text format, without the pass-through rules.
    #[track_caller]
    pub fn rules(&self, grammar: &str) -> Vec<String> {
        let text = self.ok(&format!("grammar export {grammar}"));
        text.lines().filter(|rule| !rule.contains("PassThrough=")).map(str::to_owned).collect()
    }

    /// The parsed output of a call that must succeed, with `--json` added.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{arguments} --json"))).unwrap()
    }

    /// The BLEU of `translations` with the given flags of `hiero score`.
    pub fn bleu(&self, translations: &str, flags: &str) -> f64 {
        let run = self.pipe(&format!("score - {flags} --json"), translations).succeeds();
        number(&json_lines(&run.stdout)[0]["bleu"]["score"])
    }
}

/// A finished process.
#[derive(Debug)]
pub struct Run {
    call: String,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: Command, input: &[u8]) -> Self {
        let call = command.get_args().collect::<Vec<_>>().join(" ".as_ref()).display().to_string();
        let mut command = assert_cmd::Command::from_std(command);
        let output = command.write_stdin(input).timeout(TIMEOUT).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).expect("all output is UTF-8");
        let status = output.status.code();
        Self { call, status, stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "`{}` said: {}", self.call, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// Asserts status 1, and that the last line of standard error is an error that contains all
    /// `parts`.
    #[track_caller]
    pub fn fails(self, parts: &[&str]) -> Self {
        self.ends_in_error(parts).exits(1)
    }

    /// Like [`Self::fails`], with the status of a wrong command line.
    #[track_caller]
    pub fn fails_in_usage(self, parts: &[&str]) -> Self {
        self.ends_in_error(parts).exits(2)
    }

    #[track_caller]
    fn ends_in_error(self, parts: &[&str]) -> Self {
        let error = self.stderr.lines().last().and_then(|line| line.strip_prefix("error: "));
        let is_right = error.is_some_and(|error| parts.iter().all(|part| error.contains(part)));
        assert!(is_right, "expected {parts:?}, but `{}` said: {}", self.call, self.stderr);
        self
    }

    /// Asserts that the command failed early: it announced no stage other than reading its input.
    #[track_caller]
    pub fn before_long_work(self) -> Self {
        let is_work = |line: &str| line.ends_with("...") && line != "read...";
        assert!(!self.stderr.lines().any(is_work), "`{}` failed late: {}", self.call, self.stderr);
        self
    }

    /// The warnings that contain `part`.
    pub fn warnings(&self, part: &str) -> Vec<&str> {
        let is_wanted = |line: &&str| line.starts_with("warning: ") && line.contains(part);
        self.stderr.lines().filter(is_wanted).collect()
    }
}

pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// Asserts equality up to the rounding of sums in single precision.
#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!(is_close(found, expected), "found {found}, expected {expected}");
}

pub fn is_close(found: f64, expected: f64) -> bool {
    (found - expected).abs() <= 1e-3 + 1e-5 * expected.abs()
}

/// The value of the feature `name` in a line of an N-best list.
pub fn feature(line: &str, name: &str) -> f64 {
    let after = line.split_once(&format!("{name}=")).unwrap().1;
    after.split_whitespace().next().unwrap().parse().unwrap()
}
