//! The oracle of the search. It enumerates every derivation of a sentence, bottom up over spans,
//! and computes the features from each finished tree. It shares no code with the search.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use hiero_grammar::{Boundary, Grammar, RuleSource, Symbol};
use hiero_lm::LanguageModel;
use itertools::Itertools;

/// Feature values by name. A feature that is missing is 0.
pub type Features = BTreeMap<String, f64>;

/// The target text of a complete derivation, and its features.
pub struct Derivation {
    pub text: String,
    pub features: Features,
    /// For each source word, the index of the rule that translates it.
    pub steps: Vec<usize>,
}

/// All the trees of each span, keyed by the span's start and end.
type Chart = BTreeMap<(usize, usize), Vec<Rc<Tree>>>;

/// The outcome of a binary reordering event. Orientations are indices into `Orientation::ALL`.
#[derive(Clone, Copy)]
struct Outcome {
    /// The orientations in which the event has this outcome.
    agreeing: &'static [usize],
    /// The orientations in which it has the opposite outcome.
    opposing: &'static [usize],
}

impl Outcome {
    /// The event happens in the orientations `yes`, and does not happen in the orientations `no`.
    fn new(happens: bool, yes: &'static [usize], no: &'static [usize]) -> Self {
        let (agreeing, opposing) = if happens { (yes, no) } else { (no, yes) };
        Self { agreeing, opposing }
    }

