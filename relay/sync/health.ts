import type { Health } from '../../schema/api.ts';
import { type HealthReport, INVENTORY_HEADER, type ReportedInventory } from '../../schema/inventory.ts';
import { FEATURE_LEVEL } from '../../schema/release.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import { truncate } from '../base/text.ts';
import { VERSION } from '../host/installation.ts';
import { type Enrolment, readEnrolment } from '../policy/enrolment.ts';
import { readFleetPolicy } from '../policy/fleet-policy.ts';
import type { Device } from '../store/device.ts';
import { outboxState } from '../store/outbox-state.ts';
import { agentHealth } from './agent-health.ts';
import { callApi } from './api-client.ts';
import { takeInventory } from './inventory.ts';
import { withRejoinAdvice } from './tracking.ts';

/** Each report costs the server a write, so one that differs only in timestamps and counts is sent at most this often. */
const REFRESH_MS = 30 * MINUTE_MS;

interface Reported {
  at: number;
  digest: string;
}

function digestOf({ agents, outbox, latency, op_failures, activity_waiting, ...rest }: Health): string {
  const wiring = agents.map(({ last_event_at, ...agent }) => [agent, last_event_at !== null]);
  return JSON.stringify([
    rest,
    wiring,
    outbox.lost,
    outbox.lost_unknown,
    outbox.pending > 0,
    Boolean(activity_waiting),
    Boolean(latency),
    op_failures?.map(({ op }) => op),
  ]);
}

/** Returns what to store once this report is sent, or undefined if the last report is still good enough. */
export function reportDue(health: HealthReport, last: Reported | null, now: number): Reported | undefined {
  const digest = digestOf(health);
  return last?.digest === digest && Math.abs(now - last.at) < REFRESH_MS ? undefined : { at: now, digest };
}

async function healthOf(device: Device): Promise<Health> {
  const { home, store } = device;
  const fleet = await readFleetPolicy(home).catch(() => undefined);
  const { facts, activity } = store.get();
  const refusal = facts.get('refusal');
  return {
    version: VERSION,
    level: FEATURE_LEVEL,
    platform: `${process.platform}-${process.arch}`,
    release: fleet ? { serial: fleet.serial, variant: fleet.variant, signature: fleet.signature } : null,
    signers: readEnrolment(home)?.signers?.version,
    refusal: refusal && { code: refusal.code, message: truncate(refusal.message, 1000) },
    agents: await agentHealth(device),
    outbox: outboxState(home, store.get()),
    activity_waiting: (facts.get('activity_problem') && activity.waitingCount()) || undefined,
    latency: facts.get('latency') ?? undefined,
    // The message is left out, since it can quote a repository that is outside the fleet's scope.
    op_failures: Object.entries(facts.get('op_failures')).map(([op, { count, last_at }]) => ({ op, count, last_at })),
  };
}

export async function reportHealth(
  device: Device,
  enrolment: Enrolment,
  { always } = { always: false },
): Promise<void> {
  const health = await healthOf(device);
  const { digest, items } = takeInventory(device);
  const last = always ? null : device.store.get().facts.get('reported');
  const report = reportDue({ ...health, inventory: { digest } }, last, device.now());
  if (!report) return;

  async function send(inventory: ReportedInventory): Promise<string | null> {
    const request = { body: { ...health, inventory }, signal: device.signal };
    const { headers } = await callApi(enrolment, 'PUT', '/device/health', request).catch((error) => {
      throw withRejoinAdvice(device, error);
    });
    return headers.get(INVENTORY_HEADER);
  }

  // The server says when it lacks the inventory, so one that was upgraded or restored gets it too.
  let answer = await send({ digest });
  if (answer === 'wanted') answer = await send({ digest, items });
  const { facts } = device.store.get();
  facts.set('inventory_held', answer === 'held' ? digest : null);
  facts.set('reported', report);
}
