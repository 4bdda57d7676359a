// A backlog of records goes to R2, one minute's jobs at a time, and one device is then erased from it.
import { apiOf } from '../../support/api.ts';
import { median, report } from '../measure.ts';
import { withFleet } from './bench-fleet.ts';
import { CALLS_A_SESSION, DAY_MS, recordOfCall, toRecord } from './working-day.ts';

/** What 10,000 devices with every op send in a working day. */
const RECORDS_A_DAY = 560_000;
const MINUTES_A_DAY = 1440;
const DEVICES = 100;
const SESSIONS_A_BATCH = 20;

function session() {
  const id = crypto.randomUUID();
  const bodies = Array.from({ length: CALLS_A_SESSION }, (_, call) => recordOfCall(call));
  return bodies.flatMap((body) => (body ? [toRecord(body, Date.now(), id)] : []));
}

/** `size` is in records. */
export async function benchArchive(_commands, { size = 60_000 }) {
  await withFleet({ entry: 'metered-worker.ts' }, async (fleet) => {
    const { token } = await fleet.admin('POST', '/invites', { uses: DEVICES, expires_in_seconds: 3600 });
    const enrol = () => fleet.admin('POST', '/enrol', { hostname: 'laptop', user: 'dev' }, token);
    const members = await Promise.all(Array.from({ length: DEVICES }, enrol));
    let [sent, sentBytes] = [0, 0];
    for (let batch = 0; sent < size; batch++) {
      const records = Array.from({ length: SESSIONS_A_BATCH }, session).flat();
      await apiOf(fleet)('POST', '/device/records', { records }, members[batch % DEVICES].token);
      sent += records.length;
      sentBytes += JSON.stringify(records).length;
    }

    let now = (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;
    async function runUntil(isDone: string) {
      const runs = [];
      do {
        now += DAY_MS / MINUTES_A_DAY;
        const started = performance.now();
        const { headers } = await fetch(`${fleet.url}/jobs`, { headers: { 'bench-now': String(now) } });
        runs.push({ ms: performance.now() - started, ...JSON.parse(headers.get('bench-cost')) });
      } while (!(await fleet.d1.prepare(`select ${isDone} as done`).first('done')));
      return runs;
    }
    const copying = await runUntil('(select archived_through from archive_state) = (select max(seq) from records)');
    const { objects } = await (await fleet.r2()).list({ prefix: 'records/' });
    await fleet.admin('POST', '/erasures', { device: members[0].device });
    const erasing = await runUntil('not exists (select 1 from erasures)');
    const idle = await runUntil('true');

    const storedBytes = objects.reduce((sum, object) => sum + object.size, 0);
    const rowOf = ([name, runs]) => [
      name,
      runs.length,
      median(runs.map(({ ms }) => ms)).toFixed(0),
      ...['read', 'written'].map((rows) => runs.reduce((sum, run) => sum + run[rows], 0)),
    ];
    report(`Archiving ${sent} records on workerd, D1 and R2`, [
      ['', 'minutes', 'median ms', 'rows read', 'rows written'],
      ...Object.entries({ copying, erasing, idle }).map((phase) => rowOf(phase).map(String)),
    ]);
    const perDay = Math.round((sent / copying.length) * MINUTES_A_DAY);
    console.log(`${perDay} records a day: ${RECORDS_A_DAY} ${perDay >= RECORDS_A_DAY ? 'met' : 'MISSED'}`);
    console.log(
      `${objects.length} objects; ${Math.round(sentBytes / sent)} bytes a record became ${Math.round(storedBytes / sent)}`,
    );
  });
}
