// The sentence browser: its controls, and the one page of sentences that is in the document.

const PAGE_SIZE = 20;

/** The data of a test set's section, with each system's label from its table of scores. */
function readSentences(section) {
  const data = JSON.parse(section.querySelector('script').textContent);
  const labels = section.querySelectorAll('.scores .label');
  data.knowsLanguages = data.systems[0].wrongLanguage !== null;
  data.systems.forEach((system, place) => {
    system.label = labels[place];
    system.wrongLanguage = new Map(system.wrongLanguage);
  });
  return data;
}

/** Gives `select` these options, and keeps its choice if that is still among them. */
function offer(select, names, fallback) {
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
      button.addEventListener('click', () => this.turn(Number(button.dataset.turn)));
    }
  }

  /** Shows the sentences of a test set's section. */
  open(section) {
    const data = (this.data = readSentences(section));
    const { system, rival, metric, filter, pairOnly } = this.controls;
    const names = data.systems.map(({ label }) => label.textContent);
    const leader = section.querySelector('.scores td.best:first-of-type').parentNode.sectionRowIndex;
    const challenger = leader || Math.min(1, names.length - 1);
    offer(rival, names, 0);
    offer(system, names, challenger);
    if (system.selectedIndex === rival.selectedIndex) [system.selectedIndex, rival.selectedIndex] = [challenger, 0];
    offer(metric, data.metrics.map(({ label }) => label), 0);
    filter.querySelector('[value=language]').disabled = !data.knowsLanguages;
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

  drawTally() {
    const { data, choice, lines } = this;
    const tally = this.root.querySelector('#tally');
    tally.hidden = choice.system === choice.rival;
    const signs = lines.map((line) => Math.sign(gain(data, choice, line)));
    const [wins, ties, losses] = [1, 0, -1].map((sign) => signs.filter((one) => one === sign).length);
    const name = (place) => element('strong', {}, element('bdi', {}, data.systems[place].label.textContent));
    const part = ([className, count]) => count > 0 && element('span', { className, style: `flex: ${count}` });
    tally.replaceChildren(
      `By sentence ${data.metrics[choice.metric].label}, `, name(choice.system), ' is better than ', name(choice.rival),
      ` on ${counted(wins)}, level on ${counted(ties)} and worse on ${counted(losses)}.`,
      element('div', { className: 'split' }, Object.entries({ wins, ties, losses }).map(part)));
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
      ? `${counted(start + 1)}–${counted(start + lines.length)} of ${counted(this.lines.length)}`
      : 'No sentence matches.';
    // A button that was truly disabled would lose the keyboard's focus.
    for (const button of this.root.querySelectorAll('[data-turn]')) {
      button.ariaDisabled = String(!this.hasPage(page + Number(button.dataset.turn)));
    }
  }

  /** Goes `step` pages on, if there is such a page, and says whether there was. */
  turn(step) {
    if (!this.hasPage(this.page + step)) return false;
    const isAtTop = this.root.querySelector('.pager').contains(document.activeElement);
    this.drawPage(this.page + step);
    if (!isAtTop) this.focus(0);
    return true;
  }

  focus(place) {
    this.list.children[place]?.focus({ preventScroll: true });
    this.list.children[place]?.scrollIntoView({ block: 'nearest' });
  }

  /** Moves the focus to the next sentence or the previous, across pages. */
  move(step) {
    const place = [...this.list.children].indexOf(document.activeElement.closest('.sentence'));
    if (place < 0) this.focus(0);
    else if (this.list.children[place + step]) this.focus(place + step);
    else if (this.turn(step) && step < 0) this.focus(PAGE_SIZE - 1);
  }

  toggleDerivations() {
    document.activeElement.closest('.sentence')?.querySelectorAll('button').forEach((button) => button.click());
  }
}
