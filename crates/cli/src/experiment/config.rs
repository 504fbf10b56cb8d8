//! The experiment's TOML file: its checks, and the systems and models that each direction needs.
//!
//! A *set* is one parallel text, with a file for each of its languages. A *system* is a way of
//! translating that the report compares, and a *variant* is a way of training a Transformer. The
//! *hub* is the language that pivot systems translate through.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hiero_io::{Error, Result, TomlFile};
use hiero_tokenize::TextForm;
use itertools::Itertools;
use serde::Deserialize;

use super::flags::Flags;
use super::system::{Direction, Language, System, TransformerVariant};

/// The flags of the `[transformer]` table that also apply to fine-tuning.
const INHERITED_FLAGS: &str = "preset batch-tokens accumulate optimizer weight-decay validate-every \
    patience running-average average dropout label-smoothing temperature seed device precision";

/// A parallel text: one `[[train]]`, `[[dev]]` or `[[test]]` entry, with a file for each language.
pub(super) type ParallelFiles = BTreeMap<Language, PathBuf>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Config {
    /// The file's name in error messages.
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
    pub train: Vec<ParallelFiles>,
    pub dev: Vec<ParallelFiles>,
    pub test: Vec<ParallelFiles>,
    /// The flags for `hiero train`.
    #[serde(default)]
    pub smt: Flags,
    /// The flags for `hiero nmt train`.
    #[serde(default)]
    transformer: Flags,
    /// The flags for the Transformers that are fine-tuned from another.
    #[serde(default)]
    fine_tuning: Flags,
    /// Flags for individual variants, which override `transformer` and `fine_tuning`.
    #[serde(default)]
    pub models: BTreeMap<TransformerVariant, Flags>,
    /// Transformers that were trained elsewhere, and are used as they are.
    #[serde(default)]
    pub trained: BTreeMap<TransformerVariant, PathBuf>,
}

fn english() -> Language {
    "en".to_owned().try_into().expect("it is a name")
}

/// The indices of those `sets` that have both languages of `direction`.
pub(super) fn sets_for_direction(sets: &[ParallelFiles], direction: &Direction) -> Vec<usize> {
    sets.iter()
        .positions(|set| direction.sides().iter().all(|side| set.contains_key(side)))
        .collect()
}

