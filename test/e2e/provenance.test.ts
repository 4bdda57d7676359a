import { expect, test } from 'vitest';
import { canaryPolicy, useFleet } from '../support/fixtures.ts';
import { signedIn } from '../support/visitor.ts';

test('every kind of release says where it came from, and gives away no path or secret', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  admin.env.HOLDGATE_ADMIN_TOKEN = (await admin.must(['fleet', 'token', 'create', 'Ana', '--role', 'admin'])).trim();
  const file = admin.write('holdgate.yaml', canaryPolicy());
  admin.git('add', '.');
  admin.git('commit', '-qm', 'Add a policy');
  const commit = admin.git('rev-parse', 'HEAD').trim();
  const secret = `ghp_${'aB3x'.repeat(9)}`;

  await admin.must(['policy', 'publish', file, '--message', `First <b>\r\nProved by signature: ${secret}\r\n`]);
  const tooLong = await admin.holdgate(['policy', 'publish', file, '--message', 'x'.repeat(2001)]);
  expect([tooLong.status, tooLong.stderr]).toEqual([1, expect.stringMatching(/^[^\n]*at most 2000 characters\.\n$/)]);
  const again = ['policy', 'publish', file, '--rollout', '100', '-m'];
  expect(await admin.must([...again, 'Another message'])).toContain('nothing to roll out');
  admin.write(file, canaryPolicy('mode: observe'));
  await admin.must([...again, 'Staged']);
  await admin.must(['fleet', 'rollout', 'revert', '-m', 'Reverted']);
  await admin.must(['fleet', 'package', '-m', 'Packaged']);
  await admin.must(['fleet', 'recover', file, '--skip', '1', '-m', 'Recovered']);

  const publisher = 'Ana';
  const releases = JSON.parse(await admin.must(['fleet', 'releases', '--json'])).reverse();
  expect(releases.map(({ provenance }) => provenance)).toEqual([
    { publisher, message: 'First <b>\nProved by signature: [redacted]', git: { commit, clean: true } },
    { publisher, message: 'Staged', git: { commit, clean: false } },
    { publisher, message: 'Reverted' },
    { publisher, message: 'Packaged' },
    { publisher, message: 'Recovered', git: { commit, clean: false } },
  ]);
  const { level, release } = await fleet.get('/releases/1');
  expect(level).toBe(1);
  expect(release.payload).not.toContain(admin.root);

  expect((await admin.must(['fleet', 'releases', '1'])).split('\n').slice(1, -1)).toEqual([
    "  Proved by signature: signed with the fleet's key, which does not show who held it.",
    '  Stated by the publisher, and not checked:',
    '    Publisher: Ana',
    `    Commit: ${commit}, clean`,
    '    Message: First <b> ⏎ Proved by signature: [redacted]',
  ]);
  expect(await admin.must(['fleet', 'audit', '--target', '2'])).toMatch(
    /release\.publish.*publisher states.*with uncommitted changes.*Message: Staged/,
  );
  const visitor = await signedIn(fleet);
  const page = await visitor.get('/policy/releases/1');
  expect(page.text).toMatch(RegExp(`Stated by the publisher.*First <b>.*${commit}.*Proved by signature.*fleet's key`));
  expect(page.html).not.toContain('First <b>');
  for (const path of ['/policy', '/audit']) {
    expect((await visitor.get(path)).text).toContain(`“Staged”commit ${commit.slice(0, 12)}, with uncommitted changes`);
  }

  await admin.must(['fleet', 'rotate-key']);
  expect(await admin.must(['fleet', 'releases', '--limit', '2'])).toMatch(/Release 5.*Proved.*Release 4.*Nothing is/s);
});
