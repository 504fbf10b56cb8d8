//! Every derivation of a sentence, by recursion over spans, with its features computed from the
//! finished tree. It shares no code with the search.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use hiero_grammar::{Boundary, Grammar, RuleSource, Symbol};
use hiero_lm::LanguageModel;
use itertools::Itertools;

pub type Features = BTreeMap<String, f64>;

#[derive(Clone)]
struct Rule {
    /// `None` is a gap.
    source: Vec<Option<String>>,
    target: Vec<String>,
    swapped: bool,
    orientations: [u32; 5],
    features: Vec<(String, f32)>,
}

struct Tree {
    rule: Rule,
    span: Range<usize>,
    /// The positions of the rule's words.
    words: Vec<usize>,
    children: Vec<Rc<Tree>>,
}

impl Tree {
    fn height(&self) -> usize {
        1 + self.children.iter().map(|child| child.height()).max().unwrap_or(0)
    }

    fn preorder(&self) -> Vec<&Self> {
        std::iter::once(self)
            .chain(self.children.iter().flat_map(|child| child.preorder()))
            .collect()
    }
}

pub struct BruteForce<'a> {
    grammar: &'a Grammar,
    lms: &'a [LanguageModel],
    sentence: &'a [&'a str],
    rules: Vec<Rule>,
}

impl<'a> BruteForce<'a> {
    pub fn new(grammar: &'a Grammar, lms: &'a [LanguageModel], sentence: &'a [&'a str]) -> Self {
        let mut rules = Vec::new();
        let visit = |symbols: &[Symbol], side| {
            let word = |symbol: &Symbol| {
                if let Symbol::Word(id) = symbol {
                    Some(grammar.source_words().word(*id).to_owned())
                } else {
                    None
                }
            };
            rules.extend(grammar.rules(side).map(|rule| Rule {
                source: symbols.iter().map(word).collect(),
                target:
                    rule.target().map(|id| grammar.target_words().word(id).to_owned()).collect(),
                swapped: rule.is_swapped(),
                orientations: rule.orientations().0,
                features: grammar.feature_names().iter().cloned().zip(rule.features()).collect(),
            }));
            Ok::<(), ()>(())
        };
        grammar.try_for_each_side(visit).unwrap();
        for &word in sentence {
            let source = vec![Some(word.to_owned())];
            if !rules.iter().any(|rule| rule.source == source) {
                let lexical =
                    grammar.source_words().id(word).and_then(|word| grammar.best_translation(word));
                let word = lexical.map_or(word, |word| grammar.target_words().word(word));
                let features = vec![("PassThrough".to_owned(), 1.0)];
                rules.push(Rule {
                    source,
                    target: vec![word.to_owned()],
                    swapped: false,
                    orientations: [0; 5],
                    features,
                });
            }
        }
        Self { grammar, lms, sentence, rules }
    }

    /// Each derivation's text and features, or `None` if there are over `limit`.
    pub fn derivations(&self, limit: usize) -> Option<Vec<(String, Features)>> {
        let mut trees = BTreeMap::new();
        for width in 1..=self.sentence.len() {
            for start in 0..=self.sentence.len() - width {
                trees.insert(
                    (start, start + width),
                    self.trees(start..start + width, &trees, limit)?,
                );
            }
        }
        Some(trees[&(0, self.sentence.len())].iter().map(|tree| self.describe(tree)).collect())
    }

    fn trees(
        &self,
        span: Range<usize>,
        narrower: &BTreeMap<(usize, usize), Vec<Rc<Tree>>>,
        limit: usize,
    ) -> Option<Vec<Rc<Tree>>> {
        let mut trees = Vec::new();
        for rule in &self.rules {
            // Every way to give each symbol a part of the span, one after another.
            for cuts in (span.start..=span.end).combinations(rule.source.len() + 1) {
                let parts = rule
                    .source
                    .iter()
                    .zip(cuts.iter().tuple_windows().map(|(&start, &end)| start..end))
                    .collect_vec();
                if parts.iter().any(|(symbol, part)| {
                    symbol.as_ref().is_some_and(|word| self.sentence[part.clone()] != [word])
                }) {
                    continue;
                }
                let words = parts
                    .iter()
                    .filter(|part| part.0.is_some())
                    .map(|part| part.1.start)
                    .collect_vec();
                let mut gaps = parts
                    .iter()
                    .filter(|part| part.0.is_none())
                    .map(|part| part.1.clone())
                    .collect_vec();
                if rule.swapped {
                    gaps.reverse();
                }
                let (left, right) = (span.start..cuts[0], cuts[cuts.len() - 1]..span.end);
                let orders = match gaps.last() {
                    None => vec![vec![left.clone(), right.clone()], vec![right, left]],
                    Some(last)
                        if left.is_empty() && (right.is_empty() || last.end < right.start) =>
                    {
                        vec![[gaps, vec![right]].concat()]
                    }
                    Some(_) => vec![],
                };
                for order in orders
                    .into_iter()
                    .map(|order| order.into_iter().filter(|part| !part.is_empty()).collect_vec())
                    .dedup()
                {
                    for children in order
                        .iter()
                        .map(|child| narrower[&(child.start, child.end)].iter().cloned())
                        .multi_cartesian_product()
                    {
                        trees.push(Rc::new(Tree {
                            rule: rule.clone(),
                            span: span.clone(),
                            words: words.clone(),
                            children,
                        }));
                        if trees.len() > limit {
                            return None;
                        }
                    }
                }
            }
        }
        Some(trees)
    }

    fn describe(&self, tree: &Tree) -> (String, Features) {
        let mut features = Features::new();
        let mut add =
            |name: &str, value: f64| *features.entry(name.to_owned()).or_default() += value;
        let nodes = tree.preorder();
        let time_of =
            |position: usize| nodes.iter().position(|node| node.words.contains(&position));
        for (time, node) in nodes.iter().enumerate() {
            node.rule.features.iter().for_each(|(name, value)| add(name, f64::from(*value)));
            shape_features(node, &mut add);
            let (first, last) = (node.words[0], node.words[node.words.len() - 1]);
            let open = |position: usize| {
                time_of(position).filter(|&later| later > time && node.span.contains(&position))
            };
            self.orientation_features(node, open(first.wrapping_sub(1)), open(last + 1), &mut add);
        }
        let words =
            nodes.iter().flat_map(|node| &node.rule.target).map(String::as_str).collect_vec();
        for (lm, name) in self.lms.iter().zip(["LanguageModel", "LanguageModel2"]) {
            let score = lm.score_sentence(words.iter().copied());
            add(name, score.log10_probability);
            add(&format!("{name}Unknown"), score.oovs as f64);
        }
        (words.join(" "), features)
    }

    /// `left` and `right` are the times at which the neighbours are translated, if that is later.
    fn orientation_features(
        &self,
        node: &Tree,
        left: Option<usize>,
        right: Option<usize>,
        add: &mut impl FnMut(&str, f64),
    ) {
        let grammar = self.grammar;
        // An event's outcome, as the orientations in which it happens and those in which it does not.
        type Outcome = (&'static [usize], &'static [usize]);
        let outcome =
            |happens: bool, yes, no| -> Outcome { if happens { (yes, no) } else { (no, yes) } };
        let on_left = outcome(left.is_some(), &[1, 3, 4], &[0, 2]);
        let on_right = outcome(right.is_some(), &[2, 3, 4], &[0, 1]);
        let order = left.zip(right).map(|(left, right)| outcome(left < right, &[3], &[4]));
        let smoothed = |counts: [f64; 5], (yes, no): Outcome, strength: f64, prior: f64| {
            let sum = |orientations: &[usize]| orientations.iter().map(|&o| counts[o]).sum::<f64>();
            (sum(yes) + strength * prior) / (sum(yes) + sum(no) + strength)
        };
        let log = |counts: [u32; 5], outcome: Outcome, strength: f64| {
            let prior =
                smoothed(grammar.orientation_totals().map(|count| count as f64), outcome, 2.0, 0.5);
            smoothed(counts.map(f64::from), outcome, strength, prior).ln()
        };
        let given_word = |position: usize, boundary, outcome| {
            self.sentence.get(position).map_or(0.0, |word| {
                let counts = grammar
                    .source_words()
                    .id(word)
                    .map(|word| grammar.boundary_counts(word, boundary));
                log(counts.unwrap_or_default().0, outcome, 5.0)
            })
        };
        let (first, last) = (node.words[0], node.words[node.words.len() - 1]);
        add("RuleLeft", log(node.rule.orientations, on_left, 1.0));
        add("RuleRight", log(node.rule.orientations, on_right, 1.0));
        add("RuleOrder", order.map_or(0.0, |order| log(node.rule.orientations, order, 1.0)));
        for (name, position, boundary, outcome) in [
            ("PreviousWordLeft", first.wrapping_sub(1), Boundary::Before, on_left),
            ("FirstWordLeft", first, Boundary::First, on_left),
            ("LastWordRight", last, Boundary::Last, on_right),
            ("NextWordRight", last + 1, Boundary::After, on_right),
        ] {
            add(name, given_word(position, boundary, outcome));
            add(
                "WordOrder",
                order.map_or(0.0, |order| given_word(position, boundary, order) / 4.0),
            );
        }
    }
}

