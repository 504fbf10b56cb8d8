//! The experiment's TOML file, and what follows from it alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hiero_io::{Error, Result, TomlFile};
use hiero_tokenize::TextForm;
use itertools::Itertools;
use serde::Deserialize;

use super::flags::Flags;
use super::system::{Direction, Language, Neural, System};

/// The flags that fine-tuning takes over from training.
const INHERITED: &str = "preset batch-tokens accumulate optimizer weight-decay validate-every \
    patience running-average average dropout label-smoothing temperature seed device precision";

/// Files that pair up line by line.
pub(super) type Parallel = BTreeMap<Language, PathBuf>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Config {
    /// What errors call the file.
    #[serde(skip)]
    pub name: String,
    pub title: Option<String>,
    #[serde(default = "english")]
    pub hub: Language,
    #[serde(default)]
    pub pretokenized: bool,
    #[serde(default)]
    pub lowercase: bool,
    pub directions: Vec<Direction>,
    systems: Vec<System>,
    pub train: Vec<Parallel>,
    pub dev: Vec<Parallel>,
    pub test: Vec<Parallel>,
    #[serde(default)]
    pub smt: Flags,
    #[serde(default)]
    transformer: Flags,
    #[serde(default)]
    fine_tuning: Flags,
    #[serde(default)]
    pub models: BTreeMap<Neural, Flags>,
    /// Transformers to take as they are.
    #[serde(default)]
    pub trained: BTreeMap<Neural, PathBuf>,
}

fn english() -> Language {
    "en".to_owned().try_into().expect("it is a name")
}

/// The places among `sets` of those that have both languages of `direction`.
pub(super) fn having(sets: &[Parallel], direction: &Direction) -> Vec<usize> {
    sets.iter()
        .positions(|set| direction.sides().iter().all(|side| set.contains_key(side)))
        .collect()
}

impl Config {
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let mut config = Self { name: file.name.clone(), ..file.parse("")? };
        let root = Path::new(".").join(data.or(path.parent()).unwrap_or(path));
        let sets = [&mut config.train, &mut config.dev, &mut config.test].into_iter().flatten();
        for path in sets.flat_map(Parallel::values_mut).chain(config.trained.values_mut()) {
            *path = root.join(&path).components().collect();
        }
        config.check().map_err(|message| Error::file(&config.name, message))?;
        Ok(config)
    }

    pub fn form(&self) -> TextForm {
        TextForm { pretokenized: self.pretokenized, lowercase: self.lowercase }
    }

    fn check(&self) -> Result<(), String> {
        for (table, sets) in [("train", &self.train), ("dev", &self.dev), ("test", &self.test)] {
            if let Some(at) = sets.iter().position(|set| set.len() < 2) {
                return Err(format!("[[{table}]] number {} needs two languages or more", at + 1));
            }
        }
        let directions = self.directions.iter().map(Direction::to_string);
        if let Some(name) =
            directions.chain(self.systems.iter().map(System::to_string)).duplicates().next()
        {
            return Err(format!("{name} is listed twice"));
        } else if self.directions.is_empty() || self.systems.is_empty() {
            return Err("list at least one direction and one system".to_owned());
        }
        let languages = self.languages();
        for direction in &self.directions {
            if let Some(side) = direction.sides().into_iter().find(|side| !languages.contains(side))
            {
                return Err(format!("{direction}: no [[train]] has {side}"));
            } else if self.systems(direction).is_empty() {
                return Err(format!(
                    "none of the systems can translate {direction}: {}",
                    self.rule()
                ));
            } else if having(&self.test, direction).len() != 1 {
                return Err(format!("{direction} needs one [[test]] that has both its languages"));
            }
        }
        let is_idle = |system: &&System| {
            !self.directions.iter().any(|direction| self.can(**system, direction))
        };
        if let Some(system) = self.systems.iter().find(is_idle) {
            return Err(format!("{system} can translate none of the directions: {}", self.rule()));
        }
        let spokes =
            self.pairs().into_iter().filter(|pair| pair.sides().contains(&&self.hub)).count();
        for (model, least) in [(Neural::Adversarial, 1), (Neural::ZeroResource, 2)] {
            if spokes < least && self.neural_models().contains(&model) {
                return Err(format!(
                    "{} needs the hub, {}, paired with {least} or more languages",
                    model.name(),
                    self.hub
                ));
            }
        }
        let lack =
            self.tuned().into_iter().find(|direction| having(&self.dev, direction).is_empty());
        lack.map_or(Ok(()), |pair| {
            Err(format!("{pair} needs a [[dev]] that has both its languages"))
        })
    }

    fn rule(&self) -> String {
        format!(
            "smt and reranked need a [[train]] with both languages, and a pivot needs each of them paired with the hub, {}",
            self.hub
        )
    }

    /// The directions whose dev sets are used.
    fn tuned(&self) -> Vec<Direction> {
        let is_trained = self.neural_models().iter().any(|model| !self.trained.contains_key(model));
        let mut tuned = if is_trained { self.pairs() } else { Vec::new() };
        for direction in &self.directions {
            for system in self.systems(direction) {
                if matches!(system, System::Smt | System::Reranked | System::Hybrid) {
                    tuned.push(direction.clone());
                }
                if system == System::SmtPivot
                    || (system == System::Hybrid && !self.has_text(direction))
                {
                    tuned.extend(direction.through(&self.hub));
                }
            }
        }
        tuned
    }

    pub fn languages(&self) -> Vec<&Language> {
        self.train.iter().flat_map(Parallel::keys).sorted().dedup().collect()
    }

    /// The pairs of languages that have training text, each one way.
    pub fn pairs(&self) -> Vec<Direction> {
        let pairs = self.train.iter().flat_map(|set| set.keys().tuple_combinations());
        pairs.map(|(from, to)| Direction::new(from, to)).unique().collect()
    }

    pub fn has_text(&self, direction: &Direction) -> bool {
        !having(&self.train, direction).is_empty()
    }

    fn can(&self, system: System, direction: &Direction) -> bool {
        let can_pivot = !direction.sides().contains(&&self.hub)
            && direction.through(&self.hub).iter().all(|leg| self.has_text(leg));
        match system {
            System::Smt | System::Reranked => self.has_text(direction),
            System::SmtPivot | System::Pivot(_) => can_pivot,
            System::Hybrid => self.has_text(direction) || can_pivot,
            System::Direct(_) => true,
        }
    }

    /// Those of the systems that can translate `direction`.
    pub fn systems(&self, direction: &Direction) -> Vec<System> {
        self.systems.iter().copied().filter(|&system| self.can(system, direction)).collect()
    }

    /// The Transformers that are needed, each after the one that it is fine-tuned from.
    pub fn neural_models(&self) -> Vec<Neural> {
        let used = self.systems.iter().filter_map(|system| system.neural());
        let parent = |model: Neural| model.parent().filter(|_| !self.trained.contains_key(&model));
        used.flat_map(|model| parent(model).into_iter().chain([model])).unique().collect()
    }

    /// The config's flags for training `model`.
    pub fn flags(&self, model: Neural) -> Flags {
        let shared = match model.parent() {
            None => self.transformer.clone(),
            Some(_) => self
                .transformer
                .only(|name| INHERITED.split(' ').contains(name))
                .with(&self.fine_tuning),
        };
        let shared = shared.only(|name| !model.sets_flag(name));
        self.models.get(&model).map_or_else(|| shared.clone(), |own| shared.with(own))
    }

    pub fn plan(&self) -> String {
        let line =
            |direction| format!("{direction}: {}", self.systems(direction).iter().join(", "));
        self.directions.iter().map(line).join("\n")
    }
}
