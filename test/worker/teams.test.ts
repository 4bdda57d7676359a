import { expect, test } from 'vitest';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { forTeam } from '../../relay/policy/fleet-policy.ts';
import { isAddressedTo } from '../../schema/mail.ts';
import { policy } from '../schema/release-fixture.ts';
import { failureOf, reject } from './client.ts';
import { clockedFleet, DATABASES, percents } from './clocked.ts';

const section = (id) => ({ rules: [{ id, action: 'deny', reason: 'No.', match: { tool: ['x'] } }], ops: {} });
const naming = (...names) => ({ ...policy, teams: Object.fromEntries(names.map((name) => [name, section(name)])) });

async function setUp(database?) {
  const fleet = await clockedFleet(database);
  return {
    fleet,
    publish: async (...names) => fleet.publish(await fleet.nextRelease({ stable: naming(...names) })),
    invite: (fields) => fleet.admin('POST', '/invites', { uses: 1, expires_in_seconds: 60, ...fields }),
    move: (device, body) => fleet.admin('PUT', `/devices/${device.id}/team`, body),
    flagged: async () => (await fleet.get('/devices?problem=unknown_team')).items.map(({ team }) => team).sort(),
  };
}

test.for(Object.keys(DATABASES))('on %s, a team that the policy lacks needs asking for', async (database) => {
  const { fleet, publish, invite, move, flagged } = await setUp(database);
  const early = await fleet.enrol('contracter');
  await publish();
  expect(await flagged()).toEqual([]);
  await publish('Contractors');
  expect(await flagged()).toEqual(['contracter']);

  for (const refused of [await invite({ team: 'contractor' }), await move(early, { team: 'contractor' })]) {
    expect(failureOf(refused)).toBe('400 unknown_team');
    expect(refused.body.error.message).toContain('It names contractors.');
  }
  expect((await move(early, { team: 'CONTRACTORS' })).body).toMatchObject({ team: 'contractors' });
  expect((await fleet.actions('device.move'))[0].detail).toEqual({ old_team: 'contracter', team: 'contractors' });

  expect((await invite({ team: 'Design', new_team: true })).status).toBe(201);
  await fleet.enrol('design');
  expect(await flagged()).toEqual([]);
  await publish('design');
  expect(await flagged()).toEqual(['contractors']);
  await publish();
  expect(await flagged()).toEqual(['contractors', 'design']);
});

test('a candidate drops a team only once its rollout is complete', async () => {
  const { fleet, publish, flagged } = await setUp();
  await publish('web', 'ops');
  await fleet.enrol('web');
  const serial = await fleet.start(
    { stages: percents(100) },
    { stable: naming('web', 'ops'), candidate: naming('ops') },
  );
  expect(await flagged()).toEqual([]);
  await fleet.admin('POST', `/rollouts/${serial}/advance`, { from: 0 });
  expect(await flagged()).toEqual(['web']);
  await fleet.admin('POST', `/rollouts/${serial}/halt`, {});
  expect(await flagged()).toEqual([]);
});

test('any letter case is one team, and a device hears it as the policy spells it', async () => {
  const { fleet, publish } = await setUp();
  await publish('Équipe');
  const [one] = [await fleet.enrol('équipe'), await fleet.enrol('ÉQUIPE'), await fleet.enrol()];
  await one.push([reject()]);
  const team = encodeURIComponent('ÉquiPE');
  expect((await fleet.get(`/devices?team=${team}`)).items).toHaveLength(2);
  expect((await fleet.get(`/records?team=${team}`)).items).toHaveLength(1);
  expect((await one.poll()).body.team).toBe('Équipe');
  await fleet.start({ stages: [{ team: 'ÉQUIPE' }, { percent: 100 }], min_devices: 1 });
  expect((await one.poll()).body.variant).toBe('candidate');
});

test('a device takes the rules and the mail of its team in any letter case', () => {
  expect(forTeam(naming('Web', 'web', 'ops'), 'WEB').rules.map(({ id }) => id)).toEqual(['Web', 'web']);
  expect(isAddressedTo({ kind: 'team', team: 'Web' }, { device: 'd', team: 'web' })).toBe(true);
  expect(isAddressedTo({ kind: 'team', team: 'Web' }, { device: 'd', team: null })).toBe(false);
});

test('a policy file cannot hold one team under two spellings', () => {
  const text = 'version: 1\nmode: enforce\nteams:\n  Web: {}\n  web: {}\n';
  expect(() => compilePolicy(text, 'p.yaml')).toThrow(/p\.yaml:5.*are one team/);
});
