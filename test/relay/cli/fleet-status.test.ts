import { expect, test } from 'vitest';
import { describeDelivery } from '../../../relay/cli/commands/fleet/health.ts';

test.each([
  [30, null, 'keeping up: the newest go within a minute'],
  [30, 'it answered 503', 'retrying; it answered 503'],
  [300, null, 'behind: the oldest waiting came 5 minutes ago'],
])('a receiver with a wait of %i seconds and the error %j', (seconds, error, said) => {
  const waiting_since = new Date(Date.now() - 1000 * seconds).toISOString();
  expect(describeDelivery({ waiting_since, failures: error ? 1 : 0, dropped: 0, error })).toBe(said);
});
