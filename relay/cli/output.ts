import { printable, table } from '../base/text.ts';

export function print(...lines: (string | false | undefined | null)[]): void {
  const shown = lines.filter((line) => typeof line === 'string');
  if (shown.length > 0) process.stdout.write(`${printable(shown.join('\n'))}\n`);
}

/** Prints to stderr, for anything that is not the command's result. */
export const remark = (text: string): void => console.error(printable(text));

/** `JSON.stringify` leaves some control characters raw. `print` escapes them, and they parse to the same value. */
export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

export function printJsonLines(values: readonly unknown[]): void {
  for (const value of values) print(JSON.stringify(value));
}

export const printTable = (rows: readonly (readonly string[])[], ifEmpty: string = ''): void =>
  print(rows.length > 0 ? table(rows).join('\n') : ifEmpty);
