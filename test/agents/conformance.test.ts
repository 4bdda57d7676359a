// Puts the same scenarios to every client, and holds each to its rows in the tables of docs/agents.md.
import { describe, expect, test } from 'vitest';
import { docsRow } from '../support/docs-table.ts';
import { CLIENTS } from './clients.ts';
import { underPolicy, withBareHooks, withFailingHook, withPlugin } from './scenarios.ts';

const WORDS = { true: 'yes', false: 'no', undefined: '–' };

const asRow = (seen) =>
  Object.fromEntries(Object.entries(seen).map(([column, value]) => [column, WORDS[value] ?? value]));

describe.for(CLIENTS)('$title', (client) => {
  const documented = (heading, page = 'agents.md') => docsRow(page, heading, client.title);

  test('enforces a policy', async () => {
    const seen = await underPolicy(client);
    expect(Object.keys(seen).filter((column) => seen[column] === false)).toEqual(client.lacks ?? []);
    expect(asRow(seen)).toEqual(documented('Under a policy'));
  });

  test('does as the docs say when the hook fails', async () => {
    expect(asRow(await withFailingHook(client))).toEqual(documented('When the hook fails'));
  });

  test.runIf(client.events)('treats hooks as its adapter assumes', async () => {
    expect(asRow(await withBareHooks(client))).toEqual(documented('What the adapters assume'));
  });

  test.runIf(client.agent === 'claude-code')('loses nothing with the plugin', async () => {
    const seen = await withPlugin(client);
    expect(seen).toMatchObject({ 'Refuses once': true, 'Refuses once, managed': true });
    expect(asRow(seen)).toEqual(documented('Conformance', 'agents/claude-code-plugin.md'));
  });
});
