//! Translates a file line by line to standard output, for `hiero decode` and `hiero nmt translate`.

use std::io::{self, Write};
use std::sync::mpsc;

use hiero_corpus::SentenceReader;
use hiero_engine::internal::Candidates;
use hiero_engine::{Engine, ErrorKind, Options};
use hiero_io::{Error, Result};
use hiero_nbest::{write_json, write_moses};

use crate::console::STDOUT;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OutputFormat {
    /// The best translation, as plain text.
    Plain,
    /// Moses' N-best lists.
    Moses,
    /// A JSON object for each candidate.
    Json,
}

struct InputLine {
    text: String,
    /// Its index among the sentences of the input, which is its id in N-best lists.
    id: usize,
    /// Its line number in the file, for errors. In an XML file, this differs from `id + 1`.
    line_number: usize,
}

impl AsRef<str> for InputLine {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// Writes each line's translations as soon as that line and all earlier lines are translated. If a
/// line is invalid, the lines before it are still written.
pub(crate) fn translate_file(
    engine: &Engine,
    options: &Options,
    mut input: SentenceReader,
    format: OutputFormat,
) -> Result<()> {
    let name = input.name().to_owned();
    // The engine reads `lines` on a thread of its own. A read error ends the iterator, and comes
    // back through this channel.
    let (error_sender, read_error) = mpsc::channel();
    let lines = std::iter::from_fn(move || {
        let text = input.next_line().map_err(|error| error_sender.send(error)).ok()??.to_owned();
        let id = input.line_number() - 1;
        Some(InputLine { text, id, line_number: input.outline().line(id) })
    });
    let render = move |line: &InputLine, candidates: Candidates| {
        let mut bytes = Vec::new();
        write_candidates(format, line.id, candidates, &mut bytes)
            .expect("writing to memory succeeds");
        bytes
    };
    let mut out = io::stdout().lock();
    for (line, result) in engine.stream_candidates(lines, options, render)? {
        let bytes = result.map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => Error::line(&name, line.line_number, error),
            _ => error,
        })?;
        out.write_all(&bytes)
            .and_then(|()| out.flush())
            .map_err(|cause| Error::io(STDOUT, cause))?;
    }
    read_error.try_recv().map_or(Ok(()), Err)
}

fn write_candidates(
    format: OutputFormat,
    id: usize,
    candidates: Candidates,
    out: &mut impl Write,
) -> io::Result<()> {
    // A pivot model has two sources: `source` is the first system's translation, which the second
    // read, and `input` is the user's line. Any other model has only `source`.
    let (source, input) =
        (candidates.source(), candidates.pivot_source().map(|_| candidates.input));
    let Candidates { feature_names, text, list, .. } = candidates;
    for candidate in list {
        match format {
            OutputFormat::Plain => writeln!(out, "{}", text.output(&candidate.text))?,
            OutputFormat::Moses => write_moses(out, id, feature_names, &candidate)?,
            OutputFormat::Json => {
                let (source, input) = (source.joined(), input.map(|input| input.joined()));
                let output = text.output(&candidate.text);
                write_json(
                    out,
                    id,
                    feature_names,
                    (&source, input.as_deref()),
                    &output,
                    &candidate,
                )?
            }
        }
    }
    Ok(())
}
