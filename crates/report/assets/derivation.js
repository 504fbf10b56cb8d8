// A derivation: a row for each rule and a column for each source word. The translation reads
// downwards on the left, indented as a tree, and each rule lies under the span that it was given.

const GAP_NAMES = ['X₁', 'X₂'];
const MAX_INDENTS = 12;

function overWords(node, start, end) {
  node.style.gridColumn = `${start + 2} / ${end + 2}`;
  return node;
}

function drawRule(words, [depth, said, [start, end], gaps, glued]) {
  // Gaps come in target order, and are numbered in source order.
  const name = (gap) => GAP_NAMES[gaps.filter((other) => other[0] < gap[0]).length] ?? 'X';
  const indents = Array.from({ length: Math.min(depth, MAX_INDENTS) }, () => span('indent'));
  const target = said ? element('bdi', {}, shown(said)) : span('slot', '∅');
  const cells = [
    span('said', indents, target, gaps.map((gap) => span('slot', name(gap)))),
    ...gaps.map((gap) => overWords(span('gap', name(gap)), ...gap)),
    ...glued.map((rest) => overWords(span('glued'), ...rest)),
  ];
  const children = [...gaps, ...glued];
  for (let at = start; at < end; at++) {
    if (children.some(([from, to]) => from <= at && at < to)) continue;
    cells.push(overWords(span('own', shown(words[at])), at, at + 1));
  }
  return element('div', { role: 'listitem' }, cells);
}

function drawDerivation({ source, rows }) {
  const words = source.split(' ');
  const header = words.map((word, at) => overWords(span('', shown(word)), at, at + 1));
  const rules = element('div', { className: 'rules', role: 'list' },
    element('div', { role: 'listitem' }, span('said', element('bdi', {}, 'Translation ↓')), header),
    rows.map((row) => drawRule(words, row)));
  rules.style.gridTemplateColumns = `repeat(${words.length + 1}, max-content)`;
  return element('div', { className: 'derivation' },
    // The first source word sets the direction, since a `bdi` does not count.
    element('div', { className: 'scroll', dir: 'auto' }, rules),
    element('p', { className: 'hint key' },
      'Each row is a rule: boxed source words give the bold words. ' +
      'The rows indented below it fill its dashed gaps, and dots are left for later.'));
}
