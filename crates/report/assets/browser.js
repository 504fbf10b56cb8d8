// The sentence browser and its controls. Only the current page of sentences is in the DOM.

const PAGE_SIZE = 20;

/**
 * Parses the JSON in a test set's section, and adds each system's label from the table of scores.
 */
function readSentences(section) {
  const data = JSON.parse(section.querySelector('script').textContent);
  const labels = section.querySelectorAll('.scores .label');
  data.detectsLanguages = data.systems[0].wrongLanguage !== null;
  data.systems.forEach((system, index) => {
    system.label = labels[index];
    system.wrongLanguage = new Map(system.wrongLanguage);
  });
  return data;
}

/**
 * Replaces the options of `select`. The selection is kept if it is still among them, and is
 * otherwise the index `fallback`.
 */
function setOptions(select, names, fallback) {
  const kept = names.indexOf(select.selectedOptions[0]?.textContent);
  select.replaceChildren(...names.map((name) => element('option', { dir: 'auto' }, name)));
  select.selectedIndex = kept < 0 ? fallback : kept;
}

class SentenceBrowser {
  constructor(root) {
    this.root = root;
    this.list = root.querySelector('#list');
    const form = root.querySelector('form');
    this.controls = form.elements;
    root.addEventListener('input', () => this.update());
    form.addEventListener('submit', (event) => {
      event.preventDefault();
      this.focus(0);
    });
    for (const button of root.querySelectorAll('[data-turn]')) {
      button.addEventListener('click', () => this.turnPage(Number(button.dataset.turn)));
    }
  }

  /** Shows the sentences of a test set's section. */
  open(section) {
    const data = (this.data = readSentences(section));
    const { system, rival, metric, filter, pairOnly } = this.controls;
    const names = data.systems.map(({ label }) => label.textContent);
    const bestSystem = section.querySelector('.scores td.best:first-of-type').parentNode.sectionRowIndex;
    const defaultSystem = bestSystem || Math.min(1, names.length - 1);
    setOptions(rival, names, 0);
    setOptions(system, names, defaultSystem);
    if (system.selectedIndex === rival.selectedIndex) [system.selectedIndex, rival.selectedIndex] = [defaultSystem, 0];
    setOptions(metric, data.metrics.map(({ label }) => label), 0);
    filter.querySelector('[value=language]').disabled = !data.detectsLanguages;
    if (filter.selectedOptions[0].disabled) filter.value = 'all';
    pairOnly.parentNode.hidden = names.length < 3;
    this.root.querySelector('#derivation-key').hidden = !data.systems.some((one) => one.derivations.length);
    this.update();
  }

  update() {
    const { query, system, rival, metric, order, filter, pairOnly } = this.controls;
    this.choice = {
      query: query.value,
      pattern: searchPattern(query.value),
      system: system.selectedIndex,
      rival: rival.selectedIndex,
      metric: metric.selectedIndex,
      order: order.value,
      filter: filter.value,
      pairOnly: pairOnly.checked,
    };
    this.lines = selectLines(this.data, this.choice);
    this.drawTally();
    this.drawPage(0);
  }

  /** Shows on how many of the selected sentences the chosen system wins, ties and loses. */
  drawTally() {
    const { data, choice, lines } = this;
    const tally = this.root.querySelector('#tally');
    tally.hidden = choice.system === choice.rival;
    const signs = lines.map((line) => Math.sign(gain(data, choice, line)));
    const [wins, ties, losses] = [1, 0, -1].map((sign) => signs.filter((one) => one === sign).length);
    const name = (index) => element('strong', {}, element('bdi', {}, data.systems[index].label.textContent));
    const bar = ([className, count]) => count > 0 && element('span', { className, style: `flex: ${count}` });
    tally.replaceChildren(
      `By sentence ${data.metrics[choice.metric].label}, `, name(choice.system), ' is better than ', name(choice.rival),
      ` on ${formatCount(wins)}, level on ${formatCount(ties)} and worse on ${formatCount(losses)}.`,
      element('div', { className: 'split' }, Object.entries({ wins, ties, losses }).map(bar)));
  }

  hasPage(page) {
    return page >= 0 && page * PAGE_SIZE < this.lines.length;
  }

  drawPage(page) {
    this.page = page;
    const start = page * PAGE_SIZE;
    const lines = this.lines.slice(start, start + PAGE_SIZE);
    this.list.replaceChildren(...lines.map((line) => drawSentence(this.data, this.choice, line)));
    this.root.querySelector('#status').textContent = lines.length
      ? `${formatCount(start + 1)}–${formatCount(start + lines.length)} of ${formatCount(this.lines.length)}`
      : 'No sentence matches.';
    // `ariaDisabled` is used because a button with `disabled` would lose the keyboard focus.
    for (const button of this.root.querySelectorAll('[data-turn]')) {
      button.ariaDisabled = String(!this.hasPage(page + Number(button.dataset.turn)));
    }
  }

  /** Moves by `offset` pages if there is such a page, and returns whether there was. */
  turnPage(offset) {
    if (!this.hasPage(this.page + offset)) return false;
    const isAtTop = this.root.querySelector('.pager').contains(document.activeElement);
    this.drawPage(this.page + offset);
    if (!isAtTop) this.focus(0);
    return true;
  }

  focus(index) {
    this.list.children[index]?.focus({ preventScroll: true });
    this.list.children[index]?.scrollIntoView({ block: 'nearest' });
  }

  /** Moves the focus to the next sentence or the previous, across pages. */
  move(offset) {
    const index = [...this.list.children].indexOf(document.activeElement.closest('.sentence'));
    if (index < 0) this.focus(0);
    else if (this.list.children[index + offset]) this.focus(index + offset);
    else if (this.turnPage(offset) && offset < 0) this.focus(PAGE_SIZE - 1);
  }

  toggleDerivations() {
    document.activeElement.closest('.sentence')?.querySelectorAll('button').forEach((button) => button.click());
  }
}
