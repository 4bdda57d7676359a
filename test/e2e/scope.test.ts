// Nothing goes to a fleet from a repository that its policy does not name.
import { rmSync } from 'node:fs';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { publishOn, readBase } from '../../relay/admin/publish.ts';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { homeAt } from '../../relay/host/home.ts';
import { MIGRATIONS } from '../../relay/store/migrations.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';

const UNSCOPED = canaryPolicy().replace(/^scope:.*\n/m, '');

async function joined(fleet, options = {}) {
  const device = useMachine(options);
  device.env.HOLDGATE_NO_RELAY = '1';
  return { device, said: await fleet.enrol(device) };
}

test('no command signs a file that has no scope', async () => {
  const { admin, get } = await useFleet();
  const file = admin.write('p.yaml', UNSCOPED);
  for (const args of [
    ['policy', 'publish', file],
    ['policy', 'publish', file, '--dry-run'],
    ['fleet', 'rotate-key', '--policy', file],
    ['fleet', 'recover', file],
  ]) {
    const { status, stderr } = await admin.holdgate(args);
    expect([status, stderr]).toEqual([1, expect.stringContaining('scope: { repos: ["github.com/example/*"] }')]);
    expect(stderr).toContain('["*", unknown]');
  }
  expect((await get('/fleet')).serial).toBe(0);
});

test.for([
  ['git@github.com:Example/shop.git', ['github.com/example/*']],
  ['https://me:secret@gitlab.com/group/team/shop.git', ['gitlab.com/group/team/*']],
  ['git@ssh.dev.azure.com:v3/example/web/shop', ['ssh.dev.azure.com/v3/example/web/*']],
  ['https://git.example.com/shop.git', ['git.example.com/shop']],
  ['/srv/shop.git', undefined],
])('init fills the scope from the origin %s', async ([origin, repos]) => {
  const machine = useMachine({ origin });
  await machine.must(['init']);
  expect(compilePolicy(machine.read('holdgate.yaml'), 'holdgate.yaml').policy.scope?.repos).toEqual(repos);
});

test('a device with no release sends no record and no count, then or later', async () => {
  const fleet = await useFleet();
  const { device, said } = await joined(fleet);
  expect(said).toContain('no record goes up');
  await device.use(canaryPolicy());
  expect((await device.shell('touch a')).verdict).toBe('deny');
  expect(await device.must(['note', 'Private.'])).toContain('stays on this machine');
  await fleet.admin.must(['policy', 'backtest', '--fleet', fleet.admin.write('draft.yaml', canaryPolicy())]);
  await device.must(['sync']);
  const totals = JSON.parse(await fleet.admin.must(['fleet', 'backtest', '--json']));
  expect(totals).toMatchObject({ devices: { answered: 1 }, calls: 0 });

  await fleet.publish(canaryPolicy());
  await device.must(['sync']);
  expect(JSON.parse(await device.must(['status', '--uploads', '--json']))).toMatchObject({
    kind: 'inventory',
    items: [{ kind: 'agent', name: 'claude-code' }],
  });
  expect(await fleet.records()).toEqual([]);
});

test('a release that was signed with no scope still uploads, and can be re-signed and reverted to', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  const base = await readBase(homeAt(admin.holdgateHome));
  await publishOn(base, { stable: compilePolicy(UNSCOPED, 'p.yaml').policy }, Date.now());
  await admin.must(['fleet', 'rotate-key']);
  await fleet.publish(canaryPolicy('mode: observe\nscope: { repos: ["github.com/example/*"] }'));
  await admin.must(['fleet', 'rollout', 'revert']);

  const { device } = await joined(fleet, { origin: 'git@github.com:other/diary.git' });
  expect((await device.shell('touch a')).verdict).toBe('deny');
  await device.must(['sync']);
  expect(await fleet.records()).toHaveLength(1);
});

/** Leaves the device's database as 0.1.0 did when it had joined and held no release. */
function queueAsFirstRelease(device, bodies) {
  const { database } = homeAt(device.holdgateHome);
  for (const suffix of ['', '-wal', '-shm']) rmSync(database + suffix, { force: true });
  using db = new DatabaseSync(database);
  db.exec(`${MIGRATIONS.slice(0, 3).join(';')}; PRAGMA user_version = 3`);
  for (const body of bodies) {
    const record = { id: timePrefixedId(Date.now()), format: 1, ts: new Date().toISOString(), ...body };
    db.prepare("INSERT INTO records VALUES (NULL, ?, 'pending', ?, ?)").run(
      body.kind,
      record.id,
      JSON.stringify(record),
    );
  }
  db.prepare("INSERT INTO open_counts VALUES (0, 0, 'stable', 1, 0, 0, ?, '')").run(timePrefixedId(0));
}

test.for([
  ['scope: { repos: ["github.com/example/*"] }', ['work', 'touch a']],
  ['scope: { repos: ["github.com/example/*"] }\nprivacy: { evidence: false }', ['work', '']],
  ['scope: { repos: ["*", unknown] }', ['work', 'diary', 'nowhere', 'touch a']],
])('what 0.1.0 queued before any release goes up as the first release says: %j', async ([settings, sent]) => {
  const fleet = await useFleet();
  const { device } = await joined(fleet);
  const repo = 'github.com/Example/shop';
  const reject = { kind: 'reject', event: 'PreToolUse', op: 'rules', layer: 'user', action: 'deny', reason: 'No.' };
  queueAsFirstRelease(device, [
    { kind: 'note', repo, text: 'work' },
    { kind: 'note', repo: 'github.com/other/diary', text: 'diary' },
    { kind: 'note', text: 'nowhere' },
    { ...reject, repo, evidence: 'touch a' },
    { kind: 'counts', allowed: 3, refused: 0, errors: 0 },
  ]);
  expect(await device.must(['sync'])).toContain('Sent 0 records');

  await fleet.publish(canaryPolicy(`mode: enforce\n${settings}`));
  expect(await device.must(['sync'])).toContain(`Sent ${sent.length} records`);
  const { items } = await fleet.get('/records?order=arrival');
  expect(items.map(({ text, evidence }) => text ?? evidence).sort()).toEqual(sent.toSorted());
  expect(await device.must(['journal', '--notes', '--all'])).toContain('diary');
});
