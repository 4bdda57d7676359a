import { expect, test } from 'vitest';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { featureLevelOf } from '../../relay/policy/feature-level.ts';
import { forTeam } from '../../relay/policy/fleet-policy.ts';
import { LEVEL_HEADER } from '../../schema/api.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { CompiledPolicy } from '../../schema/policy.ts';
import { diffPolicies } from '../../schema/policy-diff.ts';
import { sign } from '../../schema/signing.ts';
import { signedIn } from '../support/visitor.ts';
import { failureOf, health, keys, record, reject } from './client.ts';
import { clockedFleet, DATABASES, HOUR } from './clocked.ts';

const compile = (fields) => compilePolicy(JSON.stringify({ version: 1, mode: 'enforce', ...fields }), 'p').policy;
const rule = (id, fields = {}) => ({ id, action: 'deny', reason: 'No.', match: { run: id }, ...fields });
const idsFor = (policy, teams) => forTeam(policy, teams).rules.map(({ id }) => id);

const POLICY = compile({
  rules: [rule('hosts', { except_teams: ['SRE'], owner: '#security' })],
  teams: { Web: { rules: [rule('css')] }, web_2: {}, data: { rules: [rule('sql', { except_teams: 'web' })] } },
});

async function setUp(database?) {
  const fleet = await clockedFleet(database);
  await fleet.publish(await fleet.nextRelease({ stable: POLICY }));
  const move = (device, body) => fleet.admin('PUT', `/devices/${device.id}/team`, body);
  async function enrol(...teams) {
    const device = await fleet.enrol();
    await move(device, { teams });
    return device;
  }
  const poll = (device, headers = {}) =>
    device.call('GET', '/device/release', undefined, { [LEVEL_HEADER]: '2', ...headers });
  return { fleet, move, enrol, poll };
}

test.each([
  [[], ['hosts']],
  [['sre'], []],
  [['data'], ['hosts', 'sql']],
  [['web', 'sre'], ['css']],
  [
    ['data', 'WEB'],
    ['hosts', 'css'],
  ],
])('a device in %j has the rules %j', (teams, ids) => expect(idsFor(POLICY, teams)).toEqual(ids));

test("a team is exempt from a pack's rule, and only then does the level rise", () => {
  const [{ id: first }] = compile({ packs: ['publishing'] }).rules;
  const policy = compile({ packs: ['publishing'], pack_rules: { [first]: { except_teams: ['release'] } } });
  expect(idsFor(policy, ['web'])).toContain(first);
  expect(idsFor(policy, ['web', 'release'])).not.toContain(first);
  const levelOf = (fields) => featureLevelOf(CompiledPolicy, compile({ rules: [rule('a', fields)] }));
  expect([{}, { except_teams: ['a'] }, { owner: 'x' }].map(levelOf)).toEqual([1, 2, 2]);
});

test('the diff says whom a change of exemptions frees and binds', () => {
  const exempting = (...teams) => compile({ rules: [rule('a', { except_teams: teams })] });
  expect(diffPolicies(exempting('web', 'data'), exempting('WEB', 'sre'))[0].effect).toBe(
    'It no longer applies to team sre. It now applies to team data too.',
  );
});

test('two teams give a pack once, and the stricter settings of an op in either order', () => {
  const teams = {
    a: { packs: ['publishing'], ops: { read_guard: { mode: 'observe' } } },
    b: { packs: ['publishing'], ops: { read_guard: { strict: true } } },
    c: { ops: { read_guard: {} } },
  };
  const policy = compile({ ops: { read_guard: { mode: 'observe' } }, teams });
  for (const order of ['ab', 'ba', 'cb', 'bc']) {
    expect(forTeam(policy, [...order]).ops).toEqual(forTeam(policy, 'b').ops);
    expect(idsFor(policy, [...order])).toEqual(idsFor(policy, 'b'));
  }
});

test.for(Object.keys(DATABASES))('on %s, a device counts in each of its teams, and once in all', async (database) => {
  const { fleet, enrol } = await setUp(database);
  const devices = [await enrol('web', 'sre'), await enrol('sre'), await enrol('data', 'web_2'), await enrol()];
  const ts = timestamp(fleet.clock.now);
  for (const device of devices) {
    const report = record('report', { ts, reject: reject().id, op: 'rules', rule: 'hosts', evidence: '' });
    await device.push([reject({ ts, rule: 'hosts', teams: ['forged'] }), report]);
  }
  for (const [team, size] of Object.entries({ web: 1, sre: 2, web_2: 1, eb: 0, '': 4 })) {
    const get = (path) => fleet.get(`${path}${team && `&team=${team}`}`);
    for (const path of ['/devices?', '/reports?', '/records?kind=reject', '/records?kind=reject&order=arrival'])
      expect((await get(path)).items, `${path} ${team}`).toHaveLength(size);
    expect(JSON.stringify(await get('/stats?'))).toContain(`"rejects":{"enforced":${size},`);
  }
  const { items } = await fleet.get('/records?kind=reject&order=arrival');
  expect(items.map(({ team, teams }) => [team, teams])).toEqual([
    ['web', ['web', 'sre']],
    ['sre', undefined],
    ['data', ['data', 'web_2']],
    [null, undefined],
  ]);
  expect((await fleet.get('/reports?team=data')).items[0].rule_owner).toBe('#security');
});

