// What becomes of the records that wait when a device leaves by force.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Store } from '../../relay/store/store.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';

async function withRecordsWaiting() {
  const [fleet, device] = [await useFleet(), useMachine()];
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.publish(canaryPolicy());
  await fleet.enrol(device);
  await device.shell('touch a');
  await device.shell('ls');
  return { fleet, device };
}

test('they go to the same fleet when the device returns, and not to one that it joined in between', async () => {
  const [{ fleet, device }, other] = [await withRecordsWaiting(), await useFleet()];
  await fleet.admin.must(['fleet', 'revoke', (await device.status()).fleet.device]);
  expect(await device.must(['leave', '--force'])).toContain('2 records. They go up if');

  await other.publish(canaryPolicy());
  await other.enrol(device);
  await device.must(['leave']);
  expect(await other.records('')).toEqual([]);

  await fleet.enrol(device);
  expect(await fleet.records('')).toMatchObject([
    { kind: 'reject', rule: 'no-touch' },
    { kind: 'counts', allowed: 1, refused: 1 },
  ]);
  expect((await device.status()).outbox).toEqual({ pending: 0, lost: 0 });
});

test('they outlive a damaged enrolment, and those that the log dropped meanwhile count as lost', async () => {
  const { fleet, device } = await withRecordsWaiting();
  device.write(join(device.holdgateHome, 'enrolment.json'), '{');
  await device.must(['leave', '--force']);
  const store = new Store(join(device.holdgateHome, 'relay.db'), 5000);
  store.records.prune({ outbox: 10, log: 1 });
  store.close();

  await fleet.enrol(device);
  expect(await fleet.records('')).toHaveLength(1);
  expect((await fleet.get('/devices')).items[1].health.outbox).toEqual({ pending: 0, lost: 1 });
});
