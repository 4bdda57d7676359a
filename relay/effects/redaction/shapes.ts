// Secrets known by their own shape, or by their place in a URL.
import { endOf, type Finder, finderOf, reach, spansOf, startsWord } from './span.ts';
import { headAt } from './value.ts';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'g');

/** No ordinary word holds these, so they count wherever they stand. */
const UNMISTAKABLE = anyOf(
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/,
  /(?:gh[pour]_|github_pat_|glpat-|dop_v1_|shpat_|ya29\.|AIza)[\w-]{20}[\w-]*/,
  /(?:sk-ant-|whsec_|xox[a-z]-)[\w-]{16}[\w-]*/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Z0-9])/,
);

/** These also end ordinary words: `task-`, `laughs_`, `MSG.`. */
const PREFIX = anyOf(
  /(?:ghs_|npm_|pypi-|hf_|hg[a-z0-9]_|hvs\.)(?=[\w-]{20})/,
  /(?:sk-|[sr]k_(?:live|test)_|xapp-)(?=[\w-]{16})/,
  /SG\.[\w-]{8,100}\./,
);
const BODY = /[\w-]*/y;
const MIXED_BODY = /^[\w-]{0,20}?(?=[a-z\d]*[A-Z])(?=[A-Z\d]*[a-z])(?=[A-Za-z]*\d)[A-Za-z\d]{16}/;

const prefixedTokens: Finder = (text) =>
  spansOf(text, PREFIX, (match) =>
    startsWord(text, match.index) || MIXED_BODY.test(headAt(text, endOf(match)))
      ? { start: match.index, end: reach(text, BODY, endOf(match)) }
      : undefined,
  );

/** A first part with no others is matched too, so that it is passed over once. */
const WEB_TOKEN = /eyJ[\w-]{8}[\w-]*(\.[\w-]{8}[\w-]*\.[\w-]*)?/g;

/** A URL that was taken for a path has lost a slash. A port is no start of a password that holds a slash. */
const URL_PASSWORD =
  /:\/\/?(?!\[[\d:a-f]{2,39}\])[^\s/:@]{0,200}:([^\s/]+(?=@)|(?!\d{2,5}\/|\$[{(]|\$[A-Z_]+\/)(?:(?!:\/)[^\s"'@]){1,500}(?=@))/g;

/** A token in the user's place. A short name is a person's. */
const URL_USER = /:\/\/?((?=[\w.~+=%-]{20}|[a-z]{0,19}\d)[\w.~+=%-]{12}[\w.~+=%-]*)(?=(?::[^\s/@]{0,200})?@)/gi;

export const SHAPES: readonly Finder[] = [
  (text) => spansOf(text, UNMISTAKABLE, (match) => ({ start: match.index, end: endOf(match) })),
  prefixedTokens,
  (text) => spansOf(text, WEB_TOKEN, (match) => (match[1] ? { start: match.index, end: endOf(match) } : undefined)),
  finderOf(/hooks\.slack\.com\/services\/([\w/]+)/g),
  finderOf(URL_PASSWORD),
  finderOf(URL_USER),
];
