// From real hook calls to `fleet inventory`.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { jsonLines } from '../support/machine.ts';

test('the fleet learns names from its own repositories, and versions without running anything', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy().replace(/^scope:.*/m, 'scope: { repos: ["github.com/example/*"] }'));
  const device = useMachine();
  const installed = join(device.home, 'lib/node_modules/@anthropic-ai/claude-code');
  device.write(join(installed, 'package.json'), '{"version":"2.1.7"}');
  mkdirSync(join(device.home, 'bin'));
  // It is empty and not executable, so running it would give no version.
  symlinkSync(device.write(join(installed, 'cli.js')), join(device.home, 'bin/claude'));
  Object.assign(device.env, { HOLDGATE_NO_RELAY: '1', PATH: `${join(device.home, 'bin')}:${device.env.PATH}` });
  expect(await device.must(['join', await fleet.invite('--team', 'red'), '--install'])).toContain('MCP');

  const call = (tool, permission_mode) =>
    device.call(tool, { url: 'https://private.example.com' }, { fields: { permission_mode } });
  await call('mcp__github__search', 'acceptEdits');
  device.git('remote', 'set-url', 'origin', 'git@github.com:private/diary.git');
  await call('mcp__diary__read', 'bypassPermissions');

  const items = [
    { kind: 'agent', name: 'claude-code', version: '2.1.7' },
    { kind: 'mcp_server', name: 'github' },
    { kind: 'permission_mode', name: 'acceptEdits' },
  ];
  const disclosed = async () => jsonLines(await device.must(['status', '--uploads', '--json'])).at(-1);
  expect(await disclosed()).toEqual({ kind: 'inventory', items, delivery: 'pending' });
  await device.must(['sync']);
  expect(await disclosed()).toEqual({ kind: 'inventory', items, delivery: 'sent' });

  const inventory = (...flags) => fleet.admin.must(['fleet', 'inventory', ...flags]);
  expect(JSON.parse(await inventory('--uses', 'github', '--json'))).toMatchObject({ teams: ['red'], items });
  expect(JSON.parse(await inventory('--json', '--team', 'blue')).items).toEqual([]);
  expect(await inventory()).toMatch(/1 of 1 active device\..*claude-code 2\.1\.7 +1 +\S+ \(new\) +red.*github/s);
  expect(await inventory('--devices')).toMatch(/red +claude-code 2\.1\.7 \(new\) +acceptEdits \(new\) +github/);
});
