//! Reads and writes weights in the conventions of cdec, Joshua and Moses, which are called *peers*.
//!
//! A peer has other names and units for some of hiero's features, and an [`Alias`] converts each.
//! The peers reorder only by their rules, and lack hiero's other search features. An exported file
//! keeps the weights of those features in *hiero-only* lines, which begin with `# hiero: `, so that
//! a peer reads them as comments.
//!
//! `PassThrough` counts the source words that are handled without a rule. hiero and Moses copy a
//! word only if it has no rule, so their penalty for that can be mild. cdec and Joshua can copy any
//! word, so they get a penalty that makes a copy lose to every rule.

use std::f64::consts::{LN_10, LOG10_E};
use std::io::{self, Write};

use hiero_grammar::Toolkit::{self, Cdec, Joshua, Moses};
use hiero_grammar::{Grammar, exported_features};
use hiero_io::{Error, LineReader, Result};
use hiero_nbest::{HIERO_ONLY_PREFIX, Weights, WrittenWeight, read_weights};
use itertools::Itertools;

use super::vector::{Feature, feature_groups};

const LM: &str = "LanguageModel";
const PASS_THROUGH: &str = "PassThrough";
/// An assumed bound on how much a feature's value differs between two translations of one word.
/// Moses floors a log probability at -100, and KenLM gives that score to a word that is impossible.
const MAX_VALUE_DIFFERENCE: f64 = 100.0;

/// A peer's feature, whose value is `factor` times the sum of some of hiero's features.
///
/// Moses' `WordPenalty0` is -1 times `WordCount`, so its weight -0.5 is the weight 0.5 in hiero.
struct Alias {
    toolkit: Toolkit,
    peer_name: &'static str,
    factor: f64,
    /// The first is the feature that the alias stands for. Any other has an alias of its own too.
    features: &'static [&'static str],
}

impl Alias {
    const fn new(
        toolkit: Toolkit,
        peer_name: &'static str,
        factor: f64,
        features: &'static [&'static str],
    ) -> Self {
        Self { toolkit, peer_name, factor, features }
    }

    fn main_feature(&self) -> &'static str {
        self.features[0]
    }

    fn further_features(&self) -> &'static [&'static str] {
        &self.features[1..]
    }
}

/// The features of each peer's usual configuration. They are both read and written.
const ALIASES: [Alias; 15] = [
    Alias::new(Cdec, "WordPenalty", -LOG10_E, &["WordCount"]),
    Alias::new(Cdec, LM, 1.0, &[LM]),
    Alias::new(Cdec, "LanguageModel_OOV", 1.0, &["LanguageModelUnknown"]),
    Alias::new(Cdec, "Glue", 1.0, &["Glue"]),
    Alias::new(Cdec, PASS_THROUGH, 1.0, &[PASS_THROUGH]),
    Alias::new(Joshua, "WordPenalty", -LOG10_E, &["WordCount"]),
    Alias::new(Joshua, "lm_0", 1.0, &[LM]),
    Alias::new(Joshua, "lm_0_oov", 1.0, &["LanguageModelUnknown"]),
    Alias::new(Joshua, "tm_glue_0", 1.0, &["Glue"]),
    Alias::new(Joshua, "OOVPenalty", -100.0, &[PASS_THROUGH]),
    Alias::new(Moses, "WordPenalty0", -1.0, &["WordCount"]),
    Alias::new(Moses, "LM0", LN_10, &[LM]),
    // Moses' phrase penalty also counts glue rules.
    Alias::new(Moses, "PhrasePenalty0", 1.0, &["RuleCount", "Glue"]),
    Alias::new(Moses, "TranslationModel1", 1.0, &["Glue"]),
    Alias::new(Moses, "UnknownWordPenalty0", -100.0, &[PASS_THROUGH]),
];

