// Helpers that build elements and display users' text. Strings only ever become text nodes, never
// markup.

/** An element with the given properties. Children that are false or null are left out. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child !== false && child != null) node.append(child);
  return node;
}

const span = (className, ...children) => element('span', { className }, ...children);

/** Control characters other than the tab, line separators, and bidirectional overrides. */
const CONTROL_CHARACTER = /([\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e])/;

/** Converts `text` to nodes. Each control character becomes a box that shows its code point. */
function visibleText(text) {
  const code = (character) => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
  const box = (character) => element('span', { className: 'control', dir: 'ltr' }, `U+${code(character)}`);
  const nodes = text.split(CONTROL_CHARACTER).map((part, i) => (i % 2 ? box(part) : part));
  return nodes.filter((node) => node !== '');
}

/**
 * Splits the range from `start` to `end` at the sorted `boundaries`, which alternately open and
 * close a span. Returns [from, to, whether it is inside a span] for each non-empty range.
 */
function splitRange(start, end, boundaries) {
  const cuts = [start, ...boundaries.map((boundary) => Math.min(Math.max(boundary, start), end)), end];
  return cuts.slice(1).map((to, i) => [cuts[i], to, i % 2 === 1]).filter(([from, to]) => from < to);
}

/**
 * Converts `text` to nodes, and marks both the spans that match the reference, whose boundaries are
 * `matches`, and the hits of the search `pattern`.
 */
function highlighted(text, matches, pattern) {
  const hits = pattern ? [...text.matchAll(new RegExp(pattern, 'giu'))] : [];
  const hitBoundaries = hits.flatMap((hit) => [hit.index, hit.index + hit[0].length]);
  return splitRange(0, text.length, matches).flatMap(([start, end, isMatch]) => {
    const nodes = splitRange(start, end, hitBoundaries).flatMap(([from, to, isHit]) => {
      const part = visibleText(text.slice(from, to));
      return isHit ? element('mark', {}, part) : part;
    });
    return isMatch ? span('match', nodes) : nodes;
  });
}

const formatCount = (number) => number.toLocaleString('en');
