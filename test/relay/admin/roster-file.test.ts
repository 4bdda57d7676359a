import { expect, test } from 'vitest';
import { parseRoster } from '../../../relay/admin/roster-file.ts';

test.each([
  'al@example.com\nbo@example.com\n',
  '\ufeff al@example.com \r\n\r\n# contractors\r\nbo@example.com',
  'al@example.com\rbo@example.com\r',
  'Email\nal@example.com\nbo@example.com',
  'Name,Work_Email,Team\r\n"Ng, Al",al@example.com,red\r\n,,\r\nBo,"bo@example.com",\r\n',
  'Name;E-Mail\nAl;al@example.com\nBo;bo@example.com',
  'Al Ng <al@example.com>\nBo\tbo@example.com\tBO@example.com',
])('%j names the same two owners', (text) => {
  expect(parseRoster(text, 'people.csv')).toEqual(['al@example.com', 'bo@example.com']);
});

test('an owner need not be an address', () => {
  expect(parseRoster('ismail\n"Bo Ng"\n', 'people.txt')).toEqual(['ismail', 'Bo Ng']);
});

test.each([
  ['email,manager\nal@example.com,bo@example.com', 'people.csv:2: the line has several addresses'],
  ['al@example.com\n\nBo,red', 'people.csv:3: the line has several columns and no address'],
  ['a\0l\0', 'not UTF-8'],
  ['a'.repeat(100_000), 'too long'],
])('an ambiguous file names the cause (%#)', (text, cause) => {
  expect(() => parseRoster(text, 'people.csv')).toThrow(cause);
});