/// Features that only some configurations have. They are read, but never written.
const READ_ONLY_ALIASES: [Alias; 5] = [
    Alias::new(Joshua, "lm_1", 1.0, &["LanguageModel2"]),
    Alias::new(Joshua, "PhrasePenalty", 1.0, &["RuleCount"]),
    Alias::new(Joshua, "Distortion", -1.0, &["GlueDistortion"]),
    Alias::new(Moses, "LM1", LN_10, &["LanguageModel2"]),
    Alias::new(Moses, "Distortion0", -1.0, &["GlueDistortion"]),
];

fn all_aliases() -> impl Iterator<Item = &'static Alias> {
    ALIASES.iter().chain(&READ_ONLY_ALIASES)
}

fn find_alias(peer_name: &str) -> Option<&'static Alias> {
    all_aliases().find(|alias| alias.peer_name == peer_name)
}

/// Reads a weights file of hiero or of a peer, for a system whose untuned weights are `untuned`.
///
/// A feature that the file leaves out gets the weight 0. The exception is a peer's file without
/// hiero-only lines: there, `PassThrough` and the features that penalize a phrase's jumps
/// ([`Feature::OF_JUMPS`]) default to their untuned weights, rescaled to the file's LM weight.
pub fn read_any_weights(untuned: &Weights, reader: &mut LineReader) -> Result<Weights> {
    let written = read_weights(reader)?;
    let is_known = |name: &str| untuned.names().iter().any(|known| known == name);
    let is_peer_file =
        written.iter().any(|weight| find_alias(&weight.name).is_some() && !is_known(&weight.name));
    let mut values = vec![None::<f64>; untuned.names().len()];
    // The weight of hiero's own `PassThrough`, which an export for cdec has under another name, and
    // one for Joshua in a hiero-only line.
    let mut exported_pass_through = None;
    for WrittenWeight { name, value, line, is_hiero_only } in &written {
        if name == Toolkit::CDEC_LEXICAL_PASS_THROUGH && !is_known(name)
            || *is_hiero_only && name == PASS_THROUGH
        {
            exported_pass_through = Some(*value);
            continue;
        }
        // A name that the system knows is no alias, since it may be a feature of an imported
        // grammar. The exception is `Distortion`, which means different things in Joshua and in
        // hiero.
        let may_be_alias =
            is_peer_file && !is_hiero_only && (name == "Distortion" || !is_known(name));
        let alias = find_alias(name).filter(|_| may_be_alias);
        // If a table has only one score, Moses writes `TranslationModel0` for
        // `TranslationModel0_0`.
        let numbered =
            Some(format!("{name}_0")).filter(|numbered| is_known(numbered) && !is_known(name));
        let unaliased = [numbered.as_deref().unwrap_or(name)];
        let (factor, features) =
            alias.map_or((1.0, &unaliased[..]), |alias| (alias.factor, alias.features));
        for feature in features {
            match untuned.names().iter().position(|known| known == feature) {
                Some(index) => *values[index].get_or_insert(0.0) += factor * value,
                // A hiero-only weight may belong to an LM that was not exported, and a peer's
                // feature with the weight 0 has no effect.
                None if *is_hiero_only || (is_peer_file && *value == 0.0) => {}
                None => {
                    let message = untuned.unknown_feature_message(
                        feature,
                        all_aliases().map(|alias| alias.peer_name),
                    );
                    let has_suggestion = message.ends_with('?');
                    let remedy =
                        if has_suggestion { "" } else { "; to go without it, delete its line" };
                    return Err(Error::line(reader.name(), *line, message + remedy));
                }
            }
        }
    }
    // hiero's own weight replaces the prohibitive one that was written for cdec or Joshua.
    if let (Some(value), Ok(index)) = (exported_pass_through, untuned.position(PASS_THROUGH)) {
        values[index] = Some(value);
    }
    if is_peer_file && !written.iter().any(|weight| weight.is_hiero_only) {
        let ratio_to_untuned = |lm: usize| Some(values[lm]? / f64::from(untuned.values()[lm]));
        let scale = untuned.position(LM).ok().and_then(ratio_to_untuned).unwrap_or(1.0);
        for feature in Feature::OF_JUMPS.into_iter().chain([Feature::PassThrough]) {
            values[feature as usize]
                .get_or_insert(scale * f64::from(untuned.values()[feature as usize]));
        }
    }
    let values = values.into_iter().map(|value| value.unwrap_or(0.0) as f32);
    Ok(untuned.names().iter().cloned().zip(values).collect())
}

