//! Tables of the config that stand for a command's flags, as `max-steps = 3000` does.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;
use toml::Value;

/// The flags that the experiment sets, or whose files it could not follow.
const RESERVED: &str = "src tgt bitext columns skip-checks dev-src dev-ref out align lm mono nmt from to no-rerank spare-dev \
    pair dev text init resume hub one-way synthesize pretokenized lowercase json check help quiet threads";

/// Each flag's value, or whether it is given if it takes none.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub(crate) struct Flags(BTreeMap<String, Value>);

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

    /// The flags that are set to false, which no call has, so that their names can be checked.
    pub fn denied(&self) -> impl Iterator<Item = String> {
        let denied = self.0.iter().filter(|flag| *flag.1 == Value::Boolean(false));
        denied.map(|flag| format!("--{}", flag.0))
    }

    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(|(name, value)| match value {
            Value::Boolean(is_given) => is_given.then(|| format!("--{name}")),
            Value::String(text) => Some(format!("--{name}={text}")),
            number => Some(format!("--{name}={number}")),
        })
    }
}
