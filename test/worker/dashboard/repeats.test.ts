import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { signedIn } from '../../support/visitor.ts';
import { reject } from '../client.ts';
import { clockedFleet } from '../clocked.ts';

test('a folded reject shows its count', async () => {
  const api = await clockedFleet();
  const device = await api.enrol('red');
  await device.call('POST', '/device/records', { records: [reject({ ts: timestamp(api.clock.now), count: 21_000 })] });
  const visitor = await signedIn(api);
  expect((await visitor.get('/rejects')).text).toContain('Denied 21,000 times');
});
