import { expect, test } from 'vitest';
import { decodeInviteCode, encodeInviteCode } from '../../schema/invite-code.ts';

const invite = {
  url: 'https://example.com/é',
  token: 'hgi_0a',
  fleet: 'ours',
  fingerprint: 'ab'.repeat(32),
  serial: 3,
};
const code = encodeInviteCode(invite);

test('a code is one shell word that carries the whole invite', () => {
  expect(code).toMatch(/^hg1_[\w-]+$/);
  expect(decodeInviteCode(code)).toEqual(invite);
});

test('a code survives being wrapped and indented', () => {
  expect(decodeInviteCode(` ${code.replace(/.{40}/g, '$&\r\n\t')}\n`)).toEqual(invite);
});

test('a code cut short anywhere is refused', () => {
  expect([...code].map((_, length) => decodeInviteCode(code.slice(0, length))).filter(Boolean)).toEqual([]);
});

test.each([
  ['another version', code.replace('hg1_', 'hg2_')],
  ['stray characters', `${code}!`],
  ['a token that would break a header', encodeInviteCode({ ...invite, token: 'a\r\nb' })],
  ['no address', encodeInviteCode({ ...invite, url: 'nowhere' })],
  ['no fingerprint', encodeInviteCode({ ...invite, fingerprint: '' })],
])('refuses %s', (_, text) => expect(decodeInviteCode(text)).toBeUndefined());