/// Writes `weights` for `toolkit`, to go with the export of `grammar`. The weights of the
/// orientation features are left out, since the exported grammar has no orientation counts.
pub fn write_peer_weights(
    weights: &Weights,
    toolkit: Toolkit,
    grammar: &Grammar,
    out: &mut dyn Write,
) -> io::Result<()> {
    // A column is one of the features that each exported rule has.
    let columns = exported_features(grammar, toolkit);
    let weight = |name: &str| weights.position(name).map_or(0.0, |index| weights.values()[index]);
    let equals = if toolkit == Moses { "=" } else { "" };
    // If a column of the grammar has the same name as an alias, the name goes to the column.
    let is_used = |alias: &&Alias| {
        alias.toolkit == toolkit && columns.iter().all(|column| column.name != alias.peer_name)
    };
    let aliases = ALIASES.iter().filter(is_used).collect_vec();
    for alias in &aliases {
        let feature = alias.main_feature();
        // Moses already gives each glue rule the weight of `RuleCount`, through its phrase penalty.
        // The alias of `Glue` therefore gets only the rest of that feature's weight.
        let overlapping =
            aliases.iter().filter(|other| other.further_features().contains(&feature));
        let overlap: f64 = overlapping.map(|other| f64::from(weight(other.main_feature()))).sum();
        let value = match (toolkit, feature) {
            (Cdec | Joshua, PASS_THROUGH) => prohibitive_weight(weights),
            _ => f64::from(weight(feature)) - overlap,
        };
        // Adding 0 turns -0 into 0.
        writeln!(out, "{}{equals} {}", alias.peer_name, value / alias.factor + 0.0)?;
    }
    // The rules' values were divided by `scale`, to fit Moses' range.
    let mut values = columns.iter().map(|column| weight(column.feature) * column.scale);
    if toolkit == Moses {
        writeln!(out, "TranslationModel0= {}", values.join(" "))?;
    } else {
        for (column, value) in columns.iter().zip(values) {
            writeln!(out, "{} {value}", column.name)?;
        }
    }
    if toolkit == Joshua {
        // When this export is imported again, `RuleCount` is a numbered column of the rules. A
        // copied word has no such column, so its weight must include that of `RuleCount`.
        writeln!(
            out,
            "{HIERO_ONLY_PREFIX}{PASS_THROUGH} {}",
            weight(PASS_THROUGH) + weight("RuleCount")
        )?;
    }
    let groups = feature_groups();
    let orientations = groups.iter().filter(|group| group.name == "orientation");
    let not_hiero_only = aliases
        .iter()
        .map(|alias| alias.main_feature())
        .chain(columns.iter().map(|column| column.feature))
        .chain(orientations.flat_map(|group| group.features.iter().copied()))
        .collect_vec();
    for (index, (name, &value)) in weights.names().iter().zip(weights.values()).enumerate() {
        // A jump feature is written even at 0, so that reading does not give it its untuned weight.
        let is_jump = Feature::OF_JUMPS.iter().any(|&feature| feature as usize == index);
        if (value != 0.0 || is_jump) && !not_hiero_only.contains(&name.as_str()) {
            writeln!(out, "{HIERO_ONLY_PREFIX}{name} {value}")?;
        }
    }
    Ok(())
}

/// A penalty that outweighs all the other features of a word together, at any scale of `weights`.
fn prohibitive_weight(weights: &Weights) -> f64 {
    let total: f64 = weights.values().iter().map(|weight| f64::from(weight.abs())).sum();
    // The reader of weights files rejects a magnitude above 10⁹.
    -(MAX_VALUE_DIFFERENCE * total.ceil().max(1.0)).min(1e9)
}
