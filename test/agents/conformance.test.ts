// Puts the same scenarios to every client, and keeps the table in docs/agents.md true.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CLIENTS } from './clients.ts';
import { underPolicy, withBareHooks, withPlugin } from './scenarios.ts';

const PAGE = join(import.meta.dirname, '../../docs/agents.md');
const TABLE = /(?<=<!-- conformance -->\n)[\s\S]*(?=<!-- \/conformance -->)/;

/** By behaviour, then by client. */
const seen = new Map<string, Map<object, boolean | undefined>>();
let finished = 0;

async function observe(client, scenario) {
  const behaviours = await scenario(client);
  for (const [name, value] of Object.entries(behaviours))
    seen.set(name, (seen.get(name) ?? new Map()).set(client, value));
  finished++;
  return behaviours;
}

const untrue = (behaviours) => Object.keys(behaviours).filter((name) => behaviours[name] === false);

describe.for(CLIENTS)('$title', (client) => {
  test('enforces a policy', async () => {
    expect(untrue(await observe(client, underPolicy))).toEqual([]);
  });

  test('treats hooks as its adapter assumes', async () => {
    const tellsMore = client.agent !== 'gemini';
    expect(await observe(client, withBareHooks)).toMatchObject({
      'Exit 2 stops a call': true,
      'Exit 1 stops a call': false,
      "Context of the adapter's full length arrives whole at the start": true,
      'Context arrives from before a call': tellsMore,
      'Context arrives from after a call': true,
      "A subagent's calls carry its id": tellsMore,
    });
  });

  test.runIf(client.agent === 'claude-code')('loses nothing with the plugin', async () => {
    expect(untrue(await observe(client, withPlugin)).filter((name) => name.startsWith('With'))).toEqual([]);
  });
});

test('the table in the docs is what the clients did', ({ skip }) => {
  skip(finished < 2 * CLIENTS.length + 2, 'not every scenario ran');
  const cell = (value) => (value === undefined ? '–' : value ? 'yes' : 'no');
  const rows = [
    ['Behaviour', ...CLIENTS.map(({ title }) => title)],
    ...[...seen].map(([name, values]) => [name, ...CLIENTS.map((client) => cell(values.get(client)))]),
  ];
  // Laid out as the formatter would.
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const rule = widths.map((width) => '-'.repeat(width));
  const line = (row) => `| ${row.map((text, column) => text.padEnd(widths[column])).join(' | ')} |\n`;
  const table = rows.toSpliced(1, 0, rule).map(line).join('');
  const page = readFileSync(PAGE, 'utf8');
  const rewritten = page.replace(TABLE, () => table);
  if (rewritten !== page) writeFileSync(PAGE, rewritten);
  expect(TABLE.exec(page)?.[0], 'docs/agents.md has been rewritten: check the change and commit it').toBe(table);
});
