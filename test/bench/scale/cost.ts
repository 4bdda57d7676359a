// A working day of some devices, on a clock that skips the waiting, with D1's own count of each statement's rows.
import { IDLE_SECONDS } from '../../../relay/sync/schedule.ts';
import { VirtualTime } from '../../support/virtual-time.ts';
import { against, report } from '../measure.ts';
import { type BenchFleet, withFleet } from './bench-fleet.ts';
import { billFor, CPU_MS_A_REQUEST } from './bill.ts';
import { SimulatedDevice } from './simulated-device.ts';
import { CALL_EVERY_MS, CALLS_A_SESSION, DAY_MS, HOUR_MS, SESSION_MS, SESSION_STARTS } from './working-day.ts';

const MINUTE_MS = 60_000;
const FLEET_SIZES = [100, 1000, 10_000];
const TARGET_CENTS = 1;

const noUse = () => ({ requests: 0, read: 0, written: 0 });
const mapUse = (make: (key: string) => number) => Object.fromEntries(Object.keys(noUse()).map((k) => [k, make(k)]));

function addCost(use, { headers }) {
  const cost = { requests: 1, ...JSON.parse(headers.get('bench-cost')) };
  Object.assign(
    use,
    mapUse((key) => use[key] + cost[key]),
  );
}

/** A relay starts with the first event, and leaves when it has been idle. */
function planDay(device: SimulatedDevice, time: VirtualTime) {
  const arrival = Math.random() * HOUR_MS;
  const starts = SESSION_STARTS.map((hour) => arrival + hour * HOUR_MS);
  const outlasts = (from: number, until = Infinity) => until - (from + SESSION_MS) <= IDLE_SECONDS * 1000;
  for (const [index, start] of starts.entries()) {
    if (index === 0 || !outlasts(starts[index - 1], start)) time.after(start, () => device.start());
    for (let call = 0; call < CALLS_A_SESSION; call++) {
      time.after(start + (call + 0.5) * CALL_EVERY_MS, () => device.call(call));
    }
    time.after(start + SESSION_MS, () => device.endSession());
    if (!outlasts(start, starts[index + 1])) time.after(start + SESSION_MS + IDLE_SECONDS * 1000, () => device.stop());
  }
}

async function measure(fleet: BenchFleet, size: number, rulesOnly: boolean) {
  const time = new VirtualTime(Math.ceil(Date.now() / HOUR_MS) * HOUR_MS);
  const clock = () => ({ 'bench-now': String(time.elapsed()) });
  const routes = new Map();
  async function watch(route: string, send) {
    const answer = await send(clock());
    if (!routes.has(route)) routes.set(route, noUse());
    addCost(routes.get(route), answer);
    return answer;
  }
  async function anHourOfJobs() {
    const use = noUse();
    for (let minute = 0; minute < 60; minute++) {
      await time.pass(MINUTE_MS);
      addCost(use, await fetch(`${fleet.url}/jobs`, { headers: clock() }));
    }
    return use;
  }
  const storage = async () => {
    const { results, meta } = await fleet.d1.prepare('select count(*) as records from records').all();
    return { ...results[0], bytes: meta.size_after };
  };
  function onFailure(what: string, error) {
    throw new Error(`${what} failed: ${error.message}`);
  }

  await fleet.publish();
  const world = { url: fleet.url, now: time.elapsed, timers: time, open: fleet.open, watch, onFailure, rulesOnly };
  for (const token of await fleet.enrol(size)) planDay(new SimulatedDevice(world, token), time);
  const before = await storage();
  await time.pass(DAY_MS);
  const after = await storage();
  const quiet = await anHourOfJobs();

  const { retention_days: retentionDays } = (await fleet.admin('GET', '/status')).storage;
  await time.pass(retentionDays * DAY_MS);
  const deleting = await anHourOfJobs();
  if ((await storage()).records > 0) throw new Error('Retention left records behind.');
  routes.set(
    'Retention, later',
    mapUse((key) => deleting[key] - quiet[key]),
  );
  const [records, bytes] = [after.records / size, (after.bytes - before.bytes) / size];
  return { routes, records, bytes, retentionDays, jobs: mapUse((key) => 24 * quiet[key]) };
}

async function reportCost(size: number, rulesOnly: boolean) {
  const { routes, records, bytes, retentionDays, jobs } = await withFleet({ entry: 'metered-worker.ts' }, (fleet) =>
    measure(fleet, size, rulesOnly),
  );
  const day = mapUse((key) => routes.values().reduce((sum, use) => sum + use[key], 0) / size);
  const row = (name: string, use, share = 1) => [name, ...Object.values(use).map((n) => (n / share).toFixed(0))];
  const title = `A device's working day with ${rulesOnly ? 'rules only' : 'every op'}, the mean of ${size}`;
  report(`${title}: ${records.toFixed(0)} records, ${bytes.toFixed(0)} bytes`, [
    ['', 'requests', 'rows read', 'rows written'],
    ...routes.entries().map(([route, use]) => row(route, use, size)),
    row('In all', day),
    row("The whole fleet's jobs, a day", jobs),
  ]);

  const bills = FLEET_SIZES.map((devices) => {
    const { charges, dollars, daysUntilFull, fitsFreePlan } = billFor(devices, { ...day, bytes }, jobs, retentionDays);
    const cents = (100 * dollars) / devices;
    return [
      String(devices),
      ...[...Object.values(charges), dollars, cents].map((amount) => amount.toFixed(2)),
      against(cents, TARGET_CENTS),
      fitsFreePlan ? 'yes' : 'no',
      daysUntilFull.toFixed(0),
    ];
  });
  const charged = ['requests', 'CPU', 'reads', 'writes', 'storage', 'with the base'];
  report(`Dollars a month on the paid plan, at ${CPU_MS_A_REQUEST} ms of CPU a request`, [
    ['devices', ...charged, 'cents a device', 'target', 'fits free plan', 'days to 10 GB'],
    ...bills,
  ]);
}

/** `size` is in devices. */
export async function benchCost(_commands, { size = 10 }) {
  for (const rulesOnly of [false, true]) await reportCost(size, rulesOnly);
}
