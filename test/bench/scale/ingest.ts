// Full batches of rejects, which enter every index, one request at a time.
import { MAX_BATCH_RECORDS } from '../../../schema/api.ts';
import { interleave, median, report } from '../measure.ts';
import { withFleet } from './bench-fleet.ts';
import { reject, toRecord } from './working-day.ts';

const TARGET = 5000;
const WARM_UP = 5;
const DEVICES = 50;

function batchOfRejects() {
  const sessions = Array.from({ length: 20 }, () => crypto.randomUUID());
  const make = (_, index) => toRecord(reject(), Date.now(), sessions[index % sessions.length]);
  return JSON.stringify({ records: Array.from({ length: MAX_BATCH_RECORDS }, make) });
}

/** Two copies of the table of records: one with its indexes, and one with none. */
async function createBareTables(d1) {
  const { results } = await d1
    .prepare("select type, sql from sqlite_schema where tbl_name = 'records' and type != 'trigger'")
    .all();
  for (const { type, sql } of results) {
    await d1.prepare(sql.replace('`records`', '`indexed`').replace('INDEX `', 'INDEX `copy_of_')).run();
    if (type === 'table') await d1.prepare(sql.replace('`records', '`plain')).run();
  }
}

/** `size` is in records. */
export async function benchIngest(_commands, { size = 100_000 }) {
  await withFleet({ entry: 'ingest-worker.ts' }, async (fleet) => {
    await createBareTables(fleet.d1);
    const members = await fleet.enrol(DEVICES);
    const rounds = Math.ceil(size / MAX_BATCH_RECORDS);
    const batches = Array.from({ length: WARM_UP + rounds }, batchOfRejects);
    const sendTo = (path: string) => async (round: number) => {
      const headers = { authorization: `Bearer ${members[round % DEVICES].token}` };
      const response = await fetch(`${fleet.url}/api/v1${path}`, { method: 'POST', headers, body: batches[round] });
      const receipt = await response.json();
      if (receipt.stored !== MAX_BATCH_RECORDS) throw new Error(`${path} answered ${JSON.stringify(receipt)}`);
    };
    const contenders = {
      'a bare insert': sendTo('/bare/plain'),
      'with the indexes': sendTo('/bare/indexed'),
      'the real API': sendTo('/device/records'),
    };
    const samples = await interleave(contenders, rounds, WARM_UP);
    const rateOf = (times: number[]) => (1000 * MAX_BATCH_RECORDS * rounds) / times.reduce((sum, ms) => sum + ms);
    const rows = Object.entries(samples).map(([name, times]) => [
      name,
      median(times).toFixed(1),
      rateOf(times).toFixed(0),
      (rateOf(times) / rateOf(samples['a bare insert'])).toFixed(2),
      name === 'the real API' ? `${TARGET} ${rateOf(times) >= TARGET ? 'met' : 'MISSED'}` : '',
    ]);
    const bytes = Math.round(batches[0].length / MAX_BATCH_RECORDS);
    report(`Ingest on workerd and D1 (${rounds} batches of ${MAX_BATCH_RECORDS} records of ${bytes} bytes)`, [
      ['', 'median ms', 'records/s', 'of bare', 'target'],
      ...rows,
    ]);
  });
}
