//! Writes a report of an invented experiment to standard output: ten systems, twelve directions,
//! training curves and notes. The browser test opens it.

use std::error::Error;
use std::io::{self, BufWriter};

use hiero_metrics::{Document, MetricKind};
use hiero_report::{
    Comparison, ContextDistances, Curves, Inputs, Report, Series, Settings, System,
};
use itertools::Itertools;

#[derive(Clone, Copy)]
struct Language {
    code: &'static str,
    /// Words with spaces between them, from which the sentences are made.
    vocabulary: &'static str,
}

const LANGUAGES: [Language; 4] = [
    Language {
        code: "de",
        vocabulary: "der kleine hund schläft heute unter dem alten baum während draußen regen fällt",
    },
    Language {
        code: "en",
        vocabulary: "the small dog sleeps today under that old tree while outside rain falls",
    },
    Language {
        code: "fr",
        vocabulary: "le petit chien dort aujourd'hui sous ce vieil arbre pendant dehors pluie tombe",
    },
    Language {
        code: "it",
        vocabulary: "il piccolo cane dorme oggi sotto quel vecchio albero mentre fuori pioggia cade",
    },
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

/// Makes sentence number `line` from the words of `language`. Every `period`-th word is wrong.
fn sentence(language: Language, line: usize, period: usize) -> String {
    let words = language.vocabulary.split(' ').collect_vec();
    let word = |position: usize| {
        let error_offset = usize::from((position + 3 * line) % period == period - 1);
        words[(line + position * (1 + line % 5) + error_offset) % words.len()]
    };
    (0..5 + line % 17).map(word).join(" ")
}

fn document(name: &str, line: impl Fn(usize) -> String) -> Document {
    Document {
        name: name.to_owned(),
        lines: (0..SENTENCES).map(line).collect(),
        ..Document::default()
    }
}

fn comparison(number: usize, from: Language, to: Language) -> hiero_io::Result<Comparison> {
    let systems = SYSTEMS.iter().enumerate().map(|(index, name)| {
        let is_untranslated = |line: usize| index == FIRST_NEURAL && line.is_multiple_of(6);
        let period = 4 + (index * 7 + number) % 3 + index / 3;
        let line = |line| sentence(if is_untranslated(line) { from } else { to }, line, period);
        System::new(name, document(name, line))
    });
    let inputs = Inputs {
        title: format!("{}-{}", from.code, to.code),
        source: Some(document("source", |line| sentence(from, line, usize::MAX))),
        references: vec![document("reference", |line| sentence(to, line, usize::MAX))],
        systems: systems
            .filter(|system| system.name != "pivot" || ![from.code, to.code].contains(&"en"))
            .collect(),
        other_languages: Vec::new(),
    };
    let kinds = vec![MetricKind::Chrf, MetricKind::Ter];
    Comparison::new(inputs, &Settings { kinds, ..Settings::default() })
}

fn curves(index: usize, model: &str, directions: &[String]) -> Curves {
    let curve = |every: usize, from: f64, to: f64| {
        let value =
            |step: u64| to + (from - to) * (-(step as f64) / (3e3 + 400.0 * index as f64)).exp();
        (every as u64..=20_000).step_by(every).map(|step| (step, value(step))).collect()
    };
    let series =
        |name: &String, from, to| Series { name: name.clone(), points: curve(1000, from, to) };
    let rank = index as f64;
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
    let directions =
        pairs.iter().map(|pair| format!("{}-{}", pair[0].code, pair[1].code)).collect_vec();
    let models = SYSTEMS[FIRST_NEURAL..].iter().enumerate();
    let curves = models.map(|(index, model)| curves(index, model, &directions)).collect_vec();
    let last =
        |series: &Series| series.points.last().map(|&(_, value)| (series.name.clone(), value));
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
