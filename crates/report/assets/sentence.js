// One sentence of the browser: its source, its references and each system's translation.

const points = (hundredths) => (hundredths / 100).toFixed(2);

function drawLine(kind, name, text, ...facts) {
  return element('div', { className: `line ${kind}` },
    span('name', name),
    element('div', { className: 'text', dir: 'auto' }, text),
    span('facts', facts));
}

/** A button that draws the derivation below its line when it is first asked for. */
function derivationButton(derivation) {
  const button = element('button', { type: 'button', ariaExpanded: 'false' }, 'Derivation');
  let drawing;
  button.addEventListener('click', () => {
    drawing ??= drawDerivation(derivation);
    if (drawing.isConnected) drawing.remove();
    else button.closest('.line').append(drawing);
    button.ariaExpanded = String(drawing.isConnected);
  });
  return button;
}

function drawOutput(system, line, { metric, pattern }) {
  const [language, derivation] = [system.wrongLanguage.get(line), system.derivations[line]];
  const colour = system.label.classList[1];
  return drawLine(`output ${colour}`, system.label.cloneNode(true),
    highlighted(system.lines[line], system.matches[line], pattern),
    language != null && span('tag', 'language: ', element('bdi', {}, language)),
    derivation?.rows.length > 0 && derivationButton(derivation),
    span('points', points(system.scores[metric][line])));
}

/** The chosen system's score less its rival's. */
function drawDifference(data, choice, line) {
  const gained = gain(data, choice, line);
  const difference = data.metrics[choice.metric].lowerIsBetter ? -gained : gained;
  const sign = ['−', '', '+'][Math.sign(difference) + 1];
  const verdict = ['worse', 'similar', 'better'][Math.sign(gained) + 1];
  return span(`change ${verdict}`, sign + points(Math.abs(difference)));
}

function drawSentence(data, choice, line) {
  const plain = (lines) => highlighted(lines[line], [], choice.pattern);
  const referenceName = (place) => (data.references.length > 1 ? `Reference ${place + 1}` : 'Reference');
  return element('li', { className: 'card sentence', tabIndex: -1 },
    element('header', {},
      span('number', `#${line + 1}`),
      choice.system !== choice.rival && drawDifference(data, choice, line)),
    data.source && drawLine('source', 'Source', plain(data.source)),
    data.references.map((lines, place) => drawLine('reference', referenceName(place), plain(lines))),
    listedSystems(data, choice).map((place) => drawOutput(data.systems[place], line, choice)));
}
