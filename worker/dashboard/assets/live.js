// Keeps a list up to date. It is served in one file with enhance.js, whose `find` and `findAll` it uses.
const PULSE_MS = 4000;
const TIMEOUT_MS = 8000;

/** Keeps the rows that are there already, and with them whatever is focused or unfolded. */
function merge(region, fresh) {
  const focused = document.activeElement;
  let added = 0;
  for (const row of findAll('[id]', fresh)) {
    const shown = document.getElementById(row.id);
    if (shown) {
      findAll('time', shown).forEach((time, index) => {
        time.replaceWith(findAll('time', row)[index].cloneNode(true));
      });
      shown.classList.remove('fresh');
      row.replaceWith(shown);
    } else {
      row.classList.add('fresh');
      added += 1;
    }
  }
  region.replaceChildren(...fresh.childNodes);
  focused?.focus({ preventScroll: true });
  if (added > 0) find('[data-news]').textContent = `${added} new`;
}

async function fetchOrSignIn(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.redirected || response.status === 401) location.reload();
  if (!response.ok) throw new Error(`The server answered ${response.status}`);
  return response;
}

/** The list as the server has it now, if it has changed. */
async function fetchNews(region) {
  const { changed, next } = await (await fetchOrSignIn(region.dataset.live)).json();
  if (!changed) {
    region.dataset.live = next;
    return undefined;
  }
  const html = await (await fetchOrSignIn(location.href)).text();
  return find('.watched', new DOMParser().parseFromString(html, 'text/html'));
}

/** New rows at the top would push away what a reader who has scrolled is looking at. */
const wouldMoveRows = (region, fresh) => scrollY > 0 && find('[id]', region)?.id !== find('[id]', fresh)?.id;

async function keepLive(region, button) {
  let isLost = false;
  let news;

  // The choice is kept in the history entry, so that it holds after Back and a reload.
  const isPaused = () => history.state?.paused === true;
  const isHeld = () => isPaused() || !getSelection().isCollapsed;

  function status() {
    if (!region.dataset.live) return 'Continues on the next page';
    if (isPaused()) return 'Paused';
    if (isHeld()) return 'Paused while you select';
    if (isLost) return 'Reconnecting';
    return news ? 'New rows above' : 'Live';
  }

  function update() {
    if (news && !isHeld() && !wouldMoveRows(region, news)) {
      merge(region, news);
      region.dataset.live = news.dataset.live ?? '';
      news = undefined;
    }
    button.textContent = status();
    button.ariaPressed = String(!isPaused());
    button.classList.toggle('behind', status() !== 'Live');
  }

  button.addEventListener('click', () => {
    history.replaceState({ paused: !isPaused() }, '');
    update();
  });
  document.addEventListener('selectionchange', update);
  addEventListener('scroll', update);
  update();
  button.hidden = false;

  while (region.dataset.live) {
    await new Promise((wake) => setTimeout(wake, PULSE_MS));
    if (isHeld() || news || document.hidden || !region.dataset.live) continue;
    try {
      news = await fetchNews(region);
      isLost = false;
    } catch {
      isLost = true;
    }
    update();
  }
}

if (find('[data-live]')) keepLive(find('[data-live]'), find('[data-live-switch]'));
