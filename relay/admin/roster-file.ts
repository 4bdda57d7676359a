import { UserError } from '../errors.ts';

const ADDRESS = /[^\s,;"<>()@]+@[^\s,;"<>()@]+/g;
const MAX_LINE_LENGTH = 2000;

/**
 * One owner a line. Where a line holds an email address, that is the owner, so a directory's CSV export or a list of
 * `Name <address>` will do as it is.
 */
export function parseRoster(text: string, file: string): string[] {
  if (text.includes('\0')) throw new UserError(`${file} is not UTF-8 text. Save it as "CSV UTF-8" or plain text.`);
  const lines = text
    .split(/\r\n|\r|\n/)
    .map((line, index) => ({ line: line.trim(), number: index + 1 }))
    .filter(({ line }) => /[^\s,;"]/.test(line) && !line.startsWith('#'));
  const isHeading = /^[^@]*(\b|_)(e-?mail|mail|owner)(s|\b|_| ?address)[^@]*$/i.test(
    lines[0]?.line.slice(0, MAX_LINE_LENGTH) ?? '',
  );

  return lines.slice(isHeading ? 1 : 0).map(({ line, number }) => {
    if (line.length > MAX_LINE_LENGTH)
      throw new UserError(`${file}:${number}: the line is too long. Give one owner a line.`);
    const addresses = line.match(ADDRESS) ?? [];
    const distinct = new Set(addresses.map((address) => address.toLowerCase())).size;
    if (distinct > 1 || (distinct === 0 && /[,;\t]/.test(line))) {
      const found = distinct > 1 ? 'several addresses' : 'several columns and no address';
      throw new UserError(`${file}:${number}: the line has ${found}. Keep only the owner's column.`);
    }
    return addresses[0] ?? line.replace(/^"(.*)"$/, '$1');
  });
}
