// Nothing goes to a fleet from a repository that its policy does not name.
import { expect, test } from 'vitest';
import { publishOn, readBase } from '../../relay/admin/publish.ts';
import { homeAt } from '../../relay/host/home.ts';
import { compilePolicy } from '../../relay/policy/compile.ts';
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
  expect(await device.must(['status', '--uploads', '--json'])).toBe('');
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
