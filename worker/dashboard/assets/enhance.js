// Every page works without this. It adds filters that apply themselves, copying, sign-in by link, and keeps one's place.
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
  if (address) history.replaceState(history.state, '', address);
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

/** Back restores what was in the fields when the page was left, which is not what the page shows. */
function resetFilters() {
  for (const form of findAll('[data-filters]')) form.reset();
}

/** The link up to a list leads to that list as it was last seen in this tab. */
function rememberLists() {
  sessionStorage.setItem(`list ${location.pathname}`, location.search);
  const parent = find('a.parent');
  if (parent) parent.search = sessionStorage.getItem(`list ${parent.pathname}`) ?? parent.search;
}

/** The page that follows a form opens where the form was, so that the same row stays under the pointer. */
function keepScrollAcrossForms() {
  const key = `scroll ${location.pathname}`;
  if (find('.after-form')) scrollTo(0, Number(sessionStorage.getItem(key)));
  sessionStorage.removeItem(key);
  addEventListener('submit', () => sessionStorage.setItem(key, String(scrollY)));
}

/** The second click of a double click can land on a question or a page that the first one opened. */
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest('form[method=post] button')) event.preventDefault();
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
addEventListener('pageshow', resetFilters);
addEventListener('pageshow', rememberLists);
addEventListener('click', ignoreSecondClick);
keepScrollAcrossForms();
