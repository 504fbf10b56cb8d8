//! `hiero grammar import` and `hiero grammar export`: rules, weights and LMs in the text formats of
//! cdec, Moses and Joshua.
//!
//! In *target normalized form* (Watanabe et al. 2006), the only form that hiero decodes, a rule's
//! target side is words followed by nonterminals. A model's *manifest* is the file that lists its
//! settings, its files and their checksums.

use std::path::PathBuf;

use hiero_decoder::{MAX_LANGUAGE_MODELS, default_weights, read_any_weights, write_peer_weights};
use hiero_engine::internal::{Manifest, WEIGHTS, file_path, output_file};
use hiero_grammar::{Escaper, Grammar, RuleSource, Toolkit, write_text};
use hiero_io::{Error, LineReader, Result};
use hiero_lm::LanguageModel;
use hiero_nbest::Weights;
use itertools::{Itertools, repeat_n};
use serde_json::{Value, json};

use crate::commands::extract::write_rules;
use crate::console::Console;
use crate::flags::grammar_source::GrammarSource;

#[derive(Clone, Copy, clap::ValueEnum)]
enum TextFormat {
    Cdec,
    Moses,
    Joshua,
}

impl From<TextFormat> for Toolkit {
    fn from(format: TextFormat) -> Self {
        match format {
            TextFormat::Cdec => Self::Cdec,
            TextFormat::Moses => Self::Moses,
            TextFormat::Joshua => Self::Joshua,
        }
    }
}

/// Import another toolkit's grammar, keeping the rules that are in target normalized form
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero grammar import rule-table.gz --format moses --out grammar.bin"
)]
pub(crate) struct Import {
    /// The rules, one per line
    file: PathBuf,
    /// The toolkit whose format the file has [default: detected from its lines]
    #[arg(long, value_enum)]
    format: Option<TextFormat>,
    /// Where to write the grammar
    #[arg(long, value_name = "GRAMMAR")]
    out: PathBuf,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Import {
    pub fn run(self, console: &Console) -> Result<()> {
        let out = output_file(&self.out, [&self.file])?;
        let mut reader = LineReader::open(&self.file)?;
        let import = hiero_grammar::Import::read(&mut reader, self.format.map(Into::into))?;
        let left_out = import.left_out().collect_vec();
        let rules = write_rules(out, |out| import.write(out))?;
        let total: u64 = left_out.iter().map(|(_, count)| count).sum();
        let reasons =
            left_out.iter().map(|(why, count)| format!("\n  {count} with {why}")).join("");
        let results =
            json!({"rules": rules, "left_out": total, "reasons": Value::from_iter(left_out)});
        let note = format!("{rules} rules kept, {total} left out{reasons}");
        console.summarize(self.json, &results, &note, &self.out)
    }
}

/// Export the rules as text for another toolkit, optionally with matching weights and LM
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  hiero grammar export grammar.bin --format cdec > rules.txt\n  \
    hiero grammar export model --format moses --out rule-table.gz --weights-out moses.weights --lm-out moses.arpa"
)]
pub(crate) struct Export {
    /// A grammar, or a model directory
    grammar: PathBuf,
    /// The toolkit whose format to write
    #[arg(long, value_enum, default_value_t = TextFormat::Cdec)]
    format: TextFormat,
    /// Where to write the rules
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Also write the weights, in that toolkit's names and units
    #[arg(long, value_name = "FILE")]
    weights_out: Option<PathBuf>,
    /// The weights to convert [default: the model's, or untuned ones]
    #[arg(long, value_name = "FILE", requires = "weights_out")]
    weights: Option<PathBuf>,
    /// Also write the language model as ARPA text, with its words escaped as in the exported rules
    #[arg(long, value_name = "FILE")]
    lm_out: Option<PathBuf>,
    /// The language model to write [default: the model's first]
    #[arg(long, value_name = "FILE", requires = "lm_out")]
    lm: Option<PathBuf>,
}

