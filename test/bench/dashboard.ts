// Each page of the dashboard with a million records, against the same page with ten thousand.
// Both databases hold the same devices and the same thirty days, so the large one is a hundred times as busy.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { toDatabase } from '../../worker/runtimes/sqlite.ts';
import { gatherWords } from '../../worker/store/board-words.ts';
import { scratchFolder } from '../support/machine.ts';
import { addressesOfPages } from '../support/page-addresses.ts';
import { startServer } from '../support/servers.ts';
import { signedIn } from '../support/visitor.ts';
import { fillFleet } from './fleet-history.ts';
import { against, interleave, median, report } from './measure.ts';

const SIZES = { small: 10_000, large: 1_000_000 };
const TARGET = 2;

const VIEWS = {
  'overview, 7 days': '/?period=7d',
  'overview, 30 days': '/?period=30d',
  'rules, 30 days': '/policy/rules?period=30d',
  'rejects of a rule': '/rejects?rule=no-prod-changes',
  'rejects of a team, suppressed': '/rejects?team=team-1&suppressed=true',
  'rejects, search': '/rejects?q=web-7',
  'rejects, search in vain': '/rejects?q=absent',
  'board, search in vain': '/board?q=absent',
};

/** In a real fleet the job has had thirty days of minutes for this. */
async function catchUpOnWords(dir: string) {
  using sqlite = new DatabaseSync(join(dir, 'holdgate.db'), { timeout: 5000 });
  const db = toDatabase(sqlite);
  while (await gatherWords(db));
}

export async function benchDashboard() {
  const dir = scratchFolder();
  const servers = [];
  try {
    const fleets = {};
    for (const [size, count] of Object.entries(SIZES)) {
      const server = await startServer('node', { dir: join(dir, size) });
      servers.push(server);
      const get = await fillFleet(server, count);
      await catchUpOnWords(join(dir, size));
      fleets[size] = { visitor: await signedIn(server), addresses: { ...(await addressesOfPages(get)), ...VIEWS } };
    }
    const rows = [['page', '10,000 ms', '1,000,000 ms', 'ratio', 'target']];
    for (const name of Object.keys(fleets.small.addresses)) {
      const load = (size: string) => async () => {
        const { status } = await fleets[size].visitor.get(fleets[size].addresses[name]);
        if (status !== 200) throw new Error(`The page ${name} answered ${status}.`);
      };
      const samples = await interleave({ small: load('small'), large: load('large') }, 31, 5);
      const [small, large] = [median(samples.small), median(samples.large)];
      rows.push([name, small.toFixed(1), large.toFixed(1), (large / small).toFixed(2), against(large / small, TARGET)]);
    }
    report('Dashboard pages over HTTP, on Node and SQLite: medians of 31', rows);
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    rmSync(dir, { recursive: true, force: true });
  }
}
