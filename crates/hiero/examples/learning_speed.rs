//! Times `Engine::learn`, one pair at a time. The pairs are stored, so give it a copy of a model.
//!
//! ```text
//! cargo run --release --example learning_speed MODEL SOURCE_FILE TARGET_FILE
//! ```

use std::error::Error;
use std::time::Instant;
use std::{env, fs};

use hiero::{Engine, Model};

/// The times are summarized for so many pairs at once.
const BATCH_PAIRS: usize = 1000;

fn main() -> Result<(), Box<dyn Error>> {
    let [model, sources, targets] = &env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give a model, a source file and a target file".into());
    };
    let engine = Engine::new(Model::open(model)?);
    let (sources, targets) = (fs::read_to_string(sources)?, fs::read_to_string(targets)?);
    let pairs: Vec<_> = sources.lines().zip(targets.lines()).collect();
    for (number, batch) in pairs.chunks(BATCH_PAIRS).enumerate() {
        let mut times = Vec::new();
        for (source, target) in batch {
            let start = Instant::now();
            engine.learn(source, target)?;
            times.push(start.elapsed());
        }
        times.sort();
        let (median, longest) = (times[times.len() / 2], times[times.len() - 1]);
        println!(
            "after {} pairs: median {median:.2?}, longest {longest:.2?}",
            number * BATCH_PAIRS
        );
    }
    Ok(())
}
