//! `hiero decode`.

use std::collections::HashSet;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use hiero_console::{STDOUT, within};
use hiero_decoder::Request;
use hiero_nbest::{Candidate, MAX_NBEST, write_json, write_moses};
use hiero_text::{SentenceReader, Shard, Side, for_each_window, words};
use itertools::Itertools;

use super::system::SystemFlags;
use crate::hybrid::WINDOW;
use crate::model::Parts;
use crate::source::SourceLine;
use crate::stream::translate_stream;
use crate::translator::Decoded;
use crate::{Error, Model, Result};

/// Translate text, line by line
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  hiero decode --model model test.de > test.en\n  \
    hiero decode --grammar grammar.bin --lm lm.bin --weights weights.txt --nbest 100 test.de")]
pub(super) struct Decode {
    /// The text, one sentence a line
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    output: Output,
    /// Keep the decoder's own ranking, without a reranker or a hybrid's Transformer
    #[arg(long)]
    no_rerank: bool,
    /// Translate only the Kth of N ranges of lines; the N outputs in order are that of one run
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    system: SystemFlags,
}

#[derive(Clone, Copy, clap::Args)]
struct Output {
    /// Write up to N distinct translations of each line, tokenized and with their features
    #[arg(long, value_name = "N", value_parser = within(1..=MAX_NBEST))]
    nbest: Option<usize>,
    /// How to write translations
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// What to do with a word that has no translation
    #[arg(long, value_enum, default_value_t = Unknown::Copy)]
    unknown: Unknown,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// Plain lines, or Moses' format with --nbest
    Text,
    /// One object a line, with the features, derivation and word alignment
    Json,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Unknown {
    /// Copy it
    Copy,
    /// Leave it out
    Drop,
    /// Copy it as ⟦word⟧
    Mark,
}

impl Decode {
    pub fn run(self) -> Result<()> {
        let model = if self.no_rerank || self.system.weights.is_some() {
            self.system.open(Parts::Decoder)?
        } else {
            self.system.open(Parts::All)?
        };
        let input = match self.shard {
            Some(shard) => SentenceReader::open_shard(&self.file, Side::Source, shard)?,
            None => SentenceReader::open(&self.file, Side::Source)?,
        };
        let output = self.output;
        let Some(hybrid) = model.active_hybrid() else {
            return translate_stream(
                &model,
                input,
                (STDOUT, io::stdout()),
                move |translator, id, source| {
                    let (model, mut bytes) = (translator.model, Vec::new());
                    let (names, request) = (model.decoder.weights().names(), output.request());
                    let bridged = translator.bridged(source, request);
                    // One at a time, since a list of derivations is several times its own text.
                    for mut candidate in
                        translator.candidates(&bridged, request, model.reranker.as_deref())
                    {
                        if output.unknown == Unknown::Mark {
                            mark_unknown(std::slice::from_mut(&mut candidate));
                        }
                        output
                            .write_one(model, names, (id, source), &bridged, &candidate, &mut bytes)
                            .expect("writing to memory succeeds");
                    }
                    bytes
                },
            );
        };
        let out = &mut BufWriter::new(io::stdout().lock());
        let (names, tokens) =
            (model.hybrid_names(), |line: &str| SourceLine::new(line, model.text));
        for_each_window(input, WINDOW, tokens, |first, sources| {
            (first..)
                .zip(&sources)
                .zip(hybrid.translate(&model, &sources.iter().collect_vec(), output.request())?)
                .try_for_each(|(line, decoded)| output.write(&model, &names, line, decoded, out))
                .and_then(|()| out.flush())
                .map_err(|cause| Error::io(STDOUT, cause))
        })
    }
}

impl Output {
    fn request(self) -> Request {
        Request {
            nbest: self.nbest.unwrap_or(1),
            derivations: self.format == Format::Json || self.unknown == Unknown::Mark,
            drop_unknown: self.unknown == Unknown::Drop,
        }
    }

    fn write(
        self,
        model: &Model,
        names: &[String],
        (id, input): (usize, &SourceLine),
        Decoded { source, mut candidates }: Decoded,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if self.unknown == Unknown::Mark {
            mark_unknown(&mut candidates);
        }
        let mut candidates = candidates.iter().take(self.request().nbest);
        candidates.try_for_each(|one| self.write_one(model, names, (id, input), &source, one, out))
    }

    /// `source` is `input` in the language of the grammar.
    fn write_one(
        self,
        model: &Model,
        names: &[String],
        (id, input): (usize, &SourceLine),
        source: &SourceLine,
        candidate: &Candidate,
        out: &mut impl Write,
    ) -> io::Result<()> {
        match (self.format, self.nbest) {
            (Format::Text, None) => writeln!(out, "{}", model.text.output(&candidate.text)),
            (Format::Text, Some(_)) => write_moses(out, id, names, candidate),
            (Format::Json, _) => {
                let tokens = source.0.join(" ");
                let input = model.bridge.is_some().then(|| input.0.join(" "));
                let text = model.text.output(&candidate.text);
                write_json(out, id, names, (&tokens, input.as_deref()), &text, candidate)
            }
        }
    }
}

/// A candidate with no derivation has those words marked that are unknown in another.
fn mark_unknown(candidates: &mut [Candidate]) {
    let mut unknown = HashSet::new();
    let (derived, others): (Vec<_>, Vec<_>) =
        candidates.iter_mut().partition(|candidate| !candidate.derivation.is_empty());
    for candidate in derived {
        let mut tokens = words(&candidate.text).map(str::to_owned).collect_vec();
        for &(_, position) in
            candidate.derivation.iter().filter(|step| step.unknown).flat_map(|step| &step.links)
        {
            let marked = marked(&tokens[position]);
            unknown.insert(std::mem::replace(&mut tokens[position], marked));
        }
        candidate.text = tokens.join(" ");
    }
    for candidate in others {
        let mark = |token: &str| if unknown.contains(token) { marked(token) } else { token.into() };
        candidate.text = words(&candidate.text).map(mark).collect_vec().join(" ");
    }
}

/// The tokenizer's spacing marks stay on the outside.
fn marked(token: &str) -> String {
    let word = hiero_tokenize::unmarked(token);
    token.replacen(word, &format!("⟦{word}⟧"), 1)
}
