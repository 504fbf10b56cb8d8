// Which sentences the browser lists, and in what order. Nothing here touches the page.

/** The pattern that finds `query` as it is written, in any case, or null for an empty one. */
function searchPattern(query) {
  const literal = query.normalize('NFC').replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return query.trim() ? new RegExp(literal, 'iu') : null;
}

/** In hundredths, by how much the chosen system is better than its rival on `line`. */
function gain(data, { system, rival, metric }, line) {
  const score = (place) => data.systems[place].scores[metric][line];
  return (score(system) - score(rival)) * (data.metrics[metric].lowerIsBetter ? -1 : 1);
}

/** The places of the systems whose translations are listed. */
function listedSystems(data, { system, rival, pairOnly }) {
  return [...data.systems.keys()].filter((place) => !pairOnly || place === system || place === rival);
}

/** The numbers of the lines that `choice` asks for, counted from 0. Ties stay in file order. */
function selectLines(data, choice) {
  const [system, rival] = [data.systems[choice.system], data.systems[choice.rival]];
  const systems = listedSystems(data, choice).map((place) => data.systems[place]);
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
