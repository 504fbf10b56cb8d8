//! Checks that a config's directions, systems and sets fit together.

use itertools::Itertools;

use super::config::{Config, sets_for_direction};
use super::system::{ComparedSystem, Direction, System, TransformerVariant};

pub(super) fn check(config: &Config) -> Result<(), String> {
    for (table, sets) in [("train", &config.train), ("dev", &config.dev), ("test", &config.test)] {
        if let Some(at) = sets.iter().position(|set| set.len() < 2) {
            return Err(format!("[[{table}]] number {} needs two languages or more", at + 1));
        }
    }
    check_external_systems(config)?;
    let directions = config.directions.iter().map(Direction::to_string);
    let systems = config.systems.iter().map(ComparedSystem::to_string);
    if let Some(name) = directions.chain(systems).duplicates().next() {
        return Err(format!("{name} is listed twice"));
    } else if config.directions.is_empty() || config.systems.is_empty() {
        return Err("list at least one direction and one system".to_owned());
    }
    check_directions(config)?;
    check_hub(config)?;
    let lacks_dev = |direction: &Direction| sets_for_direction(&config.dev, direction).is_empty();
    directions_needing_dev(config)
        .into_iter()
        .find(lacks_dev)
        .map_or(Ok(()), |pair| Err(format!("{pair} needs a [[dev]] that has both its languages")))
}

fn check_external_systems(config: &Config) -> Result<(), String> {
    for (name, files) in &config.translations {
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(format!("[translations]: {name:?} is no name for a system"));
        } else if System::named(name).is_some() {
            return Err(format!(
                "[translations]: {name} is one of the experiment's own systems; choose another name"
            ));
        } else if files.is_empty() {
            return Err(format!(
                "[translations]: {name} needs a file, as in de-en = \"output.en\""
            ));
        } else if let Some(direction) = files.keys().find(|it| !config.directions.contains(it)) {
            return Err(format!(
                "[translations]: {name} has {direction}, which is not one of the directions"
            ));
        }
    }
    Ok(())
}

/// Checks that each direction has a system and a test set, and that each system has a direction.
fn check_directions(config: &Config) -> Result<(), String> {
    let requirements = format!(
        "smt and reranked need a [[train]] with both languages, a pivot needs each of them paired with the hub, {}, and zero-resource-smt needs that and no [[train]] with both",
        config.hub
    );
    let languages = config.languages();
    for direction in &config.directions {
        if let Some(side) = direction.sides().into_iter().find(|side| !languages.contains(side)) {
            return Err(format!("{direction}: no [[train]] has {side}"));
        } else if config.systems_for(direction).is_empty() {
            return Err(format!("none of the systems can translate {direction}: {requirements}"));
        } else if sets_for_direction(&config.test, direction).len() != 1 {
            return Err(format!("{direction} needs one [[test]] that has both its languages"));
        }
    }
    let is_unused = |system: &System| config.directions_for(*system).is_empty();
    config.own_systems().find(is_unused).map_or(Ok(()), |system| {
        Err(format!("{system} can translate none of the directions: {requirements}"))
    })
}

fn check_hub(config: &Config) -> Result<(), String> {
    let hub = &config.hub;
    let hub_pairs = config.pairs().into_iter().filter(|pair| pair.sides().contains(&hub)).count();
    let variants = config.transformer_variants();
    for (variant, minimum) in
        [(TransformerVariant::Adversarial, 1), (TransformerVariant::ZeroResource, 2)]
    {
        if hub_pairs < minimum && variants.contains(&variant) {
            return Err(format!(
                "{} needs the hub, {hub}, paired with {minimum} or more languages",
                variant.name()
            ));
        }
    }
    if config.one_way && variants.contains(&TransformerVariant::ZeroResource) {
        return Err(format!(
            "zero-resource translates {hub} into every other language, so it cannot be one-way"
        ));
    }
    Ok(())
}

/// The directions for which some model needs a dev set.
fn directions_needing_dev(config: &Config) -> Vec<Direction> {
    let is_trained_here = |variant: &TransformerVariant| !config.trained.contains_key(variant);
    let learns_given_pairs = |variant: &TransformerVariant| {
        is_trained_here(variant) && *variant != TransformerVariant::ZeroResourceSmt
    };
    let mut needed = Vec::new();
    if config.transformer_variants().iter().any(learns_given_pairs) {
        needed.extend(config.pairs());
    }
    for system in config.own_systems() {
        for direction in config.directions_for(system) {
            let (needs_own, needs_legs) = match system {
                System::Smt | System::Reranked => (true, false),
                System::SmtPivot => (false, true),
                System::Hybrid => (true, !config.has_training_text(direction)),
                System::Direct(variant @ TransformerVariant::ZeroResourceSmt) => {
                    (is_trained_here(&variant), is_trained_here(&variant))
                }
                System::Direct(_) | System::Pivot(_) => (false, false),
            };
            needed.extend(needs_own.then(|| direction.clone()));
            needed.extend(direction.pivot_legs(&config.hub).into_iter().filter(|_| needs_legs));
        }
    }
    needed
}
