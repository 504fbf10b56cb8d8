// Elements and users' text. Strings only ever become text nodes, never markup.

/** An element with the given properties. Children that are false or null are left out. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child !== false && child != null) node.append(child);
  return node;
}

const span = (className, ...children) => element('span', { className }, ...children);

/** Controls other than the tab, line separators, and marks that override the direction. */
const OBEYED = /([\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e])/;

/** `text` as nodes, with a box for each character that would otherwise be obeyed or unseen. */
function shown(text) {
  const code = (character) => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  const box = (character) => element('span', { className: 'control', dir: 'ltr' }, `U+${code(character)}`);
  const nodes = text.split(OBEYED).map((part, i) => (i % 2 ? box(part) : part));
  return nodes.filter((node) => node !== '');
}

/** Cuts `start` to `end` at the sorted `edges`, into [start, end, whether it is between a pair]. */
function pieces(start, end, edges) {
  const cuts = [start, ...edges.map((edge) => Math.min(Math.max(edge, start), end)), end];
  return cuts.slice(1).map((to, i) => [cuts[i], to, i % 2 === 1]).filter(([from, to]) => from < to);
}

/** `text` as nodes, with the stretches between the edges `matches` and the finds of `pattern` marked. */
function highlighted(text, matches, pattern) {
  const finds = pattern ? [...text.matchAll(new RegExp(pattern, 'giu'))] : [];
  const found = finds.flatMap((find) => [find.index, find.index + find[0].length]);
  return pieces(0, text.length, matches).flatMap(([start, end, isMatch]) => {
    const nodes = pieces(start, end, found).flatMap(([from, to, isFound]) => {
      const part = shown(text.slice(from, to));
      return isFound ? element('mark', {}, part) : part;
    });
    return isMatch ? span('match', nodes) : nodes;
  });
}

const counted = (number) => number.toLocaleString('en');
