//! Model-written sentences, and helpers that score them.

use hiero_metrics::{Document, MetricKind, MetricSettings, Scores};

/// A system's hypotheses, one of which is empty.
pub const HYPOTHESES: &str = "\
The ferry leaves the harbour at 7.30 every morning.
After lunch we walked along the river to the old mill.
She bought two tickets, but the concert was cancelled
the children are playing in the garden
Prices rose by 3% last year, the report says.

Thanks!
My neighbour's dog barks and barks at passing cars.
";

/// The first reference of each hypothesis.
pub const FIRST_REFERENCES: &str = "\
Every morning the ferry leaves the harbour at 7.30.
We walked to the old mill along the river after lunch.
She had bought two tickets, but they cancelled the concert.
The children played in the gardens behind the house.
According to the report, prices rose by 3% last year.
Nobody answered.
Many thanks!
My neighbour's dog barks at every passing car.
";

/// The second reference of each hypothesis.
pub const SECOND_REFERENCES: &str = "\
The ferry sails from the harbour at 7.30 each morning.
After lunch we followed the river to the old mill.
She bought two tickets, but the concert was called off.
The kids are playing in the garden.
The report says that prices went up 3% last year.
There was no answer.
Thank you!
The dog next door barks at the cars that pass.
";

pub fn document(text: &str) -> Document {
    let lines = text.lines().map(str::to_owned).collect();
    Document { name: "sample".to_owned(), lines, ..Document::default() }
}

/// The corpus score, and the score of each sentence.
pub fn score(
    kind: MetricKind,
    settings: MetricSettings,
    hypotheses: &str,
    references: &[&str],
) -> (f64, Vec<f64>) {
    let references: Vec<_> = references.iter().map(|text| document(text)).collect();
    let metric = kind.build(settings, &references);
    let scores = Scores::new(&*metric, &document(hypotheses), &references).unwrap();
    (scores.corpus_score(), scores.sentences().collect())
}
