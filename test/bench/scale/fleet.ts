// A fleet whose devices are all at work at once, in real time: they start, settle, and are sent a new policy.
import { setTimeout as sleep } from 'node:timers/promises';
import { ACTIVE_POLL_MS, BATCH_EVERY_MS } from '../../../relay/sync/schedule.ts';
import { against, median, quantile, report } from '../measure.ts';
import { type BenchFleet, withFleet } from './bench-fleet.ts';
import { auditCalls } from './call-audit.ts';
import { SimulatedDevice } from './simulated-device.ts';
import { CALL_EVERY_MS, CALLS_A_SESSION } from './working-day.ts';

const TARGET_SECONDS = 90;
const PATIENCE_MS = 240_000;
const JOBS_EVERY_MS = 60_000;

/** Starts the device within one period of polling, somewhere in a session. Returns what stops it. */
function putToWork(device: SimulatedDevice) {
  let call = Math.floor(Math.random() * CALLS_A_SESSION);
  function work() {
    device.call(call++ % CALLS_A_SESSION);
    if (call % CALLS_A_SESSION === 0) device.endSession();
    timer = setTimeout(work, CALL_EVERY_MS * (0.5 + Math.random()));
  }
  let timer = setTimeout(() => {
    device.start(Math.random() * BATCH_EVERY_MS);
    timer = setTimeout(work, Math.random() * CALL_EVERY_MS);
  }, Math.random() * ACTIVE_POLL_MS);
  return () => clearTimeout(timer);
}

async function simulate(fleet: BenchFleet, size: number) {
  const phases = [];
  const failures = new Map<string, number>();
  const enter = (name: string) => phases.push({ name, from: performance.now(), times: [], errors: 0 });
  const fail = (what: string, error) => {
    const text = `${what}: ${error.message}`;
    failures.set(text, (failures.get(text) ?? 0) + 1);
  };
  async function watch(_route: string, send) {
    const [phase, started] = [phases.at(-1), performance.now()];
    try {
      return await send();
    } catch (error) {
      phase.errors++;
      throw error;
    } finally {
      phase.times.push(performance.now() - started);
    }
  }

  await fleet.publish();
  const world = { url: fleet.url, now: Date.now, open: fleet.open, watch, onFailure: fail, withActivity: true };
  const devices = (await fleet.enrol(size)).map((member) => new SimulatedDevice(world, member));
  const jobs = setInterval(() => fleet.runJobs?.().catch((error) => fail('The jobs', error)), JOBS_EVERY_MS);

  enter('all start');
  const stops = devices.map(putToWork);
  await sleep(ACTIVE_POLL_MS);
  enter('at work');
  await sleep(ACTIVE_POLL_MS);
  enter('a new policy');
  const publishedAt = Date.now();
  const { serial, bytes } = await fleet.publish();
  const delayOf = ({ release }) => (release.serial === serial ? (release.takenAt - publishedAt) / 1000 : Infinity);
  while (Date.now() - publishedAt < PATIENCE_MS && devices.some((one) => delayOf(one) === Infinity)) await sleep(500);
  const delays = devices.map(delayOf);

  enter('all leave');
  clearInterval(jobs);
  for (const stop of stops) stop();
  await Promise.all(devices.map((device) => device.pause()));
  // Each waits its turn, since laptops do not all shut in one instant.
  const leaving = devices.values();
  const leave = async () => {
    for (const device of leaving) await device.stop().catch((error) => fail('The last push', error));
  };
  await Promise.all(Array.from({ length: 8 }, leave));
  enter('');
  const calls = await auditCalls(fleet, new Map(devices.map(({ id, activity }) => [id, activity.callsMade])));
  const written = devices.reduce((sum, device) => sum + device.recordsWritten, 0);
  const stored = (await fleet.admin('GET', '/stats')).totals.records;
  return { phases, failures, delays, bytes, written, stored, calls };
}

/** `size` is in devices. It takes over three minutes at any size, since the pace is the real one. */
export async function benchFleet(_commands, { size = 10_000, runtime = 'workerd' }) {
  const { phases, failures, delays, bytes, written, stored, calls } = await withFleet(
    { runtime, entry: 'bucket-worker.ts' },
    (fleet) => simulate(fleet, size),
  );
  const rows = phases.slice(0, -1).map(({ name, from, times, errors }, index) => {
    const perSecond = (1000 * times.length) / (phases[index + 1].from - from);
    return [name, ...[times.length, perSecond, median(times), quantile(times, 0.99), errors].map((n) => n.toFixed(0))];
  });
  report(`${size} devices on ${runtime}`, [['', 'requests', 'a second', 'median ms', 'p99 ms', 'errors'], ...rows]);
  const [half, most, all] = [0.5, 0.99, 1].map((share) => quantile(delays, share));
  report(`Seconds until a release of ${bytes} bytes was in force`, [
    ['half', '99%', 'all', 'target for 99%'],
    [...[half, most, all].map((seconds) => seconds.toFixed(1)), against(most, TARGET_SECONDS)],
  ]);
  const { made, once, missing, repeated, strays, objects, index } = calls;
  report(`${made} calls, in ${objects} objects of the bucket and ${index.stored} of ${index.listed} listed batches`, [
    ['in the bucket once', 'missing', 'repeated', 'never made', 'in the index'],
    [once, missing, repeated, strays, index.calls].map(String),
  ]);
  console.log(`\n${written} records were written, and the server has ${stored}.`);
  for (const [text, count] of failures) console.log(`${count} x ${text}`);
  const errors = phases.reduce((sum, phase) => sum + phase.errors, 0);
  if (errors + failures.size > 0 || written !== stored || !calls.isExact) process.exitCode = 1;
}
