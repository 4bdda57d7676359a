import { setTimeout as sleep } from 'node:timers/promises';
import { Backtest, Draft } from '../../schema/backtest.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { sign } from '../../schema/signing.ts';
import { DAY_MS } from '../../schema/time.ts';
import type { Home } from '../host/home.ts';
import { forOlderDevices } from '../policy/older-devices.ts';
import { callApi, type Endpoint } from '../sync/api-client.ts';
import { openFleet } from './session.ts';

/** Long enough for the laptops that are shut over a weekend. */
const OPEN_FOR_MS = 4 * DAY_MS;
const LOOK_EVERY_MS = 2000;

export async function startBacktest(home: Home, policy: CompiledPolicy, since: number, now: number): Promise<Backtest> {
  const { endpoint, fleet, keys } = await openFleet(home);
  // No device runs a draft's scripts, so none is sent them.
  const sent = { ...policy, files: undefined };
  const draft: Draft = {
    format: 1,
    fleet: fleet.id,
    id: timePrefixedId(now),
    since: timestamp(Math.max(0, since)),
    expires_at: timestamp(now + OPEN_FOR_MS),
    ...forOlderDevices(Draft, { policy: sent }),
  };
  return (await callApi(endpoint, 'POST', '/backtests', { body: await sign('draft', draft, keys) })).parse(Backtest);
}

/** The totals once every device has answered, or when the time is up. */
export async function awaitBacktest(endpoint: Endpoint, id: string, waitMs: number): Promise<Backtest> {
  const deadline = performance.now() + waitMs;
  for (;;) {
    const backtest = (await callApi(endpoint, 'GET', `/backtests/${id}`)).parse(Backtest);
    const left = deadline - performance.now();
    if (left <= 0 || backtest.state === 'closed' || backtest.devices.answered >= backtest.devices.asked)
      return backtest;
    await sleep(Math.min(left, LOOK_EVERY_MS));
  }
}
