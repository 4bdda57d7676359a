import { expect, test } from 'vitest';
import { MAX_OPEN_BACKTESTS } from '../../schema/backtest.ts';
import { timestamp } from '../../schema/common.ts';
import { generateKeyPair, sign } from '../../schema/signing.ts';
import { backtestAnswers, drafts } from '../../worker/store/tables.ts';
import { failureOf, keys, times } from './client.ts';
import { clockedFleet, DATABASES, draftFor, HOUR } from './clocked.ts';

const send = async (fleet, draft) => fleet.admin('POST', '/backtests', await sign('draft', draft, keys));

const answerWith = (newly_refused) => ({
  calls: 100,
  newly_refused,
  newly_passed: 1,
  rules: [
    ...(newly_refused ? [{ rule: 'new', newly_refused, newly_passed: 0 }] : []),
    { rule: 'old', newly_refused: 0, newly_passed: 1 },
  ],
});

test.for(Object.keys(DATABASES))('on %s, each device counts once, until the backtest closes', async (database) => {
  const fleet = await clockedFleet(database);
  const [first, second, third, late] = await Promise.all(times(4, () => fleet.enrol()));
  const draft = await draftFor(fleet);
  expect([(await send(fleet, draft)).status, (await send(fleet, draft)).status]).toEqual([201, 200]);
  const path = `/device/backtests/${draft.id}`;
  expect((await first.poll()).body).toMatchObject({ release: null, backtests: [draft.id] });
  expect((await first.call('GET', path)).body).toEqual(await sign('draft', draft, keys));

  await Promise.all([first, first, second].map((device) => device.call('PUT', path, answerWith(4))));
  await third.call('PUT', path, answerWith(0));
  expect((await first.poll()).body.backtests).toBeUndefined();
  await fleet.after(HOUR / 2);
  await first.call('PUT', path, answerWith(4));
  await fleet.after(HOUR / 2);
  await late.call('PUT', path, answerWith(50));

  expect(await fleet.get(`/backtests/${draft.id}`)).toMatchObject({
    state: 'closed',
    devices: { asked: 4, answered: 3, affected: 2, too_old: 0 },
    calls: 300,
    newly_refused: 8,
    newly_passed: 3,
    rules: [
      { rule: 'new', newly_refused: 8, newly_passed: 0, devices: 2 },
      { rule: 'old', newly_refused: 0, newly_passed: 3, devices: 3 },
    ],
  });
  expect((await late.poll()).status).toBe(204);
  expect(failureOf(await late.call('GET', path))).toBe('404 not_found');
  expect([await fleet.db.select().from(drafts), await fleet.db.select().from(backtestAnswers)]).toEqual([[], []]);
  expect(await fleet.actions('backtest.start')).toHaveLength(1);
});

test('a further backtest closes the oldest, and reaches a device that has polled', async () => {
  const fleet = await clockedFleet();
  const device = await fleet.enrol();
  let poll = await device.poll();
  for (let count = 0; count <= MAX_OPEN_BACKTESTS; count++) {
    const { body } = await send(fleet, await draftFor(fleet));
    poll = await device.poll(poll.headers.get('etag'));
    expect(poll.body.backtests).toContain(body.id);
  }
  expect(poll.body.backtests).toHaveLength(MAX_OPEN_BACKTESTS);
  const states = (await fleet.everyPage('/backtests?limit=4')).flat().map(({ state }) => state);
  expect(states).toEqual([...times(MAX_OPEN_BACKTESTS, () => 'open'), 'closed']);
});

test('a draft that a device would refuse is not taken', async () => {
  const fleet = await clockedFleet();
  const draft = await draftFor(fleet);
  const cases = [
    ['400 bad_signature', await sign('draft', draft, await generateKeyPair())],
    ['400 bad_signature', { ...(await sign('release', draft, keys)), type: 'draft' }],
    ['400 wrong_fleet', await sign('draft', { ...draft, fleet: 'another' }, keys)],
    ['400 malformed', await sign('draft', { ...draft, policy: {} }, keys)],
    ['400 bad_request', await sign('draft', { ...draft, expires_at: timestamp(0) }, keys)],
  ];
  for (const [failure, envelope] of cases)
    expect(failureOf(await fleet.admin('POST', '/backtests', envelope))).toBe(failure);
  expect((await fleet.get('/backtests')).items).toEqual([]);
});
