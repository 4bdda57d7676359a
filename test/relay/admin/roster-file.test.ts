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
  'Staff list\nExported 3 May\n\nName,Email\nAl,al@example.com\nBo,bo@example.com',
  'sep=;\n#;Name;Email address\n1;Ng, Al, Jr, PhD;al@example.com\n2;Bo;mailto:bo@example.com',
  'manager,email,note\ncy@example.com,al@example.com,"on leave,\nask ""Cy"" first"\n,\'bo@example.com,',
  '"Ng, Al" <al@example.com>\n"bo@example.com"  ',
  'Email\nal@example.com\nEmail\nbo@example.com',
  'Employee email\nal@example.com\nbo@example.com',
])('%j names the same two owners', (text) => {
  expect(parseRoster(text, 'people.csv')).toEqual(['al@example.com', 'bo@example.com']);
});

test('an owner need not be an address', () => {
  expect(parseRoster('ismail\n"Bo Ng"\n', 'people.txt')).toEqual(['ismail', 'Bo Ng']);
  expect(parseRoster('Team,Owner\nred,al\n', 'people.csv')).toEqual(['al']);
});

test.each([
  ['al@example.com,bo@example.com', 'people.csv:1: the line has several addresses'],
  ['email,manager\nal@example.com,\n,cy@example.com', 'people.csv:3: the line has no owner'],
  ['Staff list\nAl,al@example.com', 'people.csv:1: the line has no owner'],
  ['zo\ufffd@example.com', 'people.csv:1: the line is not UTF-8'],
  ['al@example.com\n\nBo,red', 'people.csv:3: the line has no owner'],
  ['Name,Email\n\n"Al,al@example.com\nBo,bo@example.com', 'people.csv:3: the line opens a quote'],
  ['Email,Note\nal@example.com,"away\nbo@example.com,"here"', 'people.csv:2: the line opens a quote'],
  ['a\0l\0', 'not UTF-8'],
  ['a'.repeat(100_000), 'too long'],
])('an ambiguous file names the cause (%#)', (text, cause) => {
  expect(() => parseRoster(text, 'people.csv')).toThrow(cause);
});
