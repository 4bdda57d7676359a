// Each thing that lasts seven days is tried a minute before its end and a minute after.
import { expect, test } from 'vitest';
import { signedIn } from '../support/visitor.ts';
import { failureOf } from './client.ts';
import { clockedFleet, HOUR, liftablePolicy, MINUTE } from './clocked.ts';

const WEEK = 7 * 24 * HOUR;

test.each(['sqlite', 'd1'])('on %s, sign-ins, requests, invites and silence last seven days', async (database) => {
  const fleet = await clockedFleet(database);
  await fleet.publish(await fleet.nextRelease({ stable: liftablePolicy }));
  const [asker, sleeper] = [await fleet.enrol(), await fleet.enrol()];
  const ask = () => asker.call('POST', '/device/exceptions', { rule: 'r', reason: 'Please' });
  const { id } = (await ask()).body;
  const invite = await fleet.invite({ uses: 5, expires_in_seconds: WEEK / 1000 });
  const visitor = await signedIn(fleet);
  const idsOf = async (path) => (await fleet.get(path)).items.map((item) => item.id);

  await fleet.tick(WEEK - MINUTE);
  expect((await visitor.get('/exceptions')).text).toContain('Please');
  expect(await ask()).toMatchObject({ status: 200, body: { id } });
  expect((await fleet.enrolWith(invite.token)).status).toBe(201);
  expect(await idsOf('/devices?problem=silent')).toEqual([]);

  await fleet.tick(2 * MINUTE);
  expect((await visitor.get('/')).location).toBe('/sign-in');
  expect([await idsOf('/exceptions?state=pending'), await idsOf('/exceptions?state=expired')]).toEqual([[], [id]]);
  expect(failureOf(await fleet.admin('POST', `/exceptions/${id}/grant`, {}))).toBe('409 state_conflict');
  expect((await ask()).status).toBe(201);
  expect(failureOf(await fleet.enrolWith(invite.token))).toMatch(/^4\d\d invite_expired$/);
  expect(await idsOf('/devices?problem=silent')).toEqual([sleeper.id]);
});
