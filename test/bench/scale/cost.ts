// A working day of some devices, on a clock that skips the waiting, with D1's own count of each statement's rows.
import { IDLE_SECONDS } from '../../../relay/sync/schedule.ts';
import { MAX_PER_AUTHOR, MAX_PER_REPO, MAX_POSTS } from '../../../schema/sharing.ts';
import { VirtualTime } from '../../support/virtual-time.ts';
import { against, report } from '../measure.ts';
import { type BenchFleet, type Member, withFleet } from './bench-fleet.ts';
import { billFor, CHARGES, CPU_MS_A_REQUEST } from './bill.ts';
import { callLightly } from './light-client.ts';
import { SimulatedDevice } from './simulated-device.ts';
import { SimulatedSharing } from './simulated-sharing.ts';
import { CALL_EVERY_MS, CALLS_A_SESSION, DAY_MS, HOUR_MS, prose, SESSION_MS, SESSION_STARTS } from './working-day.ts';

const MINUTE_MS = 60_000;
const FLEET_SIZES = [100, 1000, 10_000];
/** Retention does some of its work only once in this time. */
const JOBS_PERIOD_MINUTES = 30;

const POLICIES = [
  { name: 'rules only', targetCents: 1, rulesOnly: true },
  { name: 'every op but activity and sharing', targetCents: 1 },
  { name: 'activity and sharing too', targetCents: 2, withActivity: true, withSharing: true },
];

const noUse = () => ({ requests: 0, read: 0, written: 0, classA: 0, classB: 0 });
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

/** Colleagues, whose own requests are not counted, fill each team's board. */
async function fillBoards({ url }: BenchFleet, colleagues: Member[], now: number) {
  for (const { token, team } of colleagues) {
    const headers = { 'bench-now': String(now) };
    const send = (method, path, { body }) => callLightly({ url, token }, method, path, { body, headers });
    const sharing = new SimulatedSharing(send, team);
    for (let posted = 1; posted <= MAX_PER_AUTHOR; posted++) {
      sharing.post({ kind: 'note', text: prose(400) }, now);
      if (posted % MAX_POSTS === 0) await sharing.share(now);
    }
  }
}

async function spaceOf({ d1, r2 }: BenchFleet) {
  const { results, meta } = await d1
    .prepare(`select count(*) as records, (select total(length(batches)) from activity_index) as indexBytes
      from records`)
    .all();
  const bucket = await r2();
  let [bucketBytes, cursor] = [0, undefined];
  do {
    const page = await bucket.list({ cursor });
    for (const { key, size } of page.objects) if (key.endsWith('.gz')) bucketBytes += size;
    cursor = page.truncated && page.cursor;
  } while (cursor);
  return { ...results[0], bytes: meta.size_after, bucketBytes };
}

