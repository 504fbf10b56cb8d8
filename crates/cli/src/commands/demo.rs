//! `hiero demo`: the whole pipeline on a small built-in corpus.

use std::path::{Path, PathBuf};

use hiero_engine::internal::Candidates;
use hiero_engine::{Engine, Event, Glossary, Model, Options, Training};
use hiero_io::{Error, Result, write_file};
use hiero_metrics::{Bleu, BleuStatistics};
use itertools::Itertools;

use super::train::describe;
use crate::console::{Console, observer, print};

macro_rules! corpus {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../demo/", $name)))),*] };
}

const FILES: [(&str, &str); 6] =
    corpus!("test.de", "test.en", "train.de", "train.en", "dev.de", "dev.en");
const SHOWN_TRANSLATIONS: usize = 6;
/// A line as a program's messages have it, and a glossary's entry for a word that the corpus lacks.
const MESSAGE: &str = "{name} hat <b>das Fahrrad</b> gestern nicht verkauft. Wir haben keine Zeit.";
const TERM: (&str, &str) = ("Fahrrad", "e-bike");

/// Train on a small built-in German-English corpus, and translate with the result
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hiero demo my-demo")]
pub(super) struct Demo {
    /// A directory to keep the corpus and the model in [default: a temporary one]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
}

impl Demo {
    pub fn run(self, console: &Console) -> Result<()> {
        let Some(directory) = self.directory else {
            let temporary =
                tempfile::tempdir().map_err(|cause| Error::io("the temporary directory", cause))?;
            demonstrate(temporary.path(), console)?;
            return print("\nTo keep the corpus and the model, name a directory: hiero demo DIR");
        };
        demonstrate(&directory, console)?;
        print(format!(
            "\nThe model, for hiero decode --model, is in {}",
            directory.join("model").display()
        ))
    }
}

fn demonstrate(directory: &Path, console: &Console) -> Result<()> {
    write_corpus(directory)?;
    let file = |name: &str| directory.join(name);
    let observer = observer(console);
    // The corpus is known to be tiny, so warnings about that would only alarm the user.
    let progress_only = |event: Event| {
        if let Event::Step(_) | Event::Progress(_) = event {
            observer(event);
        }
    };
    let mut training =
        Training::new(file("train.de"), file("train.en"), file("dev.de"), [file("dev.en")]);
    (training.source_language, training.target_language) = (Some("de".into()), Some("en".into()));
    let summary = training.run(file("model"), &progress_only)?;
    console.clear();
    console.note(&format!("{}\n", describe(&summary, &file("model"))));

    let engine = Engine::on_current_pool(Model::open(file("model"))?);
    let [(_, test_source), (_, test_reference), ..] = FILES;
    let best = |_: &_, candidates: Candidates| {
        let best = candidates.list.next().expect("there is always one");
        (candidates.write(&best).text, candidates.input.clone(), best.derivation)
    };
    let results = engine.stream_candidates(test_source.lines(), &Options::default(), best)?;
    let bleu = Bleu::default();
    let mut total = BleuStatistics::default();
    let mut derivations = Vec::new();
    print("Sentences that are not in the (model-written) training text:\n")?;
    for ((german, result), english) in results.zip(test_reference.lines()) {
        let (translation, source, derivation) = result?;
        total += bleu.references([english]).statistics(&translation);
        if derivations.len() < SHOWN_TRANSLATIONS {
            print(format!("  {german}\n  → {translation}\n"))?;
        }
        derivations.push((german, source, derivation));
    }

    show_message(&engine)?;

    let sentences = derivations.len();
    // `[X,1]` is the first nonterminal, or gap, of a rule.
    let gapped_rule_count = |steps: &[std::sync::Arc<hiero_nbest::DerivationStep>]| {
        steps.iter().filter(|step| step.source.contains("[X,1]")).count()
    };
    let (german, source, steps) = derivations
        .into_iter()
        .max_by_key(|(_, _, derivation)| gapped_rule_count(derivation))
        .expect("there are test sentences");
    print(format!(
        "The derivation of \"{german}\", a rule to a line, with the span that it is applied to:\n"
    ))?;
    let rules = steps.iter().map(|step| format!("{} → {}", step.source, step.target)).collect_vec();
    let width = rules.iter().map(|rule| rule.chars().count()).max().unwrap_or(0);
    for (step, rule) in steps.iter().zip(rules) {
        print(format!(
            "  {rule:width$}   {}",
            source.tokens[step.span.clone()].iter().map(|token| &token.text).join(" ")
        ))?;
    }
    print(format!(
        "\nBLEU on all {sentences} test sentences: {:.2} ({})",
        total.score(),
        bleu.signature(1)
    ))
}

/// Shows that a tag, a placeholder and a glossary's term are kept.
fn show_message(engine: &Engine) -> Result<()> {
    let (mut options, (term, translation)) = (Options::default(), TERM);
    options.glossary = Some(Glossary::new([TERM]));
    print(format!("A placeholder, a tag, and the glossary entry {term} → {translation}:\n"))?;
    let translation = engine.translate(&[MESSAGE], &options).remove(0)?;
    print(format!("  {MESSAGE}\n  → {}\n", translation.text))
}

/// Writes the corpus into `directory`. Fails if that would replace a file with other contents.
fn write_corpus(directory: &Path) -> Result<()> {
    for (name, text) in FILES {
        let path = directory.join(name);
        if path.exists() && !std::fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
            return Err(Error::file(
                path.display(),
                "the demo would replace this file; name a new directory",
            ));
        }
    }
    std::fs::create_dir_all(directory).map_err(|cause| Error::io(directory.display(), cause))?;
    FILES.iter().try_for_each(|(name, text)| {
        write_file(&directory.join(name), |out| out.write_all(text.as_bytes()))
    })
}
