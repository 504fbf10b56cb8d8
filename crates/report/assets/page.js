// Initializes the page: the theme, the legends, the choice of direction and the keyboard shortcuts.

function startTheme() {
  const button = document.getElementById('theme');
  const system = matchMedia('(prefers-color-scheme: dark)');
  const setDark = (isDark) => {
    button.ariaPressed = String(isDark);
    document.documentElement.style.colorScheme = isDark ? 'dark' : 'light';
  };
  button.ariaPressed = String(system.matches);
  system.addEventListener('change', () => setDark(system.matches));
  button.addEventListener('click', () => setDark(button.ariaPressed !== 'true'));
}

/** Pointing at a legend's entry, or moving the focus to it, dims the other lines. */
function startLegends() {
  for (const entry of document.querySelectorAll('.legend > *')) {
    const dim = (isOn) => () => {
      for (const series of entry.closest('.charts').querySelectorAll('.series')) {
        series.classList.toggle('dimmed', isOn && series.dataset.name !== entry.textContent);
      }
    };
    Object.assign(entry, { onpointerenter: dim(true), onfocus: dim(true), onpointerleave: dim(false), onblur: dim(false) });
  }
}

/**
 * Shows one test set at a time, and returns a function that moves by a given number of test sets.
 */
function startDirections(sections, browser) {
  const select = document.getElementById('direction');
  const links = document.querySelectorAll('.overview a');
  let current;
  const show = (index) => {
    if (index === current) return;
    current = index;
    sections.forEach((section, other) => (section.hidden = other !== index));
    links.forEach((link, other) => (link.ariaCurrent = String(other === index)));
    if (select) select.selectedIndex = index;
    browser.open(sections[index]);
  };
  // The URL's fragment names the direction, so that a reload or a link returns to it.
  const choose = (index) => {
    if (index === current) return;
    const wasReading = browser.list.contains(document.activeElement);
    show(index);
    history.replaceState(null, '', `#${sections[index].id}`);
    if (wasReading) browser.focus(0);
  };
  const indexInUrl = () => sections.findIndex((section) => `#${section.id}` === location.hash);
  show(Math.max(indexInUrl(), 0));
  addEventListener('hashchange', () => indexInUrl() >= 0 && show(indexInUrl()));
  select?.addEventListener('change', () => choose(select.selectedIndex));
  links.forEach((link, index) => link.addEventListener('click', () => show(index)));
  return (offset) => choose((current + offset + sections.length) % sections.length);
}

function startKeys(browser, moveDirection) {
  const actions = new Map([
    ['/', () => browser.controls.query.focus()],
    ['j', () => browser.move(1)],
    ['k', () => browser.move(-1)],
    ['n', () => browser.turnPage(1)],
    ['p', () => browser.turnPage(-1)],
    ['d', () => browser.toggleDerivations()],
    [']', () => moveDirection(1)],
    ['[', () => moveDirection(-1)],
  ]);
  addEventListener('keydown', (event) => {
    // Many keyboards type the brackets with Alt, or with AltGr, which is reported as Ctrl and Alt.
    const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && /\w/.test(event.key));
    const isTyping = event.target.matches('input[type=search], select');
    if (isShortcut || isTyping || !actions.has(event.key)) return;
    event.preventDefault();
    actions.get(event.key)();
  });
}

document.documentElement.classList.add('has-script');
startTheme();
startLegends();
const testSets = [...document.querySelectorAll('.test-set')];
if (testSets.length) {
  const browser = new SentenceBrowser(document.getElementById('sentences'));
  startKeys(browser, startDirections(testSets, browser));
}
