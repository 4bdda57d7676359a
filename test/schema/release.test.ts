import { expect, test } from 'vitest';
import { FEATURE_LEVEL, MAX_RELEASE_BYTES, openRelease } from '../../schema/release.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { policy, releaseOf } from './release-fixture.ts';

const keys = await generateKeyPair();
const trust = { publicKey: keys.public_key, fleet: 'ours', minSerial: 5 };
const open = async (content) => openRelease(await sign('release', content, keys), trust);

test.each([releaseOf('ours', 5), releaseOf('ours', 9, { candidate: { ...policy, mode: 'observe' } })])(
  'opens release $serial',
  async (release) => expect(await open(release)).toEqual({ release }),
);

test.each([
  ['an older serial', 'older_serial', releaseOf('ours', 4)],
  ["another fleet's release", 'wrong_fleet', releaseOf('theirs', 5)],
  ['a higher level', 'needs_upgrade', releaseOf('ours', 5, { level: FEATURE_LEVEL + 1, stable: 'new' })],
  ['a newer format', 'needs_upgrade', { format: 2, fleet: 'ours', serial: 5, level: 1 }],
  ['no header', 'malformed', null],
  ['a fractional serial', 'malformed', releaseOf('ours', 5.5)],
  ['an unknown policy key', 'malformed', releaseOf('ours', 5, { stable: { ...policy, rulez: [] } })],
  ['a broken candidate', 'malformed', releaseOf('ours', 5, { candidate: {} })],
  ['too many bytes', 'too_large', releaseOf('ours', 5, { padding: 'é'.repeat(MAX_RELEASE_BYTES / 2) })],
])('refuses %s', async (_, code, content) => {
  expect(await open(content)).toEqual({ refusal: { code, message: expect.any(String) } });
});

test('refuses a tampered, foreign or draft envelope before reading it', async () => {
  const release = releaseOf('ours', 5);
  const forgeries = [
    { ...(await sign('release', release, keys)), payload: 'not JSON' },
    await sign('release', release, await generateKeyPair()),
    await sign('draft', release, keys),
  ];
  for (const envelope of forgeries) expect((await openRelease(envelope, trust)).refusal.code).toBe('bad_signature');
});

test('a release that is too new still names the package that can enforce it', async () => {
  const named = { version: '2.0.0', sha256: 'a'.repeat(64), bytes: 700_000 };
  expect(await open({ format: 2, fleet: 'ours', serial: 5, level: 9, package: named })).toMatchObject({
    refusal: { code: 'needs_upgrade' },
    upgradeTo: named,
  });
  const escaping = releaseOf('ours', 5, { package: { ...named, version: '2.0.0-/../../bin' } });
  expect((await open(escaping)).refusal.code).toBe('malformed');
});
