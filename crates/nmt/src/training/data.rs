//! The training pairs, and their order: a function of the seed, so a resumed run meets the same.

use std::rc::Rc;

use hiero_io::{Error, Result};
use hiero_neural::{Id, Language, MAX_SUBWORDS, Pair, Search, Translator, batch_ranges};
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::losses::Example;

/// Sentences in one language, which the two directions of a corpus share.
#[derive(Clone)]
pub struct Sentences {
    pub language: Language,
    pub ids: Rc<[Vec<Id>]>,
}

/// A source and a target that pair up, with no side empty or overlong.
pub struct Direction(pub Sentences, pub Sentences);

impl Direction {
    /// Keeps the pairs that can be trained on.
    pub fn usable(
        (from, sources): (Language, Vec<Vec<Id>>),
        (to, targets): (Language, Vec<Vec<Id>>),
    ) -> Self {
        let (sources, targets): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .zip(targets)
            .filter(|(source, target)| is_usable(source, target))
            .unzip();
        Self(
            Sentences { language: from, ids: sources.into() },
            Sentences { language: to, ids: targets.into() },
        )
    }

    pub fn reversed(&self) -> Self {
        Self(self.1.clone(), self.0.clone())
    }

    pub fn pairs(&self) -> usize {
        self.0.ids.len()
    }

    fn example(&self, line: usize) -> Example<'_> {
        let pair = Pair {
            source: &self.0.ids[line],
            target: &self.1.ids[line],
            tag: self.1.language.tag(),
        };
        Example { pair, source_tag: self.0.language.tag() }
    }
}

pub fn is_usable(source: &[Id], target: &[Id]) -> bool {
    [source, target].iter().all(|ids| (1..=MAX_SUBWORDS).contains(&ids.len()))
}

/// The paper's zero-resource data: the hub's side of each corpus is translated into each other
/// language, and becomes a source for the real side.
pub fn synthesize(
    corpora: &[Direction],
    hub: Language,
    translator: &Translator,
) -> Result<Vec<Direction>> {
    let others = corpora
        .iter()
        .flat_map(|corpus| [corpus.0.language, corpus.1.language])
        .unique()
        .filter(|&language| language != hub)
        .collect_vec();
    let mut made = Vec::new();
    for (bridge, real) in corpora
        .iter()
        .flat_map(|Direction(a, b)| [(a, b), (b, a)])
        .filter(|sides| sides.0.language == hub)
    {
        for &language in others.iter().filter(|&&language| language != real.language) {
            made.push(Direction::usable(
                (language, translator.to_pivot(&bridge.ids, language, Search::GREEDY)),
                (real.language, real.ids.to_vec()),
            ));
        }
    }
    made.retain(|direction| direction.pairs() > 0);
    if made.is_empty() {
        return Err(Error::Invalid(
            "--synthesize needs pairs of the hub with at least two other languages".to_owned(),
        ));
    }
    Ok(made)
}

/// The endless sequence of batches. An epoch has as many pairs as all the directions together, and
/// each direction's share goes with its size to the power of 1 / `temperature`.
pub fn batches(
    directions: &[Direction],
    temperature: f64,
    tokens: usize,
    seed: u64,
) -> impl Iterator<Item = Vec<Example<'_>>> {
    let weights = directions
        .iter()
        .map(|direction| (direction.pairs() as f64).powf(temperature.recip()))
        .collect_vec();
    let scale =
        directions.iter().map(Direction::pairs).sum::<usize>() as f64 / weights.iter().sum::<f64>();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    // The lines that each direction has yet to give before any is given again.
    let mut waiting = vec![Vec::new(); directions.len()];
    let epoch = move || {
        let mut examples = Vec::new();
        for ((direction, weight), waiting) in directions.iter().zip(&weights).zip(&mut waiting) {
            for _ in 0..(weight * scale).round().max(1.0) as usize {
                if waiting.is_empty() {
                    waiting.extend(0..direction.pairs());
                    waiting.shuffle(&mut random);
                }
                examples.extend(waiting.pop().map(|line| direction.example(line)));
            }
        }
        examples.shuffle(&mut random);
        examples.sort_by_key(|example| (example.pair.target.len(), example.pair.source.len()));
        let mut runs =
            batch_ranges(examples.iter().map(|example| example.pair.batch_tokens()), tokens);
        runs.shuffle(&mut random);
        runs.into_iter().map(move |run| examples[run].to_vec())
    };
    std::iter::repeat_with(epoch).flatten()
}
