// Draws a derivation as a grid, with a row for each rule and a column for each source word. The
// first column has each rule's target words, indented by depth, so the translation reads downwards.
// The rest of the row shows the source span that the rule was applied to.

const GAP_NAMES = ['X₁', 'X₂'];
const MAX_INDENTS = 12;

/** Puts `node` in the grid columns of the source words from `start` up to `end`. */
function placeOverWords(node, start, end) {
  node.style.gridColumn = `${start + 2} / ${end + 2}`;
  return node;
}

/** Draws one row. The array is a serialized `Row` of src/derivation.rs. */
function drawRule(words, [depth, targetWords, [start, end], gaps, glued]) {
  // Gaps come in target order, and are numbered in source order.
  const name = (gap) => GAP_NAMES[gaps.filter((other) => other[0] < gap[0]).length] ?? 'X';
  const indents = Array.from({ length: Math.min(depth, MAX_INDENTS) }, () => span('indent'));
  const target = targetWords ? element('bdi', {}, visibleText(targetWords)) : span('slot', '∅');
  const cells = [
    span('said', indents, target, gaps.map((gap) => span('slot', name(gap)))),
    ...gaps.map((gap) => placeOverWords(span('gap', name(gap)), ...gap)),
    ...glued.map((rest) => placeOverWords(span('glued'), ...rest)),
  ];
  const children = [...gaps, ...glued];
  for (let position = start; position < end; position++) {
    if (children.some(([from, to]) => from <= position && position < to)) continue;
    cells.push(placeOverWords(span('own', visibleText(words[position])), position, position + 1));
  }
  return element('div', { role: 'listitem' }, cells);
}

function drawDerivation({ source, rows }) {
  const words = source.split(' ');
  const header = words.map((word, position) => placeOverWords(span('', visibleText(word)), position, position + 1));
  const rules = element('div', { className: 'rules', role: 'list' },
    element('div', { role: 'listitem' }, span('said', element('bdi', {}, 'Translation ↓')), header),
    rows.map((row) => drawRule(words, row)));
  rules.style.gridTemplateColumns = `repeat(${words.length + 1}, max-content)`;
  return element('div', { className: 'derivation' },
    // The first source word sets the text direction, since `dir="auto"` skips text inside a `bdi`.
    element('div', { className: 'scroll', dir: 'auto' }, rules),
    element('p', { className: 'hint key' },
      'Each row is a rule: boxed source words give the bold words. ' +
      'The rows indented below it fill its dashed gaps, and dots are left for later.'));
}
