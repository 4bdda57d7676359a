// `npm run bench -- [NAME...] [--commands CASES.jsonl] [--size N] [--runtime workerd|node|deno]`

import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { benchClient } from './client.ts';
import { benchCompany } from './company.ts';
import { benchDashboard } from './dashboard.ts';
import { benchHook } from './hook.ts';
import { benchRelay } from './relay.ts';
import { benchRules } from './rules.ts';
import { benchArchive } from './scale/archive.ts';
import { benchCost } from './scale/cost.ts';
import { benchFleet } from './scale/fleet.ts';
import { benchIngest } from './scale/ingest.ts';
import { benchScaling } from './scaling.ts';
import { benchUndo } from './undo.ts';
import { commandsIn } from './workload.ts';

const BENCHMARKS = {
  hook: benchHook,
  company: benchCompany,
  undo: benchUndo,
  client: benchClient,
  rules: benchRules,
  scaling: benchScaling,
  relay: benchRelay,
  ingest: benchIngest,
  archive: benchArchive,
  cost: benchCost,
  fleet: benchFleet,
  dashboard: benchDashboard,
};

/** The others take minutes each, and run when they are named. */
const QUICK = ['hook', 'company', 'rules', 'ingest'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { commands: { type: 'string' }, size: { type: 'string' }, runtime: { type: 'string' } },
});
const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". There are: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(1);
}
const size = values.size === undefined ? undefined : Number(values.size);
if (size !== undefined && !(Number.isInteger(size) && size > 0)) {
  console.error('--size takes a whole number above 0.');
  process.exit(1);
}

console.log(
  `Node ${process.versions.node}, ${process.platform} ${process.arch}, ${cpus().length} x ${cpus()[0].model}`,
);
for (const name of positionals.length > 0 ? positionals : QUICK) {
  await BENCHMARKS[name](commandsIn(values.commands), { size, runtime: values.runtime });
}
