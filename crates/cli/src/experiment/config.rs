//! The experiment's TOML file: the systems and models that each direction needs.
//!
//! A *set* is one parallel text, with a file for each of its languages. A *system* is a way of
//! translating that the report compares, and a *variant* is a way of training a Transformer. The
//! *hub* is the language that pivot systems translate through. An *external* system ran elsewhere,
//! and the config names the files of its translations.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hiero_io::{Result, TomlFile, for_terminal};
use hiero_tokenize::TextForm;
use itertools::{Itertools, chain};
use serde::Deserialize;
use toml::Spanned;

use super::flags::Flags;
use super::system::{ComparedSystem, Direction, Language, System, TransformerVariant};

/// The flags of the `[transformer]` table that also apply to fine-tuning.
const INHERITED_FLAGS: &str = "preset batch-tokens batching accumulate optimizer weight-decay validate-every \
    patience running-average average dropout substitution noise-warmup \
    label-smoothing temperature seed device precision";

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
    /// Whether the Transformers learn each pair only in the directions that `directions` need.
    #[serde(default)]
    pub one_way: bool,
    pub directions: Vec<Direction>,
    #[serde(rename = "systems")]
    system_names: Vec<Spanned<String>>,
    /// Those of `system_names`, and then the external ones that it does not list.
    #[serde(skip)]
    pub systems: Vec<ComparedSystem>,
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
    /// For each external system, its translations of the test sets.
    #[serde(default)]
    pub translations: BTreeMap<String, BTreeMap<Direction, PathBuf>>,
    /// The value of `--seed`.
    #[serde(skip)]
    pub seed: Option<u64>,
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
    /// Reads the config. The paths in it are relative to the directory `data`, or
    /// without one, to the directory of `path`.
    pub fn read(path: &Path, data: Option<&Path>, seed: Option<u64>) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let mut config = Self { name: file.name.clone(), seed, ..file.parse("")? };
        let root = Path::new(".").join(data.or(path.parent()).unwrap_or(path));
        let sets = [&mut config.train, &mut config.dev, &mut config.test].into_iter().flatten();
        let paths = chain!(
            sets.flat_map(ParallelFiles::values_mut),
            config.trained.values_mut(),
            config.translations.values_mut().flat_map(BTreeMap::values_mut),
        );
        for path in paths {
            *path = root.join(&path).components().collect();
        }
        config.systems = config.resolve_systems(&file)?;
        Ok(config)
    }

    fn resolve_systems(&self, file: &TomlFile) -> Result<Vec<ComparedSystem>> {
        let external = || self.translations.keys().cloned().map(ComparedSystem::External);
        let known = || System::all().map(ComparedSystem::Own).chain(external());
        let resolve = |name: &Spanned<String>| {
            known().find(|system| system.to_string() == *name.get_ref()).ok_or_else(|| {
                let message = format!(
                    "there is no system {:?}; the systems are {}",
                    name.get_ref(),
                    for_terminal(&known().join(", "))
                );
                file.error_at(name.span().start, message)
            })
        };
        let listed: Vec<_> = self.system_names.iter().map(resolve).try_collect()?;
        let unlisted = external().filter(|system| !listed.contains(system)).collect_vec();
        Ok([listed, unlisted].concat())
    }

    pub fn text_form(&self) -> TextForm {
        TextForm::new(self.pretokenized, self.lowercase)
    }

    pub fn languages(&self) -> Vec<&Language> {
        self.train.iter().flat_map(ParallelFiles::keys).sorted().dedup().collect()
    }

    /// The pairs of languages that have training text. Each pair appears in only one direction.
    pub fn pairs(&self) -> Vec<Direction> {
        let pairs = self.train.iter().flat_map(|set| set.keys().tuple_combinations());
        pairs.map(|(from, to)| Direction::new(from, to)).unique().collect()
    }

    /// The arguments of `--pair` for the Transformers: [`Self::pairs`], or in a one-way experiment,
    /// each direction that is to be learned. A pair that no direction needs is learned both ways.
    pub fn learned_pairs(&self) -> Vec<Direction> {
        if !self.one_way {
            return self.pairs();
        }
        let mut needed = Vec::new();
        for direction in &self.directions {
            let is_pivoted = |system| matches!(system, System::Pivot(_));
            if !self.has_training_text(direction) || self.own_systems().any(is_pivoted) {
                needed.extend(direction.pivot_legs(&self.hub));
            }
            if !self.can_translate(System::Hybrid, direction) {
                // No path leads through the hub, so whatever reads the source or writes the target
                // is needed.
                needed.extend(self.languages().into_iter().flat_map(|it| direction.pivot_legs(it)));
            }
            needed.push(direction.clone());
        }
        let ways = |pair: Direction| {
            let both = [pair.clone(), pair.reversed()];
            let is_needed = both.iter().any(|way| needed.contains(way));
            both.into_iter().filter(|way| !is_needed || needed.contains(way)).collect_vec()
        };
        self.pairs().into_iter().flat_map(ways).collect()
    }

    pub fn has_training_text(&self, direction: &Direction) -> bool {
        !sets_for_direction(&self.train, direction).is_empty()
    }

    fn can_translate(&self, system: System, direction: &Direction) -> bool {
        let has_text = self.has_training_text(direction);
        let can_pivot = !direction.sides().contains(&&self.hub)
            && direction.pivot_legs(&self.hub).iter().all(|leg| self.has_training_text(leg));
        match system {
            System::Smt | System::Reranked => has_text,
            System::SmtPivot | System::Pivot(_) => can_pivot,
            System::Hybrid => has_text || can_pivot,
            System::Direct(TransformerVariant::ZeroResourceSmt) => !has_text && can_pivot,
            System::Direct(_) => true,
        }
    }

    /// The systems that the experiment builds.
    pub fn own_systems(&self) -> impl Iterator<Item = System> {
        self.systems.iter().filter_map(|system| match system {
            ComparedSystem::Own(system) => Some(*system),
            ComparedSystem::External(_) => None,
        })
    }

    /// The systems that are compared in `direction`, the baseline first.
    pub fn systems_for(&self, direction: &Direction) -> Vec<&ComparedSystem> {
        let translates = |system: &&ComparedSystem| match system {
            ComparedSystem::Own(system) => self.can_translate(*system, direction),
            ComparedSystem::External(name) => self.translations[name].contains_key(direction),
        };
        self.systems.iter().filter(translates).collect()
    }

    /// The directions that `system` can translate.
    pub fn directions_for(&self, system: System) -> Vec<&Direction> {
        self.directions.iter().filter(|direction| self.can_translate(system, direction)).collect()
    }

    /// The test set of one of its directions.
    pub fn test_set(&self, direction: &Direction) -> &ParallelFiles {
        &self.test[sets_for_direction(&self.test, direction)[0]]
    }

    /// The Transformers that are needed, each after the one that it is fine-tuned from.
    pub fn transformer_variants(&self) -> Vec<TransformerVariant> {
        let used = self.own_systems().filter_map(System::neural);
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
        let line = |direction| {
            format!("{direction}: {}", for_terminal(&self.systems_for(direction).iter().join(", ")))
        };
        self.directions.iter().map(line).join("\n")
    }
}