    /// The outcome's relative frequency in `counts`, smoothed by `strength` pseudo-counts of
    /// `prior`.
    fn probability(self, counts: [f64; 5], strength: f64, prior: f64) -> f64 {
        let sum =
            |orientations: &[usize]| orientations.iter().map(|&index| counts[index]).sum::<f64>();
        (sum(self.agreeing) + strength * prior)
            / (sum(self.agreeing) + sum(self.opposing) + strength)
    }
}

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
    /// The subtrees, in target order.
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
        let visit = |symbols: &[Symbol], listed: hiero_grammar::Rules| {
            let word = |symbol: &Symbol| {
                symbol.word().map(|id| grammar.source_words().word(id).to_owned())
            };
            rules.extend(listed.map(|rule| Rule {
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
        // A word without a rule of its own gets a pass-through rule.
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

    /// All derivations of the sentence, or `None` if some span has more than `limit` trees.
    pub fn derivations(&self, limit: usize) -> Option<Vec<Derivation>> {
        let mut chart = Chart::new();
        for width in 1..=self.sentence.len() {
            for start in 0..=self.sentence.len() - width {
                chart.insert(
                    (start, start + width),
                    self.trees(start..start + width, &chart, limit)?,
                );
            }
        }
        Some(chart[&(0, self.sentence.len())].iter().map(|tree| self.derivation(tree)).collect())
    }

    /// All trees of `span`. The `chart` must already have those of all narrower spans.
    fn trees(&self, span: Range<usize>, chart: &Chart, limit: usize) -> Option<Vec<Rc<Tree>>> {
        let mut trees = Vec::new();
        for rule in &self.rules {
            // The cuts are the boundaries of the symbols, which cover consecutive spans.
            for cuts in (span.start..=span.end).combinations(rule.source.len() + 1) {
                let symbol_spans = rule
                    .source
                    .iter()
                    .zip(cuts.iter().tuple_windows().map(|(&start, &end)| start..end))
                    .collect_vec();
                if symbol_spans.iter().any(|(symbol, covered)| {
                    symbol.as_ref().is_some_and(|word| self.sentence[covered.clone()] != [word])
                }) {
                    continue;
                }
                let words = symbol_spans
                    .iter()
                    .filter(|(symbol, _)| symbol.is_some())
                    .map(|(_, covered)| covered.start)
                    .collect_vec();
                let mut gaps = symbol_spans
                    .iter()
                    .filter(|(symbol, _)| symbol.is_none())
                    .map(|(_, covered)| covered.clone())
                    .collect_vec();
                if rule.swapped {
                    gaps.reverse();
                }
                let (left, right) = (span.start..cuts[0], cuts[cuts.len() - 1]..span.end);
                // A phrase leaves the words on its two sides in either order. A rule with gaps must
                // begin the span, and may leave words on its right unless its last gap could take
                // them.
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
                    .map(|order| order.into_iter().filter(|child| !child.is_empty()).collect_vec())
                    .dedup()
                {
                    for children in order
                        .iter()
                        .map(|child| chart[&(child.start, child.end)].iter().cloned())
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

    fn derivation(&self, tree: &Tree) -> Derivation {
        let mut features = Features::new();
        let mut add =
            |name: &str, value: f64| *features.entry(name.to_owned()).or_default() += value;
        // The decoder applies the rules in preorder, so a node's index is its step.
        let nodes = tree.preorder();
        let step_of =
            |position: usize| nodes.iter().position(|node| node.words.contains(&position));
        for (step, node) in nodes.iter().enumerate() {
            node.rule.features.iter().for_each(|(name, value)| add(name, f64::from(*value)));
            shape_features(node, &mut add);
            let (first, last) = (node.words[0], node.words[node.words.len() - 1]);
            let later_step = |position: usize| {
                step_of(position).filter(|&later| later > step && node.span.contains(&position))
            };
            self.orientation_features(
                node,
                later_step(first.wrapping_sub(1)),
                later_step(last + 1),
                &mut add,
            );
        }
        let words =
            nodes.iter().flat_map(|node| &node.rule.target).map(String::as_str).collect_vec();
        for (lm, name) in self.lms.iter().zip(["LanguageModel", "LanguageModel2"]) {
            let score = lm.score_sentence(words.iter().copied());
            add(name, score.log10_probability);
            add(&format!("{name}Unknown"), score.oovs as f64);
        }
        let steps = (0..self.sentence.len()).filter_map(step_of).collect();
        Derivation { text: words.join(" "), features, steps }
    }

    /// `left` and `right` are the steps that translate the rule's neighbours, if those are still
    /// untranslated.
    fn orientation_features(
        &self,
        node: &Tree,
        left: Option<usize>,
        right: Option<usize>,
        add: &mut impl FnMut(&str, f64),
    ) {
        let grammar = self.grammar;
        let left_outcome = Outcome::new(left.is_some(), &[1, 3, 4], &[0, 2]);
        let right_outcome = Outcome::new(right.is_some(), &[2, 3, 4], &[0, 1]);
        let order = left.zip(right).map(|(left, right)| Outcome::new(left < right, &[3], &[4]));
        let log_probability = |counts: [u32; 5], outcome: Outcome, strength: f64| {
            let totals = grammar.orientation_totals().values().map(|count| count as f64);
            let totals = totals.collect::<Vec<_>>().try_into().unwrap();
            let prior = outcome.probability(totals, 2.0, 0.5);
            outcome.probability(counts.map(f64::from), strength, prior).ln()
        };
        let given_word = |position: usize, boundary, outcome| {
            self.sentence.get(position).map_or(0.0, |word| {
                let counts = grammar
                    .source_words()
                    .id(word)
                    .map(|word| grammar.boundary_counts(word, boundary));
                log_probability(counts.unwrap_or_default().0, outcome, 5.0)
            })
        };
        let (first, last) = (node.words[0], node.words[node.words.len() - 1]);
        add("RuleLeft", log_probability(node.rule.orientations, left_outcome, 1.0));
        add("RuleRight", log_probability(node.rule.orientations, right_outcome, 1.0));
        add(
            "RuleOrder",
            order.map_or(0.0, |order| log_probability(node.rule.orientations, order, 1.0)),
        );
        for (name, position, boundary, outcome) in [
            ("PreviousWordLeft", first.wrapping_sub(1), Boundary::Before, left_outcome),
            ("FirstWordLeft", first, Boundary::First, left_outcome),
            ("LastWordRight", last, Boundary::Last, right_outcome),
            ("NextWordRight", last + 1, Boundary::After, right_outcome),
        ] {
            add(name, given_word(position, boundary, outcome));
            add(
                "WordOrder",
                order.map_or(0.0, |order| given_word(position, boundary, order) / 4.0),
            );
        }
    }
}

/// Adds the features that depend only on the rule's shape and on positions.
fn shape_features(node: &Tree, add: &mut impl FnMut(&str, f64)) {
    add("RuleCount", 1.0);
    add("WordCount", node.rule.target.len() as f64);
    for earlier_child in node.children.iter().dropping_back(1) {
        add("BacktrackHeight", earlier_child.height() as f64);
        add("BacktrackWidth", earlier_child.span.len() as f64);
    }
    // Distortion sums the jumps from the span's start over the words and the children to its end.
    let edge = |position: usize| std::iter::once(position..position);
    let words = node.words.iter().map(|&word| word..word + 1);
    let visited = edge(node.span.start)
        .chain(words)
        .chain(node.children.iter().map(|child| child.span.clone()))
        .chain(edge(node.span.end));
    let distortion =
        visited.tuple_windows().map(|(a, b)| a.end.abs_diff(b.start)).sum::<usize>() as f64;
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
