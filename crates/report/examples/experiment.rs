//! Writes a report of an invented experiment to standard output: ten systems, twelve directions,
//! training curves and notes. The browser test opens it.

use std::error::Error;
use std::io::{self, BufWriter};

use hiero_metrics::{Document, MetricKind};
use hiero_report::{
    Comparison, ContextDistances, Curves, Inputs, Report, Series, Settings, System,
};
use itertools::Itertools;

const LANGUAGES: [(&str, &str); 4] = [
    ("de", "der kleine hund schläft heute unter dem alten baum während draußen regen fällt"),
    ("en", "the small dog sleeps today under that old tree while outside rain falls"),
    ("fr", "le petit chien dort aujourd'hui sous ce vieil arbre pendant dehors pluie tombe"),
    ("it", "il piccolo cane dorme oggi sotto quel vecchio albero mentre fuori pioggia cade"),
];
const SYSTEMS: [&str; 10] = [
    "hiero",
    "reranked",
    "pivot",
    "bilingual",
    "multilingual",
    "cosine",
    "adversarial",
    "contrastive",
    "synthesized",
    "combined",
];
/// The systems from this one on are neural.
const FIRST_NEURAL: usize = 4;
const SENTENCES: usize = 90;

/// Line `line` in a language, in which every `period`-th word is wrong.
fn sentence(language: &str, line: usize, period: usize) -> String {
    let words = language.split(' ').collect_vec();
    let word = |at: usize| {
        let slip = usize::from((at + 3 * line) % period == period - 1);
        words[(line + at * (1 + line % 5) + slip) % words.len()]
    };
    (0..5 + line % 17).map(word).join(" ")
}

fn text(name: &str, line: impl Fn(usize) -> String) -> Document {
    Document {
        name: name.to_owned(),
        lines: (0..SENTENCES).map(line).collect(),
        ..Document::default()
    }
}

fn comparison(number: usize, from: (&str, &str), to: (&str, &str)) -> hiero_io::Result<Comparison> {
    let systems = SYSTEMS.iter().enumerate().map(|(place, name)| {
        let strays = |line: usize| place == FIRST_NEURAL && line.is_multiple_of(6);
        let period = 4 + (place * 7 + number) % 3 + place / 3;
        let line = |line| sentence(if strays(line) { from.1 } else { to.1 }, line, period);
        System::new(name, text(name, line))
    });
    let inputs = Inputs {
        title: format!("{}-{}", from.0, to.0),
        source: Some(text("source", |line| sentence(from.1, line, usize::MAX))),
        references: vec![text("reference", |line| sentence(to.1, line, usize::MAX))],
        systems: systems
            .filter(|one| one.name != "pivot" || ![from.0, to.0].contains(&"en"))
            .collect(),
        other_languages: Vec::new(),
    };
    let kinds = vec![MetricKind::Chrf, MetricKind::Ter];
    Comparison::new(inputs, &Settings { kinds, ..Settings::default() })
}

fn curves(place: usize, model: &str, directions: &[String]) -> Curves {
    let curve = |every: usize, from: f64, to: f64| {
        let value =
            |step: u64| to + (from - to) * (-(step as f64) / (3e3 + 400.0 * place as f64)).exp();
        (every as u64..=20_000).step_by(every).map(|step| (step, value(step))).collect()
    };
    let series =
        |name: &String, from, to| Series { name: name.clone(), points: curve(1000, from, to) };
    let rank = place as f64;
    Curves {
        model: model.to_owned(),
        training_loss: curve(50, 8.0, 2.4 - rank / 10.0),
        dev_loss: curve(1000, 6.0, 2.8 - rank / 12.0),
        dev_bleu: directions.iter().map(|name| series(name, 0.0, 28.0 + rank)).collect(),
        context_distances: directions[..3]
            .iter()
            .map(|name| series(name, 0.6, 0.4 / (1.0 + rank)))
            .collect(),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let pairs = LANGUAGES.into_iter().permutations(2).collect_vec();
    let directions = pairs.iter().map(|pair| format!("{}-{}", pair[0].0, pair[1].0)).collect_vec();
    let models = SYSTEMS[FIRST_NEURAL..].iter().enumerate();
    let curves = models.map(|(place, model)| curves(place, model, &directions)).collect_vec();
    let last = |series: &Series| Some((series.name.clone(), series.points.last()?.1));
    let distances = curves.iter().map(|curves| ContextDistances {
        model: curves.model.clone(),
        values: curves.context_distances.iter().filter_map(last).collect(),
    });
    let comparisons =
        pairs.iter().enumerate().map(|(number, pair)| comparison(number, pair[0], pair[1]));
    let report = Report {
        title: "An invented experiment".to_owned(),
        comparisons: comparisons.try_collect()?,
        context_distances: distances.collect(),
        curves,
        notes: vec![
            "Each model trained for 20,000 steps.".to_owned(),
            "No figure here is real.".to_owned(),
        ],
    };
    Ok(report.write_html(&mut BufWriter::new(io::stdout()))?)
}
