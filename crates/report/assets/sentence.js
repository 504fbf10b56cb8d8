// One sentence of the browser: its source, its references and each system's translation.

const formatScore = (hundredths) => (hundredths / 100).toFixed(2);

function drawLine(kind, name, text, ...annotations) {
  return element('div', { className: `line ${kind}` },
    span('name', name),
    element('div', { className: 'text', dir: 'auto' }, text),
    span('facts', annotations));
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
    span('points', formatScore(system.scores[metric][line])));
}

/** Draws the chosen system's score minus that of the system that it is compared against. */
function drawDifference(data, choice, line) {
  const gained = gain(data, choice, line);
  const difference = data.metrics[choice.metric].lowerIsBetter ? -gained : gained;
  const sign = ['−', '', '+'][Math.sign(difference) + 1];
  const verdict = ['worse', 'similar', 'better'][Math.sign(gained) + 1];
  return span(`change ${verdict}`, sign + formatScore(Math.abs(difference)));
}

function drawSentence(data, choice, line) {
  const plain = (lines) => highlighted(lines[line], [], choice.pattern);
  const referenceName = (index) => (data.references.length > 1 ? `Reference ${index + 1}` : 'Reference');
  return element('li', { className: 'card sentence', tabIndex: -1 },
    element('header', {},
      span('number', `#${line + 1}`),
      choice.system !== choice.rival && drawDifference(data, choice, line)),
    data.source && drawLine('source', 'Source', plain(data.source)),
    data.references.map((lines, index) => drawLine('reference', referenceName(index), plain(lines))),
    listedSystems(data, choice).map((index) => drawOutput(data.systems[index], line, choice)));
}
