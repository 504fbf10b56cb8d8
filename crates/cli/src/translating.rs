//! Translates a file line by line to standard output, for `hiero decode` and `hiero nmt translate`.

use std::io::{self, Write};
use std::sync::mpsc;

use hiero_corpus::{SentenceReader, check_pairing};
use hiero_engine::internal::Candidates;
use hiero_engine::{Engine, ErrorKind, Options};
use hiero_io::{Error, Result};
use hiero_nbest::{Candidate, JsonContext, write_json, write_moses};

use crate::console::{Console, STDOUT};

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
    console: &Console,
) -> Result<()> {
    let name = input.name().to_owned();
    // The engine reads `lines` on a thread of its own. A read error ends the iterator, and comes
    // back through this channel.
    let (error_sender, read_error) = mpsc::channel();
    let lines = std::iter::from_fn(move || {
        input.next_line().map_err(|error| error_sender.send(error)).ok()??;
        // Offsets in JSON count the bytes of the user's own text.
        let text = input.sentence_as_written().to_owned();
        let id = input.line_number() - 1;
        Some(InputLine { text, id, line_number: input.outline().line(id) })
    });
    let render = move |line: &InputLine, candidates: Candidates| {
        let (mut bytes, is_truncated) = (Vec::new(), candidates.is_truncated);
        write_candidates(format, line.id, candidates, &mut bytes)
            .expect("writing to memory succeeds");
        (bytes, is_truncated)
    };
    let (mut out, mut truncated) = (io::stdout().lock(), Vec::new());
    for (line, result) in engine.stream_candidates(lines, options, render)? {
        let (bytes, is_truncated) = result.map_err(|error| match error.kind() {
            ErrorKind::InvalidInput => Error::line(&name, line.line_number, error),
            _ => error,
        })?;
        out.write_all(&bytes)
            .and_then(|()| out.flush())
            .map_err(|cause| Error::io(STDOUT, cause))?;
        truncated.extend(is_truncated.then_some(line.line_number));
    }
    if let Some(first) = truncated.first() {
        console.warn(&format!(
            "{name}: the Transformer reached its limit on length in {} of the lines, the first at line {first}; those translations are cut short",
            truncated.len()
        ));
    }
    read_error.try_recv().map_or(Ok(()), Err)
}

/// Translates each line of `input`, and then learns it with its line of `references`.
pub(crate) fn translate_and_learn(
    engine: &Engine,
    options: &Options,
    [mut input, mut references]: [SentenceReader; 2],
    format: OutputFormat,
) -> Result<()> {
    // This fails at once for a model that cannot learn.
    engine.learn_all(&[("", ""); 0])?;
    let mut lines = Vec::new();
    while input.next_line()?.is_some() {
        lines.push(input.sentence_as_written().to_owned());
    }
    let targets = references.read_all()?;
    check_pairing(input.summary(), references.summary())?;
    let mut out = io::stdout().lock();
    for (id, line) in lines.iter().enumerate() {
        let at_line = |file: &SentenceReader, error: Error| match error.kind() {
            ErrorKind::InvalidInput => Error::line(file.name(), file.outline().line(id), error),
            _ => error,
        };
        let render = |candidates: Candidates| {
            let mut bytes = Vec::new();
            write_candidates(format, id, candidates, &mut bytes).map(|()| bytes)
        };
        let bytes = engine
            .line_candidates(line, options, render)
            .map_err(|error| at_line(&input, error))?;
        bytes.and_then(|bytes| out.write_all(&bytes)).map_err(|cause| Error::io(STDOUT, cause))?;
        if let Some(target) =
            targets.get(id).filter(|it| !it.trim().is_empty() && !line.trim().is_empty())
        {
            engine.learn(line, target).map_err(|error| at_line(&references, error))?;
        }
    }
    Ok(())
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
    let (source, input) = (source.joined(), input.map(|input| input.joined()));
    let mut memory: Vec<_> =
        candidates.memory.iter().map(|it| (it.source.clone(), it.origin.name())).collect();
    while let Some(candidate) = candidates.list.next() {
        let (written, names) = (candidates.write(&candidate), candidates.feature_names);
        match format {
            OutputFormat::Plain => writeln!(out, "{}", written.text)?,
            OutputFormat::Moses => {
                let text = candidates.tokens_of(&candidate, &written.text);
                write_moses(out, id, names, &Candidate { text, ..candidate })?
            }
            OutputFormat::Json => {
                let links: Vec<_> =
                    written.links.into_iter().map(|link| [link.source, link.target]).collect();
                let context = JsonContext {
                    source: &source,
                    input: input.as_deref(),
                    text: &written.text,
                    links: &links,
                    unknown_words: &candidates.unknown_words,
                    // Only the best candidate is from the memory.
                    memory: &std::mem::take(&mut memory),
                };
                write_json(out, id, names, context, &candidate)?
            }
        }
    }
    Ok(())
}