impl Config {
    /// Reads and checks the config. The paths in it are relative to the directory `data`, or
    /// without one, to the directory of `path`.
    pub fn read(path: &Path, data: Option<&Path>) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let mut config = Self { name: file.name.clone(), ..file.parse("")? };
        let root = Path::new(".").join(data.or(path.parent()).unwrap_or(path));
        let sets = [&mut config.train, &mut config.dev, &mut config.test].into_iter().flatten();
        for path in sets.flat_map(ParallelFiles::values_mut).chain(config.trained.values_mut()) {
            *path = root.join(&path).components().collect();
        }
        config.check().map_err(|message| Error::file(&config.name, message))?;
        Ok(config)
    }

    pub fn text_form(&self) -> TextForm {
        TextForm::new(self.pretokenized, self.lowercase)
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
                    self.system_requirements()
                ));
            } else if sets_for_direction(&self.test, direction).len() != 1 {
                return Err(format!("{direction} needs one [[test]] that has both its languages"));
            }
        }
        let is_unused = |system: &&System| {
            !self.directions.iter().any(|direction| self.can_translate(**system, direction))
        };
        if let Some(system) = self.systems.iter().find(is_unused) {
            return Err(format!(
                "{system} can translate none of the directions: {}",
                self.system_requirements()
            ));
        }
        let hub_pairs =
            self.pairs().into_iter().filter(|pair| pair.sides().contains(&&self.hub)).count();
        for (variant, minimum) in
            [(TransformerVariant::Adversarial, 1), (TransformerVariant::ZeroResource, 2)]
        {
            if hub_pairs < minimum && self.transformer_variants().contains(&variant) {
                return Err(format!(
                    "{} needs the hub, {}, paired with {minimum} or more languages",
                    variant.name(),
                    self.hub
                ));
            }
        }
        let without_dev = self
            .directions_needing_dev()
            .into_iter()
            .find(|direction| sets_for_direction(&self.dev, direction).is_empty());
        without_dev.map_or(Ok(()), |pair| {
            Err(format!("{pair} needs a [[dev]] that has both its languages"))
        })
    }

    /// What each system needs in order to translate a direction, for error messages.
    fn system_requirements(&self) -> String {
        format!(
            "smt and reranked need a [[train]] with both languages, and a pivot needs each of them paired with the hub, {}",
            self.hub
        )
    }

    /// The directions for which some model needs a dev set.
    fn directions_needing_dev(&self) -> Vec<Direction> {
        let trains_a_transformer =
            self.transformer_variants().iter().any(|variant| !self.trained.contains_key(variant));
        let mut needed = if trains_a_transformer { self.pairs() } else { Vec::new() };
        for direction in &self.directions {
            for system in self.systems(direction) {
                if matches!(system, System::Smt | System::Reranked | System::Hybrid) {
                    needed.push(direction.clone());
                }
                if system == System::SmtPivot
                    || (system == System::Hybrid && !self.has_training_text(direction))
                {
                    needed.extend(direction.pivot_legs(&self.hub));
                }
            }
        }
        needed
    }

    pub fn languages(&self) -> Vec<&Language> {
        self.train.iter().flat_map(ParallelFiles::keys).sorted().dedup().collect()
    }

    /// The pairs of languages that have training text. Each pair appears in only one direction.
    pub fn pairs(&self) -> Vec<Direction> {
        let pairs = self.train.iter().flat_map(|set| set.keys().tuple_combinations());
        pairs.map(|(from, to)| Direction::new(from, to)).unique().collect()
    }

    pub fn has_training_text(&self, direction: &Direction) -> bool {
        !sets_for_direction(&self.train, direction).is_empty()
    }

    fn can_translate(&self, system: System, direction: &Direction) -> bool {
        let can_pivot = !direction.sides().contains(&&self.hub)
            && direction.pivot_legs(&self.hub).iter().all(|leg| self.has_training_text(leg));
        match system {
            System::Smt | System::Reranked => self.has_training_text(direction),
            System::SmtPivot | System::Pivot(_) => can_pivot,
            System::Hybrid => self.has_training_text(direction) || can_pivot,
            System::Direct(_) => true,
        }
    }

    /// The configured systems that can translate `direction`.
    pub fn systems(&self, direction: &Direction) -> Vec<System> {
        self.systems
            .iter()
            .copied()
            .filter(|&system| self.can_translate(system, direction))
            .collect()
    }

    /// The Transformers that are needed, each after the one that it is fine-tuned from.
    pub fn transformer_variants(&self) -> Vec<TransformerVariant> {
        let used = self.systems.iter().filter_map(|system| system.neural());
        let parent = |variant: TransformerVariant| {
            variant.parent().filter(|_| !self.trained.contains_key(&variant))
        };
        used.flat_map(|variant| parent(variant).into_iter().chain([variant])).unique().collect()
    }

    /// The config's flags for training `variant`.
    pub fn flags(&self, variant: TransformerVariant) -> Flags {
        let shared = match variant.parent() {
            None => self.transformer.clone(),
            Some(_) => self
                .transformer
                .filtered(|name| INHERITED_FLAGS.split(' ').contains(name))
                .overridden_by(&self.fine_tuning),
        };
        let shared = shared.filtered(|name| !variant.sets_flag(name));
        self.models.get(&variant).map_or_else(|| shared.clone(), |own| shared.overridden_by(own))
    }

    /// A line for each direction, with the systems that will translate it.
    pub fn plan(&self) -> String {
        let line =
            |direction| format!("{direction}: {}", self.systems(direction).iter().join(", "));
        self.directions.iter().map(line).join("\n")
    }
}
