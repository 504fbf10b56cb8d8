//! Criterion benches of the decoder's and the Transformer's hot paths:
//! `cargo bench -p hiero-benches`.
//!
//! The decoder's throughput is in words. Its models are synthetic, so the figures serve only to compare two
//! versions of the code. `scripts/benchmark` measures real systems.

mod lm;
mod products;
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
    products::bench(&mut criterion);
    criterion.final_summary();
}
