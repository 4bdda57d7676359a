// What an admin is offered and told matches what can really happen.
import { expect, test } from 'vitest';
import { sign } from '../../schema/signing.ts';
import { signedIn } from '../support/visitor.ts';
import { failureOf, keys } from './client.ts';
import { clockedFleet, DATABASES, draftFor, HOUR, liftablePolicy, percents } from './clocked.ts';

test("a release's page says Enforcing only while the whole fleet is given it", async () => {
  const fleet = await clockedFleet();
  const visitor = await signedIn(fleet);
  const says = async (serial) =>
    (await visitor.get(`/policy/releases/${serial}`)).text.match(/Enforcing|Rolling out|Halted|No longer served/g);
  await fleet.publish(await fleet.nextRelease());
  expect(await says(1)).toEqual(['Enforcing']);
  await fleet.start({ stages: percents(50, 100) });
  expect([await says(1), await says(2)]).toEqual([['No longer served'], ['Rolling out']]);
  await fleet.admin('POST', '/rollouts/2/halt', {});
  expect(new Set(await says(2))).toEqual(new Set(['Halted']));
});

test.for(['revoked', 'left'])('a device that is %s cannot be moved, nor its grant ended', async (state) => {
  const fleet = await clockedFleet();
  await fleet.publish(await fleet.nextRelease({ stable: liftablePolicy }));
  const device = await fleet.enrol();
  const { id } = (await device.call('POST', '/device/exceptions', { rule: 'r', reason: 'Why not.' })).body;
  await fleet.admin('POST', `/exceptions/${id}/grant`, { note: 'Just today.' });
  expect((await fleet.actions('exception.grant'))[0].detail.note).toBe('Just today.');
  await (state === 'left' ? device.call('DELETE', '/device') : fleet.admin('DELETE', `/devices/${device.id}`));

  expect(failureOf(await fleet.admin('PUT', `/devices/${device.id}/team`, { team: 'red' }))).toBe('409 state_conflict');
  expect(failureOf(await fleet.admin('POST', `/exceptions/${id}/revoke`, {}))).toBe('409 state_conflict');
  const { text } = await (await signedIn(fleet)).get('/exceptions');
  expect(text).toContain(`Device ${state}: cannot be ended`);
  expect(text).not.toContain('End now');
});

test.for(Object.keys(DATABASES))('on %s, a backtest counts a late joiner as asked', async (database) => {
  const fleet = await clockedFleet(database);
  await fleet.enrol();
  const draft = await draftFor(fleet);
  await fleet.admin('POST', '/backtests', await sign('draft', draft, keys));
  fleet.clock.now += 1000;
  const answer = { calls: 1, newly_refused: 0, newly_passed: 0, rules: [] };
  for (const late of [await fleet.enrol(), await fleet.enrol()]) {
    await late.call('PUT', `/device/backtests/${draft.id}`, answer);
  }
  expect((await fleet.get(`/backtests/${draft.id}`)).devices).toMatchObject({ asked: 3, answered: 2 });
});

test.for(Object.keys(DATABASES))('on %s, no two live tokens share a name', async (database) => {
  const fleet = await clockedFleet(database);
  const create = (name) => fleet.admin('POST', '/tokens', { name, role: 'viewer', expires_in_seconds: 60 });
  const raced = await Promise.all([create('Émile'), create('Émile')]);
  expect(raced.map(({ status }) => status).sort()).toEqual([201, 409]);
  for (const name of ['éMILE', 'Holdgate', 'holdgate_admin_token']) {
    expect(failureOf(await create(name))).toBe('409 name_taken');
  }
  await fleet.admin('DELETE', `/tokens/${raced.find(({ status }) => status === 201).body.id}`);
  expect((await create('Émile')).status).toBe(201);
  fleet.clock.now += HOUR;
  expect((await create('Émile')).status).toBe(201);
});
