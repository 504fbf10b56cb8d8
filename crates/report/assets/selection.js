// Which sentences the browser lists, and in what order. Nothing here touches the page.

/** A case-insensitive pattern that finds `query` literally, or null if the query is blank. */
function searchPattern(query) {
  const literal = query.normalize('NFC').replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return query.trim() ? new RegExp(literal, 'iu') : null;
}

/**
 * By how much the chosen system beats `rival`, the system that it is compared against, on `line`.
 * The unit is hundredths of a point, and positive is better under every metric.
 */
function gain(data, { system, rival, metric }, line) {
  const score = (index) => data.systems[index].scores[metric][line];
  return (score(system) - score(rival)) * (data.metrics[metric].lowerIsBetter ? -1 : 1);
}

/** The indices of the systems whose translations are listed. */
function listedSystems(data, { system, rival, pairOnly }) {
  return [...data.systems.keys()].filter((index) => !pairOnly || index === system || index === rival);
}

/**
 * The indices of the lines that `choice`, the state of the controls, selects. Ties in the sort stay
 * in file order.
 */
function selectLines(data, choice) {
  const [system, rival] = [data.systems[choice.system], data.systems[choice.rival]];
  const systems = listedSystems(data, choice).map((index) => data.systems[index]);
  const texts = [data.source, ...data.references, ...systems.map(({ lines }) => lines)].filter(Boolean);
  const number = /^\s*#(\d+)\s*$/.exec(choice.query)?.[1];
  const isFound = (line) =>
    !choice.pattern || line + 1 === Number(number) || texts.some((text) => choice.pattern.test(text[line]));
  const isWanted = {
    all: () => true,
    different: (line) => system.lines[line] !== rival.lines[line],
    language: (line) => systems.some(({ wrongLanguage }) => wrongLanguage.has(line)),
  }[choice.filter];
  const key = {
    line: (line) => line,
    gain: (line) => -gain(data, choice, line),
    loss: (line) => gain(data, choice, line),
    difference: (line) => -Math.abs(gain(data, choice, line)),
    worst: (line) => system.scores[choice.metric][line] * (data.metrics[choice.metric].lowerIsBetter ? -1 : 1),
    length: (line) => -data.references[0][line].length,
  }[choice.order];
  const keys = system.lines.map((_, line) => key(line));
  return [...keys.keys()].filter((line) => isWanted(line) && isFound(line)).sort((a, b) => keys[a] - keys[b]);
}
