//! Sentence pairs that are learned after training, and the grammar that they adapt (Denkowski et
//! al. 2014). The stored grammar, which may be of any kind, does not change.
//!
//! | module | job |
//! |---|---|
//! | `words` | ids for the words that the stored grammar lacks |
//! | `phrases` | where each phrase of the learned text occurs |
//! | `lexicon` | what the learned links say of each word |
//! | `text` | the learned pairs, as a snapshot that is cheap to clone and to add to |
//! | `aligning` | the links of new pairs |
//! | `relevance` | whether the learned text applies to a sentence |
//! | `mixing`, `adapted` | a source side's stored and learned rules together, as a `RuleSource` |

pub(crate) mod adapted;
mod aligning;
mod lexicon;
mod mixing;
mod phrases;
mod relevance;
pub(crate) mod text;
mod words;

pub(crate) fn knob(index: usize) -> f32 {
    static K: std::sync::LazyLock<Vec<f32>> = std::sync::LazyLock::new(|| {
        [
            ("AL", 1.0),
            ("EV", 1000.0),
            ("LW", 1.0),
            ("TH", 0.5),
            ("FL", 3e-5),
            ("BO", 3.0),
            ("PA", 3.0),
            ("RC", 3.0),
            ("LS", 50.0),
            ("XX", 0.0),
        ]
        .iter()
        .map(|&(name, default)| std::env::var(name).map_or(default, |it| it.parse().unwrap()))
        .collect()
    });
    K[index]
}
