// Puts the same scenarios to every client, and holds each to its rows in the tables of docs/agents.md.
import { networkInterfaces } from 'node:os';
import { describe, expect, test } from 'vitest';
import { AGENTS } from '../../relay/agents/index.ts';
import { docsRow } from '../support/docs-table.ts';
import { pluginArgs } from './claude.ts';
import { CLIENTS } from './clients.ts';
import { underPolicy, withBareHooks, withFailingHook, withPlugin } from './scenarios.ts';

const WORDS = { true: 'yes', false: 'no', undefined: '–' };

const asRow = (seen) =>
  Object.fromEntries(Object.entries(seen).map(([column, value]) => [column, WORDS[value] ?? value]));

test.runIf(process.env.HOLDGATE_TEST_LOOPBACK)('the clients have no network but loopback', () => {
  expect(Object.keys(networkInterfaces())).toEqual(['lo']);
});

test('every agent that can be wired has a client here, or is marked as unproven', () => {
  const proven = [...AGENTS.values()].filter(({ wiring, unproven }) => wiring && !unproven);
  expect(new Set(CLIENTS.map(({ agent }) => agent))).toEqual(new Set(proven.map(({ name }) => name)));
});

describe.for(CLIENTS)('$title', (client) => {
  const documented = (heading, page = 'agents.md') => docsRow(page, heading, client.title);

  test('enforces a policy', async () => {
    const seen = await underPolicy(client);
    expect(Object.keys(seen).filter((column) => seen[column] === false)).toEqual(client.lacks ?? []);
    expect(asRow(seen)).toEqual(documented('Under a policy'));
  });

  test('does as the docs say when the hook fails', async () => {
    const untried = client.shortenTimeout ? {} : { Slow: '–' };
    expect(asRow(await withFailingHook(client))).toEqual({ ...documented('When the hook fails'), ...untried });
  });

  test.runIf(client.events)('treats hooks as its adapter assumes', async () => {
    expect(asRow(await withBareHooks(client))).toEqual(documented('What the adapters assume'));
  });

  test.runIf(client.agent === 'claude-code')('loses nothing with the plugin', async () => {
    const seen = await withPlugin(client);
    expect(seen).toMatchObject({ 'Refuses once': true, 'Refuses once, managed': true });
    expect(asRow(seen)).toEqual(documented('Conformance', 'agents/claude-code-plugin.md'));
  });

  test.runIf(client.agent === 'claude-code' && !client.older)(
    'is no more open with the plugin when the hook fails',
    async () => {
      const run = (machine, script) => client.run(machine, script, { args: pluginArgs(machine) });
      // The plugin keeps its own time, which no setting shortens.
      const seen = await withFailingHook({ ...client, run, shortenTimeout: undefined });
      expect(seen).toEqual({ ...documented('When the hook fails'), Slow: undefined });
    },
  );
});
