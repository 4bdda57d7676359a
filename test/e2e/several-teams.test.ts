import { expect, test } from 'vitest';
import { useFleet, useMachine } from '../support/fixtures.ts';

test('a device in two teams has the rules, exemptions and mail of both, until it is moved', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  const device = useMachine();
  device.env.HOLDGATE_NO_RELAY = '1';
  admin.write(
    'teams/web.yaml',
    'teams: { Web: { rules: [{ id: ftp, action: ask, reason: No., match: { run: ftp } }] } }',
  );
  await fleet.publish(`version: 1
mode: enforce
include: teams/*.yaml
ops: { mail: {} }
rules: [{ id: ssh, action: deny, reason: No., owner: "#on-call", except_teams: [sre], match: { run: ssh } }]
`);
  await fleet.enrol(device, '--team', 'sre, web');
  const verdicts = async () => [(await device.shell('ssh db1')).verdict, (await device.shell('ftp')).verdict];
  expect(await verdicts()).toEqual(['none', 'ask']);

  await admin.must(['mail', 'send', '--team', 'web', 'Main is frozen']);
  await device.must(['sync']);
  expect(JSON.stringify((await device.shell('ls')).answer)).toContain('Main is frozen');
  expect((await device.holdgate(['status'])).stdout).toContain('teams sre, Web');
  expect(await device.must(['explain', '--team', 'web', '--', 'ssh db1'])).toContain('Rule owner: #on-call');
  expect((await device.holdgate(['explain', '--team', 'wbe', '--', 'ls'])).stderr).toContain('Unknown team "wbe"');

  const [{ id }] = (await fleet.get('/devices?team=web')).items;
  expect(await admin.must(['fleet', 'move', id, 'web', 'data', '--new-team'])).toContain('is in teams web, data');
  await device.must(['sync']);
  expect(await verdicts()).toEqual(['deny', 'ask']);
});
