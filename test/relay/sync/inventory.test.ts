import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { installedVersion } from '../../../relay/agents/installed-version.ts';
import { takeInventory } from '../../../relay/sync/inventory.ts';
import { forgetFleet } from '../../../relay/sync/membership.ts';
import { DAY_MS } from '../../../schema/time.ts';
import { useOps } from '../../support/ops.ts';

function useInventory() {
  const ops = useOps();
  vi.stubEnv('HOME', join(ops.project, '..'));
  vi.stubEnv('PATH', '');
  onTestFinished(() => vi.unstubAllEnvs());
  function use(tool, { aliases, agent = 'claude-code', permissionMode } = {}) {
    const call = { tool, aliases, input: {}, actions: [] };
    ops.store.get().history.add({ agent, cwd: '/', actor: { permissionMode }, call, inScope: true }, ++ops.clock.now);
  }
  const named = (kind) =>
    takeInventory(ops.device)
      .items.filter((item) => item.kind === kind)
      .map(({ name }) => name);
  return { ...ops, use, named };
}

test.for([
  ['mcp__github__create_issue', ['github']],
  ['mcp__plugin_docs_search__find__all', ['plugin_docs_search']],
  ['github-mcp-server-search_code', ['github-mcp-server']],
  ['mcp_db_query', ['unknown']],
  ['mcp_github_get_me', ['github'], ['mcp__github__get_me', 'mcp__github_get__me']],
  ['mcp__prod_db__query', ['prod_db'], ['mcp__prod-db__query']],
  ['mcp__https://mcp.example.com/sse__query', ['unknown']],
  [`mcp__ghp_${'aB3x'.repeat(9)}__query`, ['unknown']],
  ['Bash', []],
])('the server of %s is %j', ([tool, servers, aliases]) => {
  const { use, named } = useInventory();
  use(tool, { aliases });
  expect(named('mcp_server')).toEqual(servers);
});

test('a mode has one name for all agents, and using a known thing again changes no digest', () => {
  const { use, named, device } = useInventory();
  use('mcp__a__x', { agent: 'gemini', permissionMode: 'yolo' });
  use('mcp__b__x', { permissionMode: 'bypassPermissions' });
  expect([named('agent'), named('permission_mode')]).toEqual([['claude-code', 'gemini'], ['bypassPermissions']]);
  const { digest } = takeInventory(device);
  use('mcp__a__y');
  expect(takeInventory(device).digest).toBe(digest);
});

test('it keeps the hundred servers used last, for thirty days, and outlives the history', () => {
  const { use, named, clock, store } = useInventory();
  for (let n = 100; n < 250; n++) use(`mcp__s${n}__x`);
  expect(named('mcp_server')).toEqual(Array.from({ length: 100 }, (_, n) => `s${150 + n}`));
  store.get().history.prune(0, 0);
  clock.now += 29 * DAY_MS;
  use('mcp__s200__x');
  expect(named('mcp_server')).toHaveLength(100);
  clock.now += 2 * DAY_MS;
  expect(named('mcp_server')).toEqual(['s200']);
});

test('the next fleet learns nothing of what was used in the last one', () => {
  const { use, named, device } = useInventory();
  use('mcp__read__x');
  expect(named('mcp_server')).toEqual(['read']);
  use('mcp__unread__x');
  forgetFleet(device);
  use('mcp__later__x');
  expect(named('mcp_server')).toEqual(['later']);
});

test.for([
  ['.nvm/versions/node/v24.1.0/lib/node_modules/@acme/agent/bin/cli.js', '2.1.7'],
  ['Cellar/agent/0.9.0/libexec/lib/node_modules/@acme/agent/bin/cli.js', '2.1.7'],
  ['.local/share/claude/versions/2.1.3', '2.1.3'],
  ['.local/share/cursor-agent/versions/2026.01.02-abc1234/cursor-agent', '2026.01.02-abc1234'],
  ['Caskroom/codex/0.77.0/codex-aarch64', '0.77.0'],
  ['.nodenv/versions/24.1.0/bin/agent', undefined],
  ['node_modules/.bin/agent', undefined],
  ['.volta/bin/volta-shim', undefined],
])('the version of a program at %s is %s', ([path, version]) => {
  const { project, write } = useOps();
  write('package.json', '{"version":"9.9.9"}');
  if (path.includes('@acme')) write(join(path, '../../package.json'), '{"version":"2.1.7"}');
  mkdirSync(join(project, 'bin'));
  symlinkSync(write(path), join(project, 'bin/agent'));
  expect(installedVersion('agent', join(project, 'bin'))).toBe(version);
});
