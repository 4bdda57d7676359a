import { expect, test } from 'vitest';
import { signedIn } from '../support/visitor.ts';
import { failureOf, record, times } from './client.ts';
import { clockedFleet, DATABASES, HOUR } from './clocked.ts';

const report = (fields = {}) =>
  record('report', { reject: 'x', op: 'rules', rule: 'no-ls', evidence: 'ls', reason: 'Harmless.', ...fields });

test.for(Object.keys(DATABASES))('on %s, a report is queued, announced and answered once', async (database) => {
  const fleet = await clockedFleet(database);
  await fleet.publish(await fleet.nextRelease());
  const [device, other] = [await fleet.enrol('web', { owner: 'zoe' }), await fleet.enrol()];
  const sent = report();
  await device.push([sent]);
  await device.push([sent]);
  const { items } = await fleet.get('/reports?state=open&team=Web');
  expect(items).toMatchObject([{ rule: 'no-ls', reason: 'Harmless.', evidence: 'ls', device: { owner: 'zoe' } }]);
  const [{ id }] = items;
  expect(await fleet.events('report.received')).toMatchObject([
    {
      text: `[self-declared] zoe on laptop reports a wrong refusal by no-ls (report ${id}): Harmless.`,
      data: { id, device: device.id },
    },
  ]);
  const visitor = await signedIn(fleet);
  expect((await visitor.get('/')).text).toContain('1 report of a wrong refusal waiting');
  expect((await visitor.get('/reports')).text).toContain('Harmless.');

  const etag = (await device.poll()).headers.get('etag');
  const close = (reply) => fleet.admin('POST', `/reports/${id}/close`, { reply });
  expect((await close('Mended.')).body).toMatchObject({ state: 'closed', reply: 'Mended.' });
  expect(failureOf(await close('No.'))).toBe('409 state_conflict');
  expect((await fleet.get('/reports?state=open')).items).toEqual([]);
  expect((await device.poll(etag)).body.replies).toMatchObject([{ record: sent.id, reply: 'Mended.' }]);
  expect((await other.poll()).body.replies).toBeUndefined();
  fleet.clock.now += 31 * 24 * HOUR;
  expect((await device.poll()).body.replies).toBeUndefined();
});

test('one device floods neither the queue nor the webhook, and erasing it empties both', async () => {
  const fleet = await clockedFleet();
  const device = await fleet.enrol();
  for (const size of [30, 30, 1]) await device.push(times(size, () => report()));
  expect((await fleet.get('/reports')).items).toHaveLength(50);
  expect(await fleet.events('report.received')).toHaveLength(50);
  await fleet.admin('POST', '/erasures', { device: device.id });
  expect([(await fleet.get('/reports')).items, await fleet.events('report.received')]).toEqual([[], []]);
});
