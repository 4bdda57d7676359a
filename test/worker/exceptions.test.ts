import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { timestamp } from '../../schema/common.ts';
import { policy } from '../schema/release-fixture.ts';
import { failureOf, times } from './client.ts';
import { clockedFleet, DATABASES, HOUR } from './clocked.ts';

const rule = (id, max?) => ({
  id,
  action: 'deny',
  reason: 'No.',
  match: { tool: 'Bash' },
  exceptions: max && { max, by: 'approver' },
});

async function setUp(database?) {
  const fleet = await clockedFleet(database);
  const rules = [rule('prod', '4h'), rule('never'), ...times(21, (index) => rule(`r${index}`, '1h'))];
  const teams = { infra: { rules: [rule('infra-only', '1h')], ops: {} } };
  await fleet.publish(await fleet.nextRelease({ stable: { ...policy, rules, teams } }));
  const device = await fleet.enrol(undefined, { owner: 'zoe@example.com' });
  const ask = (fields, by = device) =>
    by.call('POST', '/device/exceptions', { rule: 'prod', reason: 'Incident', ...fields });
  const decide = (id, verb, body = {}) => fleet.admin('POST', `/exceptions/${id}/${verb}`, body);
  return { fleet, device, ask, decide };
}

test.for(Object.keys(DATABASES))(
  'on %s, a request is granted once, for its device alone, and runs out',
  async (database) => {
    const { fleet, device, ask, decide } = await setUp(database);
    const [first, again] = [await ask({ seconds: 7200 }), await ask({})];
    const { id } = first.body;
    expect([first.status, again.status, again.body.id]).toEqual([201, 200, id]);
    expect(await fleet.events('exception.requested')).toMatchObject([
      {
        text: `[self-declared] zoe@example.com on laptop asks to lift prod for 2h (exception ${id}), the whole rule. Reason: Incident`,
        data: { device: device.id },
      },
    ]);
    expect((await fleet.get('/exceptions?state=pending')).items).toMatchObject([
      {
        id,
        rule: 'prod',
        device: { id: device.id, owner: 'zoe@example.com' },
        requested_seconds: 7200,
        max_seconds: 14_400,
      },
    ]);

    const etag = (await device.poll()).headers.get('etag');
    await fleet.after(HOUR);
    expect(failureOf(await decide(id, 'grant', { seconds: 14_401 }))).toBe('400 beyond_policy');
    const decisions = await Promise.all(times(2, () => decide(id, 'grant')));
    expect(decisions.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await device.poll(etag)).body.exceptions).toMatchObject([
      { id, state: 'granted', expires_at: timestamp(fleet.clock.now + 2 * HOUR) },
    ]);
    expect((await (await fleet.enrol()).poll()).body.exceptions).toBeUndefined();
    expect(await fleet.actions('exception.grant')).toMatchObject([
      { target: id, detail: { rule: 'prod', seconds: 7200 } },
    ]);

    await fleet.after(2 * HOUR);
    expect((await device.poll()).body.exceptions).toBeUndefined();
    expect((await fleet.get('/exceptions?state=expired')).items).toMatchObject([{ id, state: 'expired' }]);
    expect((await fleet.get('/exceptions?state=granted')).items).toEqual([]);
  },
);

test('a device hears of a refusal and of a revoked grant, and may ask again', async () => {
  const { fleet, device, ask, decide } = await setUp();
  const refused = (await ask({})).body.id;
  await decide(refused, 'refuse', { note: 'Use the pipeline.' });
  expect(failureOf(await decide(refused, 'grant'))).toBe('409 state_conflict');
  await fleet.after(1);
  const revoked = (await ask({})).body.id;
  expect(failureOf(await decide(revoked, 'revoke'))).toBe('409 state_conflict');
  await decide(revoked, 'grant', { note: 'Until noon.' });
  await decide(revoked, 'revoke');
  expect((await device.poll()).body.exceptions).toMatchObject([
    { id: refused, state: 'refused', note: 'Use the pipeline.' },
    { id: revoked, state: 'revoked', note: 'Until noon.' },
  ]);
});

