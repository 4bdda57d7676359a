import { createPublicKey, verify as nodeVerify } from 'node:crypto';
import * as v from 'valibot';
import { expect, test } from 'vitest';
import { Envelope, fingerprint, generateKeyPair, sign, verify } from '../../schema/signing.ts';

const keys = await generateKeyPair();
const envelope = await sign('release', { text: 'é 😀' }, keys);

test('a signed envelope verifies after a trip through JSON', async () => {
  expect(await verify('release', v.parse(Envelope, JSON.parse(JSON.stringify(envelope))), keys.public_key)).toBe(true);
});

test('the signature is plain Ed25519 over a line naming the type, then the payload', () => {
  const key = createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x: keys.public_key } });
  const signed = Buffer.from('holdgate/v1 release\n{"text":"é 😀"}');
  expect(nodeVerify(null, signed, key, Buffer.from(envelope.signature, 'base64url'))).toBe(true);
});

test('it covers exact bytes, not their meaning', async () => {
  expect(await verify('release', { ...envelope, payload: `${envelope.payload} ` }, keys.public_key)).toBe(false);
});

test('another key does not verify it', async () => {
  expect(await verify('release', envelope, (await generateKeyPair()).public_key)).toBe(false);
});

test.each(['draft', 'rotation', 'mail'])('a %s never passes as a release, even relabelled', async (type) => {
  const other = await sign(type, {}, keys);
  expect(await verify(type, other, keys.public_key)).toBe(true);
  expect(await verify('release', other, keys.public_key)).toBe(false);
  expect(await verify('release', { ...other, type: 'release' }, keys.public_key)).toBe(false);
});

test.each(['', 'A'.repeat(85), `${'A'.repeat(86)}==`, '+'.repeat(86)])('signature %# is malformed', (signature) => {
  expect(v.is(Envelope, { ...envelope, signature })).toBe(false);
});

test("a fingerprint is the SHA-256 of the key's bytes", async () => {
  expect(await fingerprint('A'.repeat(43))).toBe('66687aadf862bd776c8fc18b8e9f8e20089714856ee233b3902a591d0d5f2925');
});
