// After the hook has seen a command, Gemini takes `bash -c`, `cmd /c` or `pwsh -Command` off its front and gives the
// rest to bash. So `cmd /c touch F` writes F on a machine that has no cmd, and so does `bash -c touch F`.

/** Gemini takes off this many, one inside the other. */
const MAX_WRAPPERS = 5;

/** A program's name at the start, with any folder before it, bare or in quotes. */
const program = (name: string): string =>
  String.raw`^(?:(?!["'])(?:\S*[/\\])?${name}|"(?:[^"]*[/\\])?${name}"|'(?:[^']*[/\\])?${name}')`;

const POSIX = /^(?!["'])(?:[^\s\\]*\/)?(?:ba|z)?sh\s+-c\s+/i;
const CMD = new RegExp(String.raw`${program(String.raw`cmd(?:\.exe)?`)}(?:\s+/[ds])*\s+/c\s+`, 'i');
const POWERSHELL = new RegExp(
  String.raw`${program(String.raw`(?:pwsh|powershell)(?:\.exe)?`)}(?:\s+-no(?:l|logo|p|profile|ni|ninteractive))*\s+-c(?:ommand)?\s+`,
  'i',
);

/** Each of these gives the text inside a wrapper's quotes, or undefined where Gemini leaves the wrapper on. */
type Unquote = (rest: string) => string | undefined;

const singleQuoted: Unquote = (rest) => /^'([^']*)'$/.exec(rest)?.[1];

const POSIX_PART = /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\(.)/gs;
const POSIX_WORD = new RegExp(String.raw`[|&;()<>]|(?:${POSIX_PART.source}|[^\s"'|&;()<>])+`, 'gs');

const unquotePosix: Unquote = (rest) => {
  if (rest.startsWith("'")) return singleQuoted(rest);
  if (!rest.startsWith('"')) return /^(?:[-+]|\$['"]|\d*[<>])/.test(rest) ? undefined : rest;
  if (!rest.endsWith('"')) return undefined;
  // Gemini passes over a quote that has no partner, and leaves the wrapper on several words.
  const [word = '', ...others] = rest.match(POSIX_WORD) ?? [];
  if (others.length > 0) return undefined;
  return word
    .replace(POSIX_PART, (_, double, single, escaped) => double?.replace(/\\(["\\$])/g, '$1') ?? single ?? escaped)
    .replace(/\$\{(\w+)\}/g, '$$$1');
};

const BACKTICK_ESCAPES: Record<string, string> = {
  0: '\0',
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** Windows halves the backslashes before a quote, and takes `\"` and `""` for a quote. `special` finds those. */
function doubleQuoted(rest: string, special: RegExp): string | undefined {
  let isWhole = true;
  const inside = rest.slice(1, -1).replace(special, (found) => {
    if (found.startsWith('`')) return BACKTICK_ESCAPES[found.slice(1)] ?? found.slice(1);
    if (found.startsWith('$')) return found;
    const backslashes = found.lastIndexOf('\\') + 1;
    const quotes = found.length - backslashes;
    if (quotes === 1 && backslashes % 2 === 0) isWhole = false;
    return '\\'.repeat(backslashes >> 1) + (quotes > 0 ? '"' : '');
  });
  return isWhole ? inside : undefined;
}

const CMD_SPECIAL = /(?<!\\)(?:\\\\)*(?:\\"|""?|$)/g;
const POWERSHELL_SPECIAL = /`.|\$\{(?:[^`}]|`.)*\}?|(?<!(?<!`)\\)(?:\\\\)*(?:\\["“”„]|["“”„]{1,2}|$)/gs;

const unquoteCmd: Unquote = (rest) => {
  if (rest.startsWith("'")) return singleQuoted(rest);
  return /^".*"$/s.test(rest) ? doubleQuoted(rest, CMD_SPECIAL) : rest;
};

const unquotePowerShell: Unquote = (rest) => {
  if (/^["“”„].*["“”„]$/s.test(rest)) return doubleQuoted(rest, POWERSHELL_SPECIAL);
  if (!/^['‘’‚‛]/.test(rest)) return rest;
  return /^.((?:[^'‘’‚‛]|['‘’‚‛]{2})*)['‘’‚‛]$/.exec(rest)?.[1]?.replace(/(['‘’‚‛])./g, '$1');
};

const WRAPPERS: [RegExp, Unquote][] = [
  [POSIX, unquotePosix],
  [CMD, unquoteCmd],
  [POWERSHELL, unquotePowerShell],
];

function unwrapped(command: string): string | undefined {
  const [opening, unquote] = WRAPPERS.find(([pattern]) => pattern.test(command)) ?? [];
  return opening && unquote?.(command.replace(opening, ''))?.trim();
}

/** The shell reader finds the same steps inside this wrapper by itself, and they must not count twice. */
const isReadAlike = (wrapper: string): boolean => /^(?:ba|z)?sh -c (?:'[^']*'|"[^"$`\\]*")$/.test(wrapper);

/**
 * The command as it was sent, and what is left as each wrapper comes off. All are judged, since a rule may name the
 * wrapper, and since Gemini keeps some wrappers that hold a substitution.
 */
export function commandsMeant(sent: string): string[] {
  const commands = [sent];
  let outer = sent.trim();
  for (let depth = 0; depth < MAX_WRAPPERS; depth++) {
    const inner = unwrapped(outer);
    if (!inner) break;
    if (!isReadAlike(outer)) commands.push(inner);
    outer = inner;
  }
  return commands;
}