test('a request that nobody answered for a week cannot be granted', async () => {
  const { fleet, ask, decide } = await setUp();
  const { id } = (await ask({})).body;
  await fleet.after(7 * 24 * HOUR);
  expect((await decide(id, 'grant')).body.error.message).toContain('is expired');
});

test("a request must be within the device's own policy, and a device cannot flood the queue", async () => {
  const { fleet, ask } = await setUp();
  for (const fields of [{ rule: 'never' }, { rule: 'absent' }, { rule: 'infra-only' }, { seconds: 14_401 }]) {
    expect(failureOf(await ask(fields))).toBe('400 beyond_policy');
  }
  expect(failureOf(await ask({ reason: ' ' }))).toBe('400 bad_request');
  expect((await ask({ rule: 'infra-only' }, await fleet.enrol('infra'))).status).toBe(201);

  const answers = await Promise.all(times(21, (index) => ask({ rule: `r${index}` })));
  expect(answers.filter(({ status }) => status !== 201).map(failureOf)).toEqual(['429 too_many']);
  expect(await fleet.events('exception.requested')).toHaveLength(21);
});

test.for(Object.keys(DATABASES))('on %s, the requests of a device that is gone leave the queue', async (database) => {
  const { fleet, device, ask, decide } = await setUp(database);
  const [leaver, stayer] = [await fleet.enrol(), await fleet.enrol()];
  const [revoked, , kept] = await Promise.all([device, leaver, stayer].map(async (by) => (await ask({}, by)).body.id));
  await fleet.admin('DELETE', `/devices/${device.id}`);
  await leaver.call('DELETE', '/device');
  expect((await fleet.get('/exceptions?state=pending')).items).toMatchObject([{ id: kept }]);
  expect(failureOf(await decide(revoked, 'grant'))).toBe('409 state_conflict');
});

test.for(Object.keys(DATABASES))('on %s, a device is revoked with its requests or not at all', async (database) => {
  const { fleet, device, ask } = await setUp(database);
  await ask({});
  await fleet.db.run(sql`create trigger broken before update on exceptions begin select raise(abort, 'trouble'); end`);
  const log = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());

  expect(failureOf(await fleet.admin('DELETE', `/devices/${device.id}`))).toBe('500 internal');
  expect((await fleet.get(`/devices/${device.id}`)).state).toBe('active');
  expect(await fleet.actions('device.revoke')).toEqual([]);
});

test.for(Object.keys(DATABASES))('on %s, a narrow request keeps its targets apart from any other', async (database) => {
  const { fleet, device, ask, decide } = await setUp(database);
  const narrow = (only) => device.call('POST', '/device/exceptions/narrow', { rule: 'prod', reason: 'Docs', only });
  const docs = [{ kind: 'host', text: 'docs.example.org', key: 'a'.repeat(64) }];
  const hidden = [{ kind: 'write', text: null, key: 'b'.repeat(64) }];
  const answers = [await narrow(docs), await narrow(docs), await narrow(hidden), await ask({}), await narrow([])];
  expect(answers.map(({ status }) => status)).toEqual([201, 200, 201, 201, 400]);
  const events = await fleet.events('exception.requested');
  expect(events.map(({ text }) => text.split('), ')[1]).sort()).toEqual([
    'only contacting docs.example.org. Reason: Docs',
    'only writing one path (not named, for privacy). Reason: Docs',
    'the whole rule. Reason: Incident',
  ]);
  expect(events.map(({ data }) => data.only)).toContainEqual(docs);

  const { id } = answers[0].body;
  expect((await decide(id, 'grant')).body).toMatchObject({ state: 'granted', only: docs });
  // A device of 0.1.0 lifts the whole rule for anything whose state is `granted`.
  expect((await device.poll()).body.exceptions.find((one) => one.id === id)).toMatchObject({
    state: 'granted_in_part',
    only: docs,
  });
});
