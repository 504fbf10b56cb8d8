//! The config's tables of command-line flags. In them, `max-steps = 3000` stands for
//! `--max-steps=3000`.

use std::collections::BTreeMap;

use hiero_io::{Error, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use toml::Value;

/// The flags that a config may not set: the experiment either sets them itself, or could not track
/// the files that they name.
const RESERVED_FLAGS: &str = "src tgt bitext columns skip-checks dev-src dev-ref out align lm mono nmt from to no-rerank spare-dev \
    pair dev text init resume hub one-way synthesize pretokenized lowercase json help quiet threads";

/// Each flag's value, by its name. A flag that takes no value has a boolean.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub(super) struct Flags(BTreeMap<String, Value>);

impl TryFrom<toml::Table> for Flags {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        let mut flags = BTreeMap::new();
        for (key, value) in table {
            let name = key.replace('_', "-");
            if RESERVED_FLAGS.split(' ').contains(name.as_str()) {
                return Err(format!("{key} cannot be set in this table"));
            } else if matches!(value, Value::Array(_) | Value::Table(_)) {
                return Err(format!("{key} must be a number, a string or true"));
            } else if flags.insert(name, value).is_some() {
                return Err(format!("{key} is given twice"));
            }
        }
        Ok(Self(flags))
    }
}

impl Flags {
    /// These flags and `others`, which take precedence.
    pub fn overridden_by(&self, others: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(others.0.clone()).collect())
    }

    /// These flags, with this `seed` or with none.
    pub fn with_seed(&self, seed: Option<u64>) -> Self {
        let mut flags = self.filtered(|name| name != "seed");
        flags.0.extend(seed.map(|seed| ("seed".to_owned(), Value::String(seed.to_string()))));
        flags
    }

    /// The flags whose names `is_kept` accepts.
    pub fn filtered(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        Self(self.0.clone().into_iter().filter(|(name, _)| is_kept(name)).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Checks that the clap arguments `A` include each of these flags. The error suggests the most
    /// similar name.
    pub fn check_names<A: clap::Args>(&self) -> Result<()> {
        let command = A::augment_args(clap::Command::default());
        for name in self.names() {
            let known = command.get_arguments().filter_map(clap::Arg::get_long);
            let nearest = known.min_by_key(|flag| strsim::damerau_levenshtein(flag, name));
            if let Some(nearest) = nearest.filter(|&nearest| nearest != name) {
                return Err(Error::Usage(format!(
                    "there is no flag --{name}; the nearest is --{nearest}"
                )));
            }
        }
        Ok(())
    }

    /// Deserializes these flags as settings. A quoted number counts as a number, as it would on a
    /// command line.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let entry = |(name, value): (&String, &Value)| {
            let number = value.as_str().and_then(|text| text.parse::<serde_json::Number>().ok());
            (name.clone(), number.map_or_else(|| json!(value), |number| json!(number)))
        };
        let parse = |entries: &[(String, serde_json::Value)], context: &str| {
            let table = serde_json::Value::from_iter(entries.iter().cloned());
            T::deserialize(table).map_err(|cause| Error::Usage(format!("{context}{cause}")))
        };
        let entries = self.0.iter().map(entry).collect_vec();
        // Each flag is first parsed alone, since serde's errors do not name the key.
        for entry @ (name, _) in &entries {
            parse(std::slice::from_ref(entry), &format!("{name}: "))?;
        }
        parse(&entries, "")
    }

    /// The same flags as the arguments of a command.
    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(name, value)| match value {
            Value::Boolean(is_given) => is_given.then(|| format!("--{name}")),
            Value::String(text) => Some(format!("--{name}={text}")),
            number => Some(format!("--{name}={number}")),
        })
    }
}
