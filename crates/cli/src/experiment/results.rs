//! Scores the systems' translations, and writes the report, `results.json` and plain copies of the
//! translations.
//!
//! The *workspace* is the experiment's output directory. An *artifact* is a model or a translation
//! that is cached there.

use std::fs;

use hiero_io::{Error, Result, write_file};
use hiero_metrics::{Document, MetricSettings, Preprocessing, Tokenization};
use hiero_report::{Comparison, Inputs, Report, Settings, System};
use itertools::Itertools;

use super::config::Config;
use super::corpora::Corpora;
use super::curves;
use super::external::ExternalTranslations;
use super::models::Models;
use super::system::{self, ComparedSystem, Direction, TransformerVariant};
use super::workspace::{VERSION, Workspace};

/// The name of the HTML report in the output directory.
pub const REPORT: &str = "report.html";
/// The folder with plain copies of the translations that the experiment made.
pub(super) const TRANSLATIONS: &str = "translations";

/// Makes all missing models and translations, and compares the systems in each direction.
pub(super) fn run_and_compare(
    config: &Config,
    corpora: &Corpora,
    external: &ExternalTranslations,
    models: &mut Models,
    workspace: &Workspace,
) -> Result<Report> {
    let mut translations = Vec::new();
    let title = config.title.clone().unwrap_or_else(|| config.name.clone());
    let mut report = Report { title, notes: corpora.warnings.clone(), ..Report::default() };
    for model in config.transformer_variants() {
        let log = workspace.path(models.neural(model)?.artifact.0).join(hiero_neural::files::LOG);
        // A model that was trained elsewhere may have no log.
        if log.exists() {
            let (curves, distances) = curves::read(model.name(), &log)?;
            report.curves.push(curves);
            report.context_distances.extend(distances);
        }
    }
    for direction in &config.directions {
        let mut systems = Vec::new();
        for system in config.systems_for(direction) {
            systems.push(match system {
                ComparedSystem::External(name) => external.get(name, direction).clone(),
                ComparedSystem::Own(own) => {
                    let output = workspace.path(models.translation(*own, direction)?.0);
                    let system = System::read(&own.to_string(), &output)?;
                    translations.push((direction, own, system.translations.lines.clone()));
                    system
                }
            });
        }
        let mut comparison = compare(config, corpora, direction, systems)?;
        let parents = hybrid_parents(config, direction).map(|parent| parent.to_string());
        comparison.test_against_parents(&system::System::Hybrid.to_string(), &parents)?;
        comparison.warnings().iter().for_each(|warning| workspace.console.warn(warning));
        report.comparisons.push(comparison);
    }
    // The old translations are removed only here, so that after a failed run they still match the
    // last report.
    clear_translations(workspace)?;
    for (direction, system, lines) in translations {
        let folder = workspace.path(format!("{TRANSLATIONS}/{direction}"));
        fs::create_dir_all(&folder).map_err(|cause| Error::io(folder.display(), cause))?;
        write_file(&folder.join(format!("{system}.txt")), |out| {
            lines.iter().try_for_each(|line| writeln!(out, "{line}"))
        })?;
    }
    for (name, artifact) in &models.used {
        let note = match workspace.version_of(artifact)? {
            None => {
                format!("The model {name} is {artifact}, which was trained outside the experiment.")
            }
            Some(version) => {
                if version != VERSION {
                    workspace.console.warn(&format!(
                        "{name} was made by hiero {version}, and this is {VERSION}; to train it again, remove {}",
                        workspace.path(&artifact.0).display()
                    ));
                }
                format!("The model {name} is {artifact}, made by hiero {version}.")
            }
        };
        report.notes.push(note);
    }
    Ok(report)
}

/// The two systems that the hybrid for `direction` is made of.
fn hybrid_parents(config: &Config, direction: &Direction) -> [system::System; 2] {
    use system::System::{Direct, Reranked, SmtPivot};
    let statistical = if config.has_training_text(direction) { Reranked } else { SmtPivot };
    [statistical, Direct(TransformerVariant::Nmt)]
}

/// Removes the files under `translations/`, which are only copies of artifacts. Otherwise those of
/// systems that the config no longer lists would look current.
fn clear_translations(workspace: &Workspace) -> Result<()> {
    let folders = workspace.path(TRANSLATIONS).read_dir().into_iter().flatten().flatten();
    for (folder, system) in
        folders.map(|entry| entry.path()).cartesian_product(system::System::all())
    {
        let path = folder.join(format!("{system}.txt"));
        if path.exists() {
            fs::remove_file(&path).map_err(|cause| Error::io(path.display(), cause))?;
        }
    }
    Ok(())
}

fn compare(
    config: &Config,
    corpora: &Corpora,
    direction: &Direction,
    systems: Vec<System>,
) -> Result<Comparison> {
    let test = config.test_set(direction);
    let [source, reference] = direction.sides().map(|side| corpora.document(test, side).clone());
    // A sample of each language but the target, for detecting output in the wrong language.
    let sets = config.dev.iter().chain(&config.test);
    let samples = sets.flat_map(|set| set.keys().map(move |language| (set, language)));
    let samples = samples.filter(|(_, language)| **language != direction.to);
    let other_languages = samples.unique_by(|&(_, language)| language).map(|(set, language)| {
        Document { name: language.to_string(), ..corpora.document(set, language).clone() }
    });
    let inputs = Inputs {
        title: direction.to_string(),
        source: Some(source),
        references: vec![reference],
        systems,
        other_languages: other_languages.collect(),
    };
    let tokenization =
        Tokenization::for_model_output(config.pretokenized, inputs.references[0].iter());
    let preprocessing = Preprocessing { tokenization, lowercase: config.lowercase };
    let metrics = MetricSettings {
        preprocessing,
        language: direction.to.to_string().parse().ok(),
        wordnet: None,
    };
    Comparison::new(inputs, &Settings { metrics, ..Settings::default() })
}

pub(super) fn write(report: &Report, workspace: &Workspace) -> Result<()> {
    write_file(&workspace.path("results.json"), |out| {
        Ok(serde_json::to_writer_pretty(out, report)?)
    })?;
    write_file(&workspace.path(REPORT), |out| report.write_html(out))
}