test('an invite and a move take several teams, each of which the policy must name', async () => {
  const { fleet, move } = await setUp();
  const { token } = await fleet.invite({ teams: ['WEB', 'sre', 'web'] });
  const member = { team: 'web', teams: ['web', 'sre'] };
  expect((await fleet.get('/invites')).items[0]).toMatchObject(member);
  expect((await fleet.call(token, 'GET', '/invite/release')).body.teams).toEqual(['Web', 'SRE']);
  const { body } = await fleet.enrolWith(token);
  expect(body).toMatchObject(member);
  const device = { id: body.device };
  expect(failureOf(await move(device, { teams: ['web', 'sr'] }))).toBe('400 unknown_team');
  for (const unclear of [{}, { team: 'data', teams: ['web'] }])
    expect(failureOf(await move(device, unclear))).toBe('400 bad_request');

  const flagged = async () => (await fleet.get('/devices?problem=unknown_team')).items.length;
  expect(await flagged()).toBe(0);
  await fleet.publish(await fleet.nextRelease({ stable: compile({ teams: { web: {} } }) }));
  expect(await flagged()).toBe(1);
  expect((await move(device, { team: 'web' })).body.teams).toBeUndefined();
  expect((await fleet.actions('device.move'))[0].detail).toEqual({
    old_team: 'web',
    old_teams: member.teams,
    team: 'web',
  });
});

test('a device hears of all its teams and their mail, and one of 0.1.0 of its first', async () => {
  const { fleet, enrol, poll } = await setUp();
  const device = await enrol('web', 'sre');
  const etag = (await poll(device)).headers.get('etag');
  const { now } = fleet.clock;
  const mail = {
    ...{ format: 1, fleet: (await fleet.get('/fleet')).id, id: timePrefixedId(now), text: 'Hello.' },
    ...{ audience: { kind: 'team', team: 'SRE' }, sent_at: timestamp(now), expires_at: timestamp(now + HOUR) },
  };
  expect((await fleet.admin('POST', '/mail', await sign('mail', mail, keys))).status).toBe(201);
  expect((await poll(device, { 'if-none-match': etag })).body).toMatchObject({ teams: ['Web', 'SRE'], mail: [{}] });

  const old = await device.poll();
  expect(old.body).toEqual({ release: expect.anything(), team: 'Web', variant: 'stable' });
  // Once it is upgraded, what it holds is not taken for current.
  expect((await poll(device, { 'if-none-match': old.headers.get('etag') })).status).toBe(200);
});

test('a stage takes every device that is in its team, and counts each once', async () => {
  const { fleet, enrol, poll } = await setUp();
  const devices = [await enrol('web', 'sre'), await enrol('data', 'web'), await enrol('data')];
  const variants = () => Promise.all(devices.map(async (device) => (await poll(device)).body.variant));
  const stages = [{ team: 'sre' }, { team: 'web' }, { percent: 100 }];
  const serial = await fleet.start(
    { stages, min_devices: 1 },
    { stable: POLICY, candidate: { ...POLICY, contact: 'x' } },
  );
  expect(await variants()).toEqual(['candidate', 'stable', 'stable']);
  const { body } = await fleet.admin('POST', `/rollouts/${serial}/advance`, { from: 0 });
  expect(await variants()).toEqual(['candidate', 'candidate', 'stable']);
  expect(body.stage_devices).toBe(2);
});

test("the dashboard moves a device to several teams, and shows them and a rule's owner", async () => {
  const { fleet, enrol } = await setUp();
  const [device, visitor] = [await enrol(), await signedIn(fleet)];
  expect((await visitor.post(`/devices/${device.id}/move`, { team: 'Web, data,' })).status).toBe(303);
  const refused = reject({ rule: 'hosts', serial: 1 });
  await device.push([refused, record('report', { reject: refused.id, op: 'rules', rule: 'hosts', evidence: '' })]);
  const aboutTheRule = [`/rejects/${device.id}/${refused.id}`, '/reports?team=data'];
  for (const path of ['/devices?team=data', `/devices/${device.id}`, ...aboutTheRule])
    expect((await visitor.get(path)).text, path).toContain('web, data');
  for (const path of aboutTheRule) expect((await visitor.get(path)).text, path).toContain('#security');
});

test('a device of the first level that is in several teams is flagged', async () => {
  const { fleet, enrol } = await setUp();
  const devices = [await enrol('web', 'sre'), await enrol('web', 'sre'), await enrol('web')];
  for (const [index, device] of devices.entries())
    await device.call('PUT', '/device/health', { ...health, level: index === 1 ? 2 : 1 });
  expect((await fleet.get('/devices?problem=first_team_only')).items.map(({ id }) => id)).toEqual([devices[0].id]);
});
