//! Criterion benches of the decoder's hot paths: `cargo bench -p hiero-benches`.
//!
//! Throughput is in words. The models are synthetic, so the figures serve only to compare two
//! versions of the code. `scripts/benchmark` measures real systems.

mod lm;
mod rules;
mod search;
mod synthetic;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let system = synthetic::System::new();
    lm::bench(&mut criterion, &system);
    rules::bench(&mut criterion, &system);
    search::bench(&mut criterion, &system);
    criterion.final_summary();
}
