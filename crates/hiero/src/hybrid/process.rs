//! The `hiero-nmt` program: where it is, and one long-lived process of it that translates and scores.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use hiero_console::CALLER_VERSION;
use hiero_nbest::Question;
use hiero_text::{Error, Result};
use serde::de::DeserializeOwned;

use crate::manifest::Languages;
use crate::preparation::Preparation;

const PROGRAM: &str = "hiero-nmt";

/// The program beside this one, or else on `PATH`.
pub(crate) fn command() -> Command {
    let beside = std::env::current_exe().map(|own| own.with_file_name(PROGRAM));
    let mut command =
        Command::new(beside.ok().filter(|path| path.exists()).unwrap_or(PROGRAM.into()));
    command.env(CALLER_VERSION, env!("CARGO_PKG_VERSION"));
    command
}

/// The error for a [`command`] that does not start.
pub(crate) fn not_started(cause: io::Error) -> Error {
    if cause.kind() != ErrorKind::NotFound {
        return Error::io(PROGRAM, cause);
    }
    Error::Invalid(format!(
        "{PROGRAM} is neither beside hiero nor on PATH; install it with `scripts/setup-nmt` in hiero's sources"
    ))
}

/// Each question is to be followed by the reading of its answer.
pub(crate) struct Process {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
    /// Its standard error. A file, unlike a pipe, never fills up.
    complaints: File,
}

impl Process {
    /// Returns once the `model` is loaded, and known to read `text` as its partner does.
    pub fn start(model: &Path, languages: &Languages, text: Preparation) -> Result<Self> {
        let failed = |cause| Error::io("a temporary file", cause);
        let complaints = tempfile::tempfile().map_err(failed)?;
        let mut child = command()
            .args(["serve", "--quiet", "--model"])
            .arg(Path::new(".").join(model))
            .args([format!("--from={}", languages.from), format!("--to={}", languages.to)])
            .arg(format!("--threads={}", rayon::current_num_threads()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone().map_err(failed)?)
            .spawn()
            .map_err(not_started)?;
        let (questions, answers) = child.stdin.take().zip(child.stdout.take()).expect("piped");
        let mut process = Self { child, questions, answers: BufReader::new(answers), complaints };
        text.check_same(process.answer()?, model).map(|()| process)
    }

    pub fn ask(&mut self, question: &Question) -> Result<()> {
        let line = format!("{}\n", serde_json::json!(question));
        self.questions.write_all(line.as_bytes()).map_err(|_| self.failure())
    }

    pub fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        let read = self.answers.read_line(&mut line).ok();
        read.and_then(|_| serde_json::from_str(&line).ok()).ok_or_else(|| self.failure())
    }

    /// Ends the process, and says what became of it.
    fn failure(&mut self) -> Error {
        self.child.kill().ok();
        let status = self.child.wait().map_or(String::new(), |status| status.to_string());
        let said = self.complaints.rewind().and_then(|()| io::read_to_string(&self.complaints));
        let said = said.unwrap_or_default();
        let last = said.lines().next_back();
        Error::Invalid(match last.and_then(|line| line.strip_prefix("error: ")) {
            Some(error) => format!("{PROGRAM}: {error}"),
            None => format!("{PROGRAM} died ({status}) {}", last.unwrap_or("without a word")),
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
