export const MARK = '[redacted]';

/** Secrets known by their shape. Each starts with fixed text, so the search stays linear. */
const TOKENS = new RegExp(
  [
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,40}-----|$)/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|dop_v1_|shpat_|hg[a-z0-9]_|hvs\.|ya29\.|AIza)[\w-]{20,}/,
    /\b(?:sk-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-)[\w-]{16,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /(?<![\w-])(?:eyJ[\w-]{8,}|SG)\.[\w-]{8,}\.[\w-]*/,
    /(?<=hooks\.slack\.com\/services\/)[\w/]+/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

const VALUE = String.raw`(?:"[^"\n]{1,4096}"|'[^'\n]{1,4096}'|["']?[^\s"'&;|]+)`;
const SECRET_NAME =
  '(?:pass(?:word|wd|phrase)|_pass|_pwd|secret|token|(?:api|access|private|secret|account|signing)[_-]?key|credentials?)';

/** Secrets known by what introduces them. Group 1 is kept. */
const INTRODUCED = [
  new RegExp(
    String.raw`(${SECRET_NAME}(?:[_-][a-z0-9]{1,20}){0,3}\\?["']?[ \t]{0,4}[=:][ \t]{0,4}\\?)(?![$=:/])${VALUE}`,
    'gi',
  ),
  new RegExp(String.raw`((?:--(?:[a-z]{1,20}-){0,3}|aws_[a-z_]{0,20})${SECRET_NAME}[ \t]{1,4})(?![$-])${VALUE}`, 'gi'),
  new RegExp(String.raw`(\b(?:curl|wget)\b[^\n|;&]{0,300}?[ \t](?:-u|--user)[ =]?)${VALUE}`, 'g'),
  new RegExp(
    String.raw`(\b(?:mysql\w{0,10}|mariadb)\b[^\n|;&]{0,300}?[ \t]-p|\b(?:sshpass|login)\b[^\n|;&]{0,300}?[ \t]-p ?)${VALUE}`,
    'g',
  ),
  /(\bauthorization["']?:[ \t]{0,4}["']?(?:[a-z]{3,12} )?|\bbearer )(?!\$)[\w.~+/=-]{8,}/gi,
  /(\bcookie:[ \t]{0,4})[^\n"']+/gi,
  // A URL that was taken for a path has lost a slash.
  /(:\/\/?[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)/g,
];

/** By the policy that names them. They hold for the whole process, so that no writer of text can forget them. */
const OWN = new Map<string, (text: string) => string>();

export function setOwnRedaction(policyPath: string, redactOwn: ((text: string) => string) | undefined): void {
  if (redactOwn) OWN.set(policyPath, redactOwn);
  else OWN.delete(policyPath);
}

/** Replaces secrets of the common kinds, and those that policies name. A secret with no shape and no label stays. */
export function redact(text: string): string {
  let kept = text;
  for (const redactOwn of OWN.values()) kept = redactOwn(kept);
  kept = kept.replace(TOKENS, MARK);
  for (const pattern of INTRODUCED) kept = kept.replace(pattern, `$1${MARK}`);
  return kept;
}

export function truncate(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return maxLength < 1 ? '' : `${text.slice(0, maxLength - 1).toWellFormed()}…`;
}

/** Text fit to be kept. Redaction comes first, since half a secret no longer looks like one. */
export const excerpt = (text: string, maxLength: number): string => truncate(redact(text), maxLength);