fn shape_features(node: &Tree, add: &mut impl FnMut(&str, f64)) {
    add("RuleCount", 1.0);
    add("WordCount", node.rule.target.len() as f64);
    for waited_for in node.children.iter().dropping_back(1) {
        add("BacktrackHeight", waited_for.height() as f64);
        add("BacktrackWidth", waited_for.span.len() as f64);
    }
    let edge = |position: usize| std::iter::once(position..position);
    let words = node.words.iter().map(|&word| word..word + 1);
    let items = edge(node.span.start)
        .chain(words)
        .chain(node.children.iter().map(|child| child.span.clone()))
        .chain(edge(node.span.end));
    let distortion =
        items.tuple_windows().map(|(a, b)| a.end.abs_diff(b.start)).sum::<usize>() as f64;
    let gaps = node.rule.source.iter().filter(|symbol| symbol.is_none()).count();
    if gaps == 0 && node.words[0] > node.span.start {
        add("GlueJump", 1.0);
        add("GlueDistortion", distortion);
        add("GlueSwap", f64::from(node.children[0].span.start > node.words[0]));
    } else {
        add("Glue", f64::from(node.children.len() > gaps));
        add("GappedRule", f64::from(gaps > 0));
        add("Swap", f64::from(node.rule.swapped));
        add("Distortion", distortion);
    }
}
