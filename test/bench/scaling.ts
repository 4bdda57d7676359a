// Whether cost grows faster than input: each kind of work at a large size and at ten times that, in turns.

import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { redact } from '../../relay/effects/redaction/redact.ts';
import { API_PREFIX } from '../../schema/api.ts';
import { createHandler } from '../faults/handler.ts';
import { HEAVY_COMMANDS, HEAVY_EVENTS, HEAVY_TEXTS } from '../faults/heavy-inputs.ts';
import { against, interleave, median, report } from './measure.ts';
import { withFleet } from './scale/bench-fleet.ts';
import { reject, toRecord } from './scale/working-day.ts';
import { fullPolicy } from './workload.ts';

const FACTOR = 10;
/** Caches and the garbage collector add a little. Growth by the square would give 100. */
const TARGET = 15;
const ROUNDS = 15;

/** On workerd, with D1. */
async function uploaderFor(fleet) {
  const [{ token }] = await fleet.enrol(1);
  const headers = { authorization: `Bearer ${token}` };
  return (count) => async () => {
    const records = Array.from({ length: count }, () => toRecord(reject(), Date.now(), 'session'));
    const url = `${fleet.url}${API_PREFIX}/device/records`;
    const receipt = await (await fetch(url, { method: 'POST', headers, body: JSON.stringify({ records }) })).json();
    if (receipt.stored !== count) throw new Error(`The server answered ${JSON.stringify(receipt)}`);
  };
}

export const benchScaling = () => withFleet({}, measureGrowth);

async function measureGrowth(fleet) {
  const { send, close } = createHandler();
  const sending = (payload: string) => {
    const bytes = Buffer.from(payload);
    return () => send(bytes);
  };
  const event = (name) => (size) => sending(HEAVY_EVENTS[name](size));
  const command = (name) => (size) => {
    const tool_input = { command: HEAVY_COMMANDS[name](size) };
    return sending(JSON.stringify({ hook_event_name: 'PreToolUse', agent_id: 'a', tool_name: 'Bash', tool_input }));
  };
  const compiling = (extraRules) => {
    const text = fullPolicy({ extraRules });
    return () => compilePolicy(text, 'bench');
  };
  const redacting = (size) => {
    const text = 'curl -u me:pw https://a:b@example.com token=abc and some plain text\n'.repeat(size / 68);
    return () => redact(text);
  };
  const redactingHeavy = (size) => {
    const texts = HEAVY_TEXTS.map((make) => make(size));
    return () => texts.forEach(redact);
  };
  const kinds = [
    ['a list of commands', 2_000, 'characters', command('git commands')],
    ['a command of many words', 2_000, 'characters', command('words')],
    ['a command of many paths', 2_000, 'characters', command('paths read')],
    ['a heredoc', 100_000, 'characters', command('heredoc text')],
    ['a Python heredoc', 10_000, 'characters', command('python sums')],
    ['a Write, before', 300_000, 'bytes', event('a Write')],
    ['an Edit, after', 1_000_000, 'bytes', event('an Edit, done')],
    ['a deep path', 400, 'characters', event('a long path')],
    ['compiling a policy', 100, 'rules', compiling],
    ['redaction', 100_000, 'characters', redacting],
    ['redaction of texts made to be slow', 12_000, 'characters', redactingHeavy],
    ['uploading a batch', 50, 'records', await uploaderFor(fleet)],
  ];
  try {
    const rows = [];
    for (const [name, size, unit, make] of kinds) {
      const samples = await interleave({ small: make(size), large: make(size * FACTOR) }, ROUNDS, 3);
      const [small, large] = [median(samples.small), median(samples.large)];
      const growth = large / small;
      rows.push([
        name,
        `${size.toLocaleString('en')} ${unit}`,
        small.toFixed(2),
        large.toFixed(2),
        growth.toFixed(1),
        against(growth, TARGET),
      ]);
    }
    report('Cost at ten times the size, with all packs and ops', [
      ['', 'size', 'ms', 'ms at 10x', 'growth', 'target'],
      ...rows,
    ]);
  } finally {
    close();
  }
}
