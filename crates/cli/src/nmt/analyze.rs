//! `hiero nmt analyze`: prints the results of [`hiero_neural::analysis`].
//!
//! A *context vector* is the output of the last decoder layer's attention over the source, at one
//! target position.

use hiero_io::{Error, Result};
use hiero_neural::analysis::{DirectionAnalysis, analyze_direction, context_distances};
use hiero_neural::{EncodedText, LanguageFile, Translator, read_parallel};
use itertools::Itertools;
use serde_json::json;

use super::flags::{ModelFlag, SearchFlags, language_file};
use crate::console::{Console, print};

/// Analyze every direction: the language of the output, BLEU against that of pivoting, and the
/// distance between context vectors from different source languages
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  hiero nmt analyze --model nmt --text de:dev.de --text en:dev.en --text fr:dev.fr"
)]
pub(super) struct Analyze {
    #[command(flatten)]
    pub model: ModelFlag,
    /// One side of a multi-way parallel text, as LANGUAGE:FILE; repeat for each language
    #[arg(long, value_name = "de:F", required = true, value_parser = language_file)]
    text: Vec<LanguageFile>,
    /// The language to pivot through
    #[arg(long, value_name = "LANGUAGE", default_value = "en")]
    hub: String,
    #[command(flatten)]
    search: SearchFlags,
    /// Report as JSON
    #[arg(long)]
    json: bool,
}

impl Analyze {
    pub fn run(&self, translator: &Translator, console: &Console) -> Result<()> {
        if self.text.len() < 2 {
            return Err(Error::Usage("give --text for two or more languages".to_owned()));
        }
        let model = &translator.model;
        let hub = match model.manifest.languages.as_slice() {
            // With two languages, there is nothing to pivot through. Either one serves as the hub,
            // since a direction that includes the hub is not pivoted.
            [first, _] => first,
            _ => &self.hub,
        };
        let hub = model
            .manifest
            .language(hub)
            .map_err(|error| Error::Invalid(format!("--hub: {error}")))?;
        let sides = EncodedText::encode_all(model, &self.text, read_parallel(&self.text)?)?;
        let analyze = |pair: Vec<&EncodedText>| {
            console.start_stage(&model.manifest.direction(pair[0].language, pair[1].language));
            analyze_direction(translator, pair[0], pair[1], hub, self.search.search(translator))
        };
        let is_target = |side: &EncodedText| {
            model.manifest.target(&model.manifest.languages[side.language.0]).is_ok()
        };
        let directions = sides
            .iter()
            .permutations(2)
            .filter(|pair| is_target(pair[1]))
            .map(analyze)
            .collect_vec();
        let distances = context_distances(translator, &sides);
        let targets = sides.iter().filter(|side| is_target(side));
        let signatures = targets.map(|side| model.manifest.bleu(&side.lines).signature(1));
        let signature = signatures.unique().join(" or ");
        console.clear();
        if self.json {
            return print(
                json!({"directions": directions, "context_distances": distances, "signature": signature}),
            );
        }
        print(table(&directions))?;
        print(format!(
            "\n* on the sentences that came out in the target language\nBLEU is {signature}"
        ))?;
        distances.iter().try_for_each(|(name, distance)| {
            print(format!("context distance {name}: {distance:.3}"))
        })
    }
}

fn table(directions: &[DirectionAnalysis]) -> String {
    let row = |first: &str, cells: Vec<String>| {
        format!("{first:12}{}", cells.iter().map(|cell| format!("{cell:>8}")).join(" "))
    };
    let shares = directions[0].languages.keys().map(|language| format!("% {language}"));
    let header = row(
        "direction",
        shares.chain(["BLEU", "pivot", "BLEU*", "pivot*"].map(String::from)).collect(),
    );
    let line = |analysis: &DirectionAnalysis| {
        let scores = [
            Some(analysis.bleu),
            analysis.pivot_bleu,
            analysis.on_target_bleu,
            analysis.on_target_pivot_bleu,
        ];
        let scores =
            scores.map(|score| score.map_or("-".to_owned(), |score| format!("{score:.2}")));
        row(
            &analysis.direction,
            analysis.languages.values().map(|share| format!("{share:.1}")).chain(scores).collect(),
        )
    };
    [header].into_iter().chain(directions.iter().map(line)).join("\n")
}
