// Starts the page: the theme, the legends, the choice of direction and the keys.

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

/** Shows one test set at a time, and returns a function that moves on by so many. */
function startDirections(sections, browser) {
  const select = document.getElementById('direction');
  const links = document.querySelectorAll('.overview a');
  let current;
  const show = (place) => {
    if (place === current) return;
    current = place;
    sections.forEach((section, other) => (section.hidden = other !== place));
    links.forEach((link, other) => (link.ariaCurrent = String(other === place)));
    if (select) select.selectedIndex = place;
    browser.open(sections[place]);
  };
  // The address names the direction, so that a reload or a link comes back to it.
  const choose = (place) => {
    if (place === current) return;
    const wasReading = browser.list.contains(document.activeElement);
    show(place);
    history.replaceState(null, '', `#${sections[place].id}`);
    if (wasReading) browser.focus(0);
  };
  const addressed = () => sections.findIndex((section) => `#${section.id}` === location.hash);
  show(Math.max(addressed(), 0));
  addEventListener('hashchange', () => addressed() >= 0 && show(addressed()));
  select?.addEventListener('change', () => choose(select.selectedIndex));
  links.forEach((link, place) => link.addEventListener('click', () => show(place)));
  return (step) => choose((current + step + sections.length) % sections.length);
}

function startKeys(browser, moveDirection) {
  const actions = new Map([
    ['/', () => browser.controls.query.focus()],
    ['j', () => browser.move(1)],
    ['k', () => browser.move(-1)],
    ['n', () => browser.turn(1)],
    ['p', () => browser.turn(-1)],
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
