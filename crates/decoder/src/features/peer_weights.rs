//! Weights in the conventions of cdec, Joshua and Moses, whose features have other names and units.
//!
//! Those toolkits reorder only by rules, and weigh nothing else that the search counts. So what
//! hiero exports has its own weights in comments, and a file without them gets the untuned ones.
//!
//! hiero and Moses copy a word only if it has no rule, so its penalty can be mild. cdec and Joshua
//! offer a copy of every word, so they get a penalty that no rule can lose to.

use std::f64::consts::{LN_10, LOG10_E};
use std::io::{self, Write};

use hiero_grammar::Toolkit::{self, Cdec, Joshua, Moses};
use hiero_grammar::{Grammar, exported_features};
use hiero_io::{Error, LineReader, Result};
use hiero_nbest::{OWN_WEIGHT, Weights, WrittenWeight, read_weights};
use itertools::Itertools;

use super::vector::{Feature, feature_groups};

const LM: &str = "LanguageModel";
const PASS_THROUGH: &str = "PassThrough";
/// The most that a feature is taken to differ between two translations of a word. It is Moses'
/// floor for a log probability, and KenLM's score for a word that an LM cannot give.
const WIDEST_DIFFERENCE: f64 = 100.0;

/// A toolkit's feature is `factor` times the sum of some of ours. The first of those is the one
/// that it stands for, and the others have an alias of their own further down.
struct Alias(Toolkit, &'static str, f64, &'static [&'static str]);

/// What the other toolkits' usual set-ups have, which is read and written.
const ALIASES: [Alias; 15] = [
    Alias(Cdec, "WordPenalty", -LOG10_E, &["WordCount"]),
    Alias(Cdec, LM, 1.0, &[LM]),
    Alias(Cdec, "LanguageModel_OOV", 1.0, &["LanguageModelUnknown"]),
    Alias(Cdec, "Glue", 1.0, &["Glue"]),
    Alias(Cdec, PASS_THROUGH, 1.0, &[PASS_THROUGH]),
    Alias(Joshua, "WordPenalty", -LOG10_E, &["WordCount"]),
    Alias(Joshua, "lm_0", 1.0, &[LM]),
    Alias(Joshua, "lm_0_oov", 1.0, &["LanguageModelUnknown"]),
    Alias(Joshua, "tm_glue_0", 1.0, &["Glue"]),
    Alias(Joshua, "OOVPenalty", -100.0, &[PASS_THROUGH]),
    Alias(Moses, "WordPenalty0", -1.0, &["WordCount"]),
    Alias(Moses, "LM0", LN_10, &[LM]),
    // In Moses, a glue rule is a rule too.
    Alias(Moses, "PhrasePenalty0", 1.0, &["RuleCount", "Glue"]),
    Alias(Moses, "TranslationModel1", 1.0, &["Glue"]),
    Alias(Moses, "UnknownWordPenalty0", -100.0, &[PASS_THROUGH]),
];

/// What only some have, which is only read.
const FURTHER_ALIASES: [Alias; 5] = [
    Alias(Joshua, "lm_1", 1.0, &["LanguageModel2"]),
    Alias(Joshua, "PhrasePenalty", 1.0, &["RuleCount"]),
    Alias(Joshua, "Distortion", -1.0, &["GlueDistortion"]),
    Alias(Moses, "LM1", LN_10, &["LanguageModel2"]),
    Alias(Moses, "Distortion0", -1.0, &["GlueDistortion"]),
];

/// Reads other weights for the features of the `untuned` ones, in the conventions of hiero or of
/// a peer. A feature that the file leaves out weighs 0, but for a peer's jumps and unknown words.
pub fn read_any_weights(untuned: &Weights, reader: &mut LineReader) -> Result<Weights> {
    let written = read_weights(reader)?;
    let is_known = |name: &str| untuned.names().iter().any(|known| known == name);
    let aliases = || ALIASES.iter().chain(&FURTHER_ALIASES);
    let alias = |name: &str| aliases().find(|alias| alias.1 == name);
    let is_peers = written.iter().any(|it| alias(&it.name).is_some() && !is_known(&it.name));
    let mut values = vec![None::<f64>; untuned.names().len()];
    let mut own_pass_through = None;
    for WrittenWeight { name, value, line, is_hidden } in &written {
        if name == Toolkit::CDEC_STAND_IN && !is_known(name) || *is_hidden && name == PASS_THROUGH {
            own_pass_through = Some(*value);
            continue;
        }
        // Joshua's Distortion is not ours, but a grammar's own feature keeps its name.
        let is_alias = is_peers && !is_hidden && (name == "Distortion" || !is_known(name));
        let alias = alias(name).filter(|_| is_alias);
        // Moses does not number a table's only score.
        let only = Some(format!("{name}_0")).filter(|only| is_known(only) && !is_known(name));
        let own = [only.as_deref().unwrap_or(name)];
        let (factor, names) = alias.map_or((1.0, &own[..]), |alias| (alias.2, alias.3));
        for name in names {
            match untuned.names().iter().position(|known| known == name) {
                Some(place) => *values[place].get_or_insert(0.0) += factor * value,
                // What is hidden from the peers may be for an LM that they, and we now, go without.
                None if *is_hidden || (is_peers && *value == 0.0) => {}
                None => {
                    let lack = untuned.lack(name, aliases().map(|alias| alias.1));
                    let has_hint = lack.ends_with('?');
                    let remedy = if has_hint { "" } else { "; to go without it, delete its line" };
                    return Err(Error::line(reader.name(), *line, lack + remedy));
                }
            }
        }
    }
    // It takes the place of the penalty that keeps a peer from copying known words.
    if let (Some(value), Ok(place)) = (own_pass_through, untuned.position(PASS_THROUGH)) {
        values[place] = Some(value);
    }
    if is_peers && !written.iter().any(|weight| weight.is_hidden) {
        let share = |lm: usize| Some(values[lm]? / f64::from(untuned.values()[lm]));
        let scale = untuned.position(LM).ok().and_then(share).unwrap_or(1.0);
        for feature in Feature::OF_JUMPS.into_iter().chain([Feature::PassThrough]) {
            values[feature as usize]
                .get_or_insert(scale * f64::from(untuned.values()[feature as usize]));
        }
    }
    let values = values.into_iter().map(|value| value.unwrap_or(0.0) as f32);
    Ok(untuned.names().iter().cloned().zip(values).collect())
}

/// Writes `weights` for `toolkit`, to go with the export of `grammar`. The weights of
/// orientations are left out, as their counts are.
pub fn write_peer_weights(
    weights: &Weights,
    toolkit: Toolkit,
    grammar: &Grammar,
    out: &mut dyn Write,
) -> io::Result<()> {
    let columns = exported_features(grammar, toolkit);
    let weight = |name: &str| weights.position(name).map_or(0.0, |place| weights.values()[place]);
    let equals = if toolkit == Moses { "=" } else { "" };
    // A rule's own feature keeps its name.
    let is_used =
        |alias: &&Alias| alias.0 == toolkit && columns.iter().all(|column| column.name != alias.1);
    let aliases = ALIASES.iter().filter(is_used).collect_vec();
    for &&Alias(_, name, factor, ours) in &aliases {
        let shared = aliases.iter().filter(|other| other.3[1..].contains(&ours[0]));
        let shared: f64 = shared.map(|other| f64::from(weight(other.3[0]))).sum();
        let value = match (toolkit, ours[0]) {
            (Cdec | Joshua, PASS_THROUGH) => prohibitive_weight(weights),
            (_, feature) => f64::from(weight(feature)) - shared,
        };
        writeln!(out, "{name}{equals} {}", value / factor + 0.0)?;
    }
    let mut values = columns.iter().map(|column| weight(column.feature) * column.scale);
    if toolkit == Moses {
        writeln!(out, "TranslationModel0= {}", values.join(" "))?;
    } else {
        for (column, value) in columns.iter().zip(values) {
            writeln!(out, "{} {value}", column.name)?;
        }
    }
    if toolkit == Joshua {
        // Imported again, rules are counted by a numbered column, which a copied word lacks.
        writeln!(out, "{OWN_WEIGHT}{PASS_THROUGH} {}", weight(PASS_THROUGH) + weight("RuleCount"))?;
    }
    let groups = feature_groups();
    let orientations = groups.iter().filter(|group| group.name == "orientation");
    let told = aliases.iter().map(|alias| alias.3[0]);
    let told = told.chain(columns.iter().map(|column| column.feature));
    let told =
        told.chain(orientations.flat_map(|group| group.features.iter().copied())).collect_vec();
    for (place, (name, &value)) in weights.names().iter().zip(weights.values()).enumerate() {
        let is_needed = value != 0.0 || Feature::OF_JUMPS.iter().any(|&it| it as usize == place);
        if is_needed && !told.contains(&name.as_str()) {
            writeln!(out, "{OWN_WEIGHT}{name} {value}")?;
        }
    }
    Ok(())
}

/// A penalty that outweighs all the other features of a word together, at any scale of `weights`.
fn prohibitive_weight(weights: &Weights) -> f64 {
    let total: f64 = weights.values().iter().map(|weight| f64::from(weight.abs())).sum();
    // No weights file may go beyond 10⁹.
    -(WIDEST_DIFFERENCE * total.ceil().max(1.0)).min(1e9)
}
