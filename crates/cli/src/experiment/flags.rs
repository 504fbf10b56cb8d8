//! Tables of the config that stand for a command's flags, as `max-steps = 3000` does.

use std::collections::BTreeMap;

use hiero_io::{Error, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use toml::Value;

/// The flags that the experiment sets, or whose files it could not follow.
const RESERVED: &str = "src tgt bitext columns skip-checks dev-src dev-ref out align lm mono nmt from to no-rerank spare-dev \
    pair dev text init resume hub one-way synthesize pretokenized lowercase json help quiet threads";

/// Each flag's value, or whether it is given if it takes none.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub(super) struct Flags(BTreeMap<String, Value>);

impl TryFrom<toml::Table> for Flags {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        let mut flags = BTreeMap::new();
        for (key, value) in table {
            let name = key.replace('_', "-");
            if RESERVED.split(' ').contains(name.as_str()) {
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
    /// These, with `others` over them.
    pub fn with(&self, others: &Self) -> Self {
        Self(self.0.clone().into_iter().chain(others.0.clone()).collect())
    }

    /// Those whose names `is_kept` accepts.
    pub fn only(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        Self(self.0.clone().into_iter().filter(|flag| is_kept(&flag.0)).collect())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Checks that each is one of the flags `A`, and otherwise names the nearest.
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

    /// The settings that these flags give. As on a command line, a number may be in quotes.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let entry = |(name, value): (&String, &Value)| {
            let number = value.as_str().and_then(|text| text.parse::<serde_json::Number>().ok());
            (name.clone(), number.map_or_else(|| json!(value), |number| json!(number)))
        };
        let parse = |entries: &[(String, serde_json::Value)], place: &str| {
            let table = serde_json::Value::from_iter(entries.iter().cloned());
            T::deserialize(table).map_err(|cause| Error::Usage(format!("{place}{cause}")))
        };
        let entries = self.0.iter().map(entry).collect_vec();
        // One at a time first, since serde's errors do not name the key.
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