async function measure(fleet: BenchFleet, size: number, policy: (typeof POLICIES)[number]) {
  // The working day lies within one UTC day, and the archive takes its records once that has ended.
  const time = new VirtualTime(Math.ceil(Date.now() / DAY_MS) * DAY_MS + 8 * HOUR_MS);
  const clock = () => ({ 'bench-now': String(time.elapsed()) });
  const routes = new Map();
  async function watch(route: string, send) {
    const answer = await send(clock());
    if (!routes.has(route)) routes.set(route, noUse());
    addCost(routes.get(route), answer);
    return answer;
  }
  async function runJobs() {
    const use = noUse();
    for (let minute = 0; minute < JOBS_PERIOD_MINUTES; minute++) {
      await time.pass(MINUTE_MS);
      addCost(use, await fetch(`${fleet.url}/jobs`, { headers: clock() }));
    }
    return use;
  }
  function onFailure(what: string, error) {
    throw new Error(`${what} failed: ${error.message}`);
  }

  await fleet.publish();
  const world = { url: fleet.url, now: time.elapsed, timers: time, open: fleet.open, watch, onFailure, ...policy };
  const members = await fleet.enrol(size);
  const teams = new Set(members.map(({ team }) => team)).size;
  const colleagues = policy.withSharing ? await fleet.enrol((teams * MAX_PER_REPO) / MAX_PER_AUTHOR, teams) : [];
  await fillBoards(fleet, colleagues, time.elapsed());
  for (const member of members) planDay(new SimulatedDevice(world, member), time);
  const before = await spaceOf(fleet);
  await time.pass(DAY_MS);
  const archiving = await runJobs();
  const after = await spaceOf(fleet);
  if (after.bucketBytes === 0) throw new Error('Nothing was archived.');
  const quiet = await runJobs();

  // Each post has pushed a finding off its full board, so the deleting of findings is counted already.
  await fleet.d1.exec('delete from findings');
  // An upload's claim runs out by the database's own clock, which cannot be moved.
  await fleet.d1.exec('update activity_index set claimed_at = 0');
  const { retention_days: retentionDays } = (await fleet.admin('GET', '/status')).storage;
  await time.pass(retentionDays * DAY_MS);
  const deleting = await runJobs();
  const left = await spaceOf(fleet);
  if (left.records + left.bucketBytes + left.indexBytes > 0) throw new Error('Retention left something behind.');

  const beyondQuiet = (use) => mapUse((key) => Math.max(0, use[key] - quiet[key]));
  routes.set('The archive, later', beyondQuiet(archiving)).set('Retention, later', beyondQuiet(deleting));
  const space = Object.fromEntries(Object.keys(after).map((key) => [key, (after[key] - before[key]) / size]));
  const jobs = mapUse((key) => (quiet[key] * DAY_MS) / (JOBS_PERIOD_MINUTES * MINUTE_MS));
  return { routes, space, retentionDays, jobs };
}

async function reportCost(size: number, policy: (typeof POLICIES)[number]) {
  const { routes, space, retentionDays, jobs } = await withFleet({ entry: 'metered-worker.ts' }, (fleet) =>
    measure(fleet, size, policy),
  );
  const day = mapUse((key) => routes.values().reduce((sum, use) => sum + use[key], 0) / size);
  const row = (name: string, use, share = 1) => [name, ...Object.values(use).map((n) => (n / share).toFixed(1))];
  report(`A device's working day with ${policy.name}, the mean of ${size}`, [
    ['', 'requests', 'rows read', 'rows written', 'R2 class A', 'R2 class B'],
    ...routes.entries().map(([route, use]) => row(route, use, size)),
    row('In all', day),
    row("The whole fleet's jobs, a day", jobs),
  ]);
  report('What it stores', [
    ['records', 'bytes in D1', 'of those, to list activity', 'bytes in R2'],
    [space.records, space.bytes, space.indexBytes, space.bucketBytes].map((n) => n.toFixed(0)),
  ]);

  const bills = FLEET_SIZES.map((devices) => {
    const bill = billFor(devices, { ...day, ...space }, jobs, retentionDays);
    const cents = (100 * bill.dollars) / devices;
    return [
      String(devices),
      ...[...bill.charges, bill.dollars, cents].map((amount) => amount.toFixed(2)),
      against(cents, policy.targetCents),
      bill.fitsFreePlan ? 'yes' : 'no',
      ...[bill.daysUntilFull, bill.daysInDatabase].map((days) => days.toFixed(0)),
    ];
  });
  const outcomes = ['cents a device', 'target', 'fits free plan', 'days to 10 GB', 'days in D1 with a bucket'];
  report(`Dollars a month on the paid plan, at ${CPU_MS_A_REQUEST} ms of CPU a request`, [
    ['devices', ...CHARGES, 'with the base', ...outcomes],
    ...bills,
  ]);
}

/** `size` is in devices. */
export async function benchCost(_commands, { size = 10 }) {
  for (const policy of POLICIES) await reportCost(size, policy);
}