impl Export {
    pub fn run(self, console: &Console) -> Result<()> {
        let outputs = [Some(&self.out), self.weights_out.as_ref(), self.lm_out.as_ref()];
        if outputs.into_iter().flatten().filter(|path| **path == *"-").count() > 1 {
            return Err(Error::Usage("only one of the files can go to standard output".into()));
        }
        let GrammarSource { grammar, manifest, files } = GrammarSource::open(&self.grammar)?;
        // Opens one of `outputs`, which must differ from the inputs and from the other outputs.
        let create = |index: usize| {
            let others = outputs.into_iter().enumerate().filter(|&(other, _)| other != index);
            let inputs = files.iter().chain(&self.weights).chain(&self.lm);
            let used = inputs.chain(others.filter_map(|(_, path)| path));
            outputs[index].map(|path| output_file(path, used)).transpose()
        };
        let (out, weights_out, lm_out) = (create(0)?, create(1)?, create(2)?);
        let lm = lm_out.as_ref().map(|_| self.language_model(manifest.as_ref())).transpose()?;
        if manifest.as_ref().is_some_and(|manifest| !manifest.text.pretokenized) {
            console.warn("the model reads raw text, so its rules are for the output of `hiero tokenize`, with class tokens for markup and code, and on the source side recased and without spacing marks");
        }
        let toolkit = self.format.into();
        if let Some(out) = weights_out {
            let weights = weights_to_export(&grammar, self.weights_file(manifest.as_ref())?)?;
            let has_weight =
                |name: &&str| weights.position(name).is_ok_and(|at| weights.values()[at] != 0.0);
            if let Some(lm) = ["ClassModel", "LanguageModel2"].into_iter().find(has_weight) {
                console.warn(&format!(
                    "the weights were tuned with {lm} too; without that LM, tune them again"
                ));
            }
            out.write(|out| write_peer_weights(&weights, toolkit, &grammar, out))?;
        }
        if let Some((out, lm)) = lm_out.zip(lm) {
            out.write(|out| {
                let escaper = Escaper::new(toolkit, grammar.target_words());
                lm.write_arpa_spelled(|word| escaper.spelling(word), out)?;
                Ok(lm.check_unchanged()?)
            })?;
        }
        out.into_iter().try_for_each(|out| {
            out.write(|out| {
                write_text(&grammar, toolkit, out)?;
                Ok(grammar.check_unchanged()?)
            })
        })
    }

    /// The file given by `--weights`, or else the model's weights file, if a model was named.
    fn weights_file(&self, manifest: Option<&Manifest>) -> Result<Option<PathBuf>> {
        let (None, Some(manifest)) = (&self.weights, manifest) else {
            return Ok(self.weights.clone());
        };
        // The call is made for its error, which reports a damaged weights file. Weights that the
        // user has edited are fine here, since no reranker that depends on them is exported.
        manifest.has_edited_weights(&self.grammar)?;
        Ok(Some(file_path(&self.grammar, WEIGHTS)))
    }

    /// Opens the LM given by `--lm`, or else the model's first, and checks that ARPA can hold it.
    fn language_model(&self, manifest: Option<&Manifest>) -> Result<LanguageModel> {
        let own = manifest.and_then(|it| Some((it, it.parts.language_models.first()?)));
        let path = self.lm.clone().or(own.map(|(_, name)| self.grammar.join(name)));
        let path = path.ok_or_else(|| {
            Error::Usage("--lm-out needs --lm, or a model directory in place of a grammar".into())
        })?;
        let lm = LanguageModel::open(&path)?;
        if let (None, Some((manifest, name)), Some(found)) = (&self.lm, own, lm.checksum()) {
            manifest.check_file(&self.grammar, name, found)?;
        }
        let refuse = |message| Err(Error::file(path.display(), message));
        if lm.is_over_classes() {
            refuse("ARPA text cannot hold a model over word classes; give one over words with --lm")
        } else if lm.ngram_counts().is_empty() {
            refuse("a KenLM binary cannot be written as text; give its ARPA file with --lm")
        } else {
            Ok(lm)
        }
    }
}

/// Reads the weights in the `given` file, which may have weights for any of the LMs that a system
/// can have, over words or over classes. Without a file, returns the untuned weights for one LM
/// over words.
fn weights_to_export(grammar: &Grammar, given: Option<PathBuf>) -> Result<Weights> {
    let Some(path) = given else {
        // The first argument says of each LM whether it is over classes. The last says whether
        // orientations (lexicalized reordering) are scored.
        return Ok(default_weights([false].into_iter(), grammar.starting_weights(), false));
    };
    let all_lm_kinds = [false, true]
        .into_iter()
        .flat_map(|is_over_classes| repeat_n(is_over_classes, MAX_LANGUAGE_MODELS));
    read_any_weights(
        &default_weights(all_lm_kinds, grammar.starting_weights(), false),
        &mut LineReader::open(&path)?,
    )
}
