// Every page works without this. It adds live lists, filters that apply themselves, copying, and sign-in by link.
const PULSE_MS = 4000;

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];

/** The token is in the fragment, which is never sent, and leaves the history at once. */
function signInByLink() {
  const form = find('[data-sign-in]');
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!form || !token) return;
  history.replaceState(null, '', location.pathname + location.search);
  form.elements.token.value = token;
  form.submit();
}

/** A page that answered a form takes the address of the form's page, so that a reload does not send it again. */
function settleAddress() {
  const address = find('[data-address]')?.dataset.address;
  if (address) history.replaceState(null, '', address);
}

function applyFiltersOnChange(form) {
  form.addEventListener('formdata', ({ formData }) => {
    for (const [name, value] of [...formData]) if (value === '') formData.delete(name);
  });
  // Arrow keys change a closed menu at every step, so from the keyboard it is the button that applies.
  let byKeyboard = false;
  form.addEventListener('keydown', () => {
    byKeyboard = true;
  });
  form.addEventListener('pointerdown', () => {
    byKeyboard = false;
  });
  form.addEventListener('change', ({ target }) => {
    if (target.matches('select') && !byKeyboard) form.requestSubmit();
  });
}

function offerCopy(button) {
  button.hidden = !navigator.clipboard;
  button.addEventListener('click', async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = 'Copied';
  });
}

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
  const response = await fetch(address);
  if (response.redirected || response.status === 401) location.reload();
  if (!response.ok) throw new Error(`The server answered ${response.status}`);
  return response;
}

async function refresh(region) {
  const { changed, next } = await (await fetchOrSignIn(region.dataset.live)).json();
  if (changed) {
    const page = new DOMParser().parseFromString(await (await fetchOrSignIn(location.href)).text(), 'text/html');
    merge(region, find('.watched', page));
  }
  region.dataset.live = next;
}

async function keepLive(region, button) {
  const isOn = () => button.ariaPressed === 'true';
  button.hidden = false;
  button.addEventListener('click', () => {
    button.ariaPressed = String(!isOn());
  });
  while (true) {
    await new Promise((wake) => setTimeout(wake, PULSE_MS));
    if (!isOn() || document.hidden || !getSelection().isCollapsed) continue;
    const reached = await refresh(region).then(
      () => true,
      () => false,
    );
    button.textContent = reached ? 'Live' : 'Reconnecting';
    button.classList.toggle('lost', !reached);
  }
}

function focusSearchOnSlash(event) {
  const search = find('input[type=search]');
  if (event.key !== '/' || !search || event.target.matches('input, select')) return;
  event.preventDefault();
  search.select();
  search.focus();
}

signInByLink();
addEventListener('hashchange', signInByLink);
settleAddress();
findAll('[data-filters]').forEach(applyFiltersOnChange);
findAll('[data-copy]').forEach(offerCopy);
addEventListener('keydown', focusSearchOnSlash);
if (find('[data-live]')) keepLive(find('[data-live]'), find('[data-live-switch]'));
