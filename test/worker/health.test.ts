import { describe, expect, test } from 'vitest';
import { DEVICE_PROBLEMS } from '../../schema/api.ts';
import { timestamp } from '../../schema/common.ts';
import { policy } from '../schema/release-fixture.ts';
import { nextSigners, people } from '../support/signers.ts';
import { failureOf, health, keys, record, reject, times } from './client.ts';
import { clockedFleet, HOUR } from './clocked.ts';

const DAY = 24 * HOUR;
const ruleNamed = (id) => ({ id, action: 'deny', reason: 'No.', match: { tool: ['x'] } });

describe.each(['sqlite', 'd1'])('%s', (database) => {
  test('each problem is found on its device and on no other, in lists, filters and counts', async () => {
    const fleet = await clockedFleet(database);
    const strayInvite = await fleet.invite({ team: 'stray', expires_in_seconds: 30 * 86_400 });
    await fleet.publish(await fleet.nextRelease({ stable: { ...policy, teams: { web: { rules: [], ops: {} } } } }));
    const first = await nextSigners({
      fleet: (await fleet.get('/fleet')).id,
      fleetKey: keys,
      of: await people('A', 'B'),
    });
    await fleet.admin('PUT', '/signers', { chain: [first.envelope] });
    const then = timestamp(fleet.clock.now);
    const now = timestamp(fleet.clock.now + 8 * DAY);
    const agent = { name: 'claude-code', wired: true, last_event_at: now };
    const sound = {
      ...health,
      signers: 1,
      agents: [agent, { name: 'codex', wired: false, last_event_at: null }],
      latency: { calls: 50, p50_ms: 1, p95_ms: 4.5 },
      op_failures: [{ op: 'journal', count: 1, last_at: then }],
    };
    const reports = {
      silent: sound,
      sound,
      unreported: undefined,
      unwired: { ...sound, agents: [{ ...agent, wired: false }] },
      not_firing: { ...sound, agents: [{ ...agent, last_event_at: then }] },
      refusing: { ...sound, refusal: { code: 'bad_signature', message: 'No.' } },
      behind: { ...sound, release: null },
      ahead: { ...sound, release: { serial: 2, variant: 'stable' } },
      signers_unknown: { ...sound, signers: undefined },
      backlog: { ...sound, outbox: { pending: 1000, lost: 0 } },
      lost_records: { ...sound, outbox: { pending: 0, lost: 1 } },
      slow: { ...sound, latency: { calls: 50, p50_ms: 1, p95_ms: 101 } },
      failing_ops: { ...sound, op_failures: [{ op: 'journal', count: 2, last_at: now }] },
    };
    for (const [hostname, report] of Object.entries(reports)) {
      const device = await fleet.enrol(undefined, { hostname });
      if (report) expect((await device.call('PUT', '/device/health', report)).status).toBe(204);
      if (hostname === 'silent') fleet.clock.now += 8 * DAY;
    }
    const stray = (await fleet.enrolWith(strayInvite.token, { hostname: 'unknown_team' })).body;
    await fleet.call(stray.token, 'PUT', '/device/health', sound);
    const old = await fleet.enrol(undefined, { hostname: 'first_team_only' });
    await fleet.admin('PUT', `/devices/${old.id}/team`, { teams: ['web', 'sre'], new_team: true });
    await old.call('PUT', '/device/health', { ...sound, level: 1 });
    await (await fleet.enrol(undefined, { hostname: 'left' })).call('DELETE', '/device');

    for (const { hostname, problems } of (await fleet.get('/devices')).items) {
      expect(problems, hostname).toEqual(DEVICE_PROBLEMS.filter((name) => name === hostname));
    }
    for (const name of DEVICE_PROBLEMS) {
      expect((await fleet.get(`/devices?problem=${name}`)).items).toMatchObject([{ hostname: name }]);
    }
    const counts = Object.fromEntries(DEVICE_PROBLEMS.map((name) => [name, 1]));
    expect((await fleet.get('/status')).problems).toEqual({ ...counts, any: DEVICE_PROBLEMS.length });
  });

  test("a rule's hits, exceptions, overrides and reports are counted once, and one that never fired shows", async () => {
    const fleet = await clockedFleet(database);
    const teams = { blue: { rules: [ruleNamed('blue-only')], ops: {} }, red: { rules: [], ops: {} } };
    await fleet.publish(
      await fleet.nextRelease({ stable: { ...policy, rules: ['busy', 'once', 'idle'].map(ruleNamed), teams } }),
    );
    const ts = timestamp(fleet.clock.now);
    const sent = [
      ...times(3, () => reject({ ts, rule: 'busy' })),
      reject({ ts, rule: 'busy', suppressed: true }),
      ...times(2, () => record('exception', { ts, rule: 'busy', expires_at: ts })),
      record('override', { ts, rule: 'busy', reason: 'Night.', expires_at: ts }),
      record('report', { ts, rule: 'idle', op: 'rules', reject: 'x', evidence: '' }),
      reject({ ts, rule: 'retired' }),
      ...['busy', 'idle', 'mine'].map((rule) => reject({ ts, rule, layer: 'user' })),
      reject({ ts, op: 'delegation', rule: undefined }),
      reject({ rule: 'once', ts: '2025-03-01T10:30:00.000Z' }),
    ];
    const device = await fleet.enrol('red');
    await device.push(sent);
    await device.push(sent);

    const none = { in_policy: true, enforced: 0, suppressed: 0, exceptions: 0, overrides: 0, reports: 0 };
    const last_fired_at = timestamp(fleet.clock.now - (fleet.clock.now % HOUR));
    expect((await fleet.get('/rules')).items).toEqual([
      { ...none, rule: 'busy', enforced: 3, suppressed: 1, exceptions: 2, overrides: 1, last_fired_at },
      { ...none, rule: 'retired', in_policy: false, enforced: 1, last_fired_at },
      { ...none, rule: 'idle', reports: 1, last_fired_at: null },
      { ...none, rule: 'once', last_fired_at: '2025-03-01T10:00:00.000Z' },
      { ...none, rule: 'blue-only', last_fired_at: null },
    ]);
    expect((await fleet.get('/rules?team=red')).items.map(({ rule }) => rule)).not.toContain('blue-only');
    const ofBlue = (await fleet.get('/rules?team=blue')).items;
    expect(ofBlue).toEqual(
      ['busy', 'once', 'idle', 'blue-only'].map((rule) => ({ ...none, rule, last_fired_at: null })),
    );
  });

  test('a roster names who has no active device, in any letter case', async () => {
    const fleet = await clockedFleet(database);
    await fleet.enrol(undefined, { owner: 'Émile@Example.com' });
    await fleet.enrol();
    await (await fleet.enrol(undefined, { owner: 'bo@example.com' })).call('DELETE', '/device');
    await fleet.admin('PUT', '/roster', { owners: ['dropped@example.com'] });
    const owners = ['émile@example.com ', 'Bo@example.com', 'cy+1@example.com', 'cy+1@example.com', '__proto__'];
    expect((await fleet.admin('PUT', '/roster', { owners })).body).toEqual({ owners: 4, missing: 3 });
    const missing = (await fleet.everyPage('/roster/missing?limit=1')).flat().map(({ owner }) => owner);
    expect(missing).toEqual(['__proto__', 'Bo@example.com', 'cy+1@example.com']);
    expect((await fleet.get('/devices?owner=ÉMILE@example.com')).items).toHaveLength(1);
    expect((await fleet.get('/devices?q=émile LAPTOP')).items).toHaveLength(1);
  });
});

test('a moved device learns its team at the next poll, and its records keep the old one', async () => {
  const fleet = await clockedFleet();
  await fleet.publish(await fleet.nextRelease());
  const device = await fleet.enrol('red');
  await device.push([reject()]);
  const etag = (await device.poll()).headers.get('etag');
  expect((await fleet.admin('PUT', `/devices/${device.id}/team`, { team: 'blue' })).body.team).toBe('blue');
  expect((await device.poll(etag)).body.team).toBe('blue');
  expect((await fleet.get('/records')).items).toMatchObject([{ team: 'red' }]);
  expect(failureOf(await fleet.admin('PUT', '/devices/nobody/team', { team: null }))).toBe('404 not_found');
});
