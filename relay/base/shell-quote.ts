/** One word to a POSIX shell, whatever it holds. */
export const shellQuote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** What a shell would take for an assignment or a keyword where a program's name is meant. */
const SYNTAX = /=|^(?:if|then|elif|else|fi|for|select|while|until|do|done|case|in|esac|function|time|coproc)$/;

/** A line that a shell reads as exactly these words. */
export const commandLine = (argv: readonly string[]): string =>
  argv
    .map(shellQuote)
    .map((word, index) => (index === 0 && word[0] !== "'" && SYNTAX.test(word) ? `'${word}'` : word))
    .join(' ');
