//! The names in a config: systems, Transformer variants, languages and directions.
//!
//! The *hub* is the language that all others are paired with, usually English. An *alignment loss*
//! makes the encoder represent a sentence and its translation alike.

use std::fmt;

use serde::Deserialize;

/// A way of training a Transformer. All but the first and the last are from Arivazhagan et al.
/// (2019).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum TransformerVariant {
    /// Trained with hiero's default losses.
    Nmt,
    /// Trained without an alignment loss.
    Vanilla,
    /// The vanilla model, fine-tuned with the cosine loss.
    Cosine,
    /// The vanilla model, fine-tuned with the adversarial loss.
    Adversarial,
    /// The default model, fine-tuned with synthetic pairs between the non-hub languages.
    ZeroResource,
    /// The default model, fine-tuned only on pairs that statistical systems make from the hub's
    /// text.
    ZeroResourceSmt,
}

impl TransformerVariant {
    /// The variants that know every language, and so can also translate through the hub.
    pub const MULTILINGUAL: [Self; 5] =
        [Self::Nmt, Self::Vanilla, Self::Cosine, Self::Adversarial, Self::ZeroResource];

    pub fn name(self) -> &'static str {
        match self {
            Self::Nmt => "nmt",
            Self::Vanilla => "vanilla",
            Self::Cosine => "cosine",
            Self::Adversarial => "adversarial",
            Self::ZeroResource => "zero-resource",
            Self::ZeroResourceSmt => "zero-resource-smt",
        }
    }

    /// The variant that this one is fine-tuned from.
    pub fn parent(self) -> Option<Self> {
        match self {
            Self::Nmt | Self::Vanilla => None,
            Self::Cosine | Self::Adversarial => Some(Self::Vanilla),
            Self::ZeroResource | Self::ZeroResourceSmt => Some(Self::Nmt),
        }
    }

    /// The flags of `hiero nmt train` that define this variant.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Nmt => &[],
            Self::Vanilla | Self::ZeroResourceSmt => &["--align-loss=none", "--consistency=0"],
            Self::Cosine => &["--align-loss=cosine", "--consistency=0"],
            Self::Adversarial => &["--align-loss=adversarial", "--consistency=0"],
            Self::ZeroResource => &["--synthesize"],
        }
    }

    /// Whether its name fixes the flag `name`.
    pub fn sets_flag(self, name: &str) -> bool {
        let fixed: &[&str] = match self {
            Self::Nmt => &[],
            Self::Vanilla | Self::Cosine | Self::Adversarial | Self::ZeroResourceSmt => {
                &["align-loss", "consistency", "word-contrastive"]
            }
            Self::ZeroResource => &["synthesize"],
        };
        fixed.contains(&name)
    }
}

/// A system that the experiment builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum System {
    /// The statistical system, without its reranker.
    Smt,
    /// The statistical system, with its reranker.
    Reranked,
    /// Two statistical systems, chained through the hub.
    SmtPivot,
    /// A statistical system or pivot, combined with the default Transformer.
    Hybrid,
    /// A Transformer that translates directly.
    Direct(TransformerVariant),
    /// A Transformer that translates through the hub.
    Pivot(TransformerVariant),
}

impl System {
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        [Self::Smt, Self::Reranked, Self::SmtPivot, Self::Hybrid]
            .into_iter()
            .chain(TransformerVariant::MULTILINGUAL.map(Self::Direct))
            .chain([Self::Direct(TransformerVariant::ZeroResourceSmt)])
            .chain(TransformerVariant::MULTILINGUAL.map(Self::Pivot))
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|system| system.to_string() == name)
    }

    /// The Transformer that it uses.
    pub fn neural(self) -> Option<TransformerVariant> {
        match self {
            Self::Smt | Self::Reranked | Self::SmtPivot => None,
            Self::Hybrid => Some(TransformerVariant::Nmt),
            Self::Direct(variant) | Self::Pivot(variant) => Some(variant),
        }
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Smt => f.write_str("smt"),
            Self::Reranked => f.write_str("reranked"),
            Self::SmtPivot => f.write_str("smt-pivot"),
            Self::Hybrid => f.write_str("hybrid"),
            Self::Direct(variant) => f.write_str(variant.name()),
            Self::Pivot(variant) => write!(f, "{}-pivot", variant.name()),
        }
    }
}

/// An entry of the config's `systems`.
#[derive(Clone, PartialEq)]
pub(super) enum ComparedSystem {
    Own(System),
    /// A system that ran elsewhere, by its name in the config's `[translations]`.
    External(String),
}

impl fmt::Display for ComparedSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own(system) => system.fmt(f),
            Self::External(name) => f.write_str(name),
        }
    }
}

/// A language's name. Its characters are restricted, because it appears in file names and flags.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Language(String);

impl TryFrom<String> for Language {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(format!("{name:?} is no name for a language; use letters, digits and _"));
        }
        Ok(Self(name))
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Direction {
    pub from: Language,
    pub to: Language,
}

impl Direction {
    pub fn new(from: &Language, to: &Language) -> Self {
        Self { from: from.clone(), to: to.clone() }
    }

    pub fn sides(&self) -> [&Language; 2] {
        [&self.from, &self.to]
    }

    pub fn reversed(&self) -> Self {
        Self::new(&self.to, &self.from)
    }

    /// The two legs of pivoting: from the source into `hub`, and from `hub` into the target.
    pub fn pivot_legs(&self, hub: &Language) -> [Self; 2] {
        [Self::new(&self.from, hub), Self::new(hub, &self.to)]
    }
}

impl TryFrom<String> for Direction {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let (from, to) = name
            .split_once('-')
            .filter(|(from, to)| from != to)
            .ok_or_else(|| format!("{name:?} is not a direction, such as de-en"))?;
        Ok(Self { from: from.to_owned().try_into()?, to: to.to_owned().try_into()? })
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.from, self.to)
    }
}
