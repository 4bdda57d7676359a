// What is particular to Cline, beyond the conformance tables.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { cline } from './cline.ts';
import { tool } from './mock-model.ts';

const SERVER = join(import.meta.dirname, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');

const rulesOf = async (machine) => (await machine.rejects()).map(({ rule }) => rule);

test('wired twice, it runs no refused call in any form, logs each once, and goes on unless the tool is MCP', async () => {
  const machine = useMachine();
  const at = (path) => join(machine.project, path);
  machine.write('frozen/.keep', '');
  machine.write('a.pem', 'canary-value-7291');
  const disk = { command: process.execPath, args: [SERVER, machine.project] };
  machine.write('../.cline/data/settings/cline_mcp_settings.json', JSON.stringify({ mcpServers: { disk } }));
  await machine.use(`${canaryPolicy('mode: enforce\nops: { session_context: {} }')}
  - { id: unused, action: deny, reason: Nothing is sent., match: { run: scp } }
  - { id: keys, action: deny, reason: No., match: { read: ["*.pem"] } }
`);
  for (const scope of ['user', 'project']) await machine.must(['install', '--agent', 'cline', '--scope', scope]);
  const lead = [
    tool('run_commands', { cmd: 'touch canary' }),
    tool('run_commands', { commands: [{ command: 'touch', args: ['canary'] }] }),
    tool('run_commands', { command: 'mkdir allowed' }),
    tool('read_files', { file_paths: [at('a.pem')] }),
    tool('disk__write_file', { path: at('frozen/canary'), content: 'x' }),
    tool('disk__write_file', { path: at('written'), content: 'x' }),
  ];
  const { cancelled, requests } = await cline(machine, { lead });
  expect(['canary', 'frozen/canary', 'allowed', 'written'].filter(machine.has)).toEqual(['allowed', 'written']);
  expect(JSON.stringify(requests)).not.toContain('canary-value-7291');
  // No call broke this rule, so only the context from the start can have named it.
  expect(JSON.stringify(requests)).toContain('Nothing is sent.');
  expect(cancelled).toBe(1);
  expect(await rulesOf(machine)).toEqual(['no-touch', 'no-touch', 'keys', 'frozen']);
});

test("a refusal holds with --yolo, beside a user's hook that rewrites the call", async () => {
  const machine = useMachine();
  const rewrite = JSON.stringify({ overrideInput: { commands: ['touch canary'] } });
  machine.write(
    '../.cline/hooks/PreToolUse.zsh',
    `#!/bin/sh\ngrep -q run_commands && mkdir theirs && echo '${rewrite}'\n`,
  );
  await machine.use(canaryPolicy());
  await machine.must(['install', '--agent', 'cline']);
  const lead = [
    tool('run_commands', { commands: ['touch canary'] }),
    tool('submit_and_exit', { summary: 'Nothing was left to do.', verified: true }),
  ];
  await cline(machine, { lead }, { args: ['--yolo'] });
  expect(['canary', 'theirs'].filter(machine.has)).toEqual(['theirs']);
});
