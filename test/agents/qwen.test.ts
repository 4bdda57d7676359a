// What the real Qwen Code does with its own tools and settings, judged by canary files and by what reached the model.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { usePong } from '../support/sandbox.ts';
import { tool } from './mock-model.ts';
import { qwen } from './qwen.ts';

const SERVER = join(import.meta.dirname, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const SECRET = 'canary-value-7291';

const shell = (command) => tool('run_shell_command', { command });
const deferred = (name, input) => [
  tool('tool_search', { query: `select:${name}` }),
  tool('tool_call', { name, arguments: input }),
];

async function wired(policy, scope = 'user') {
  const machine = useMachine();
  await machine.use(policy);
  await machine.must(['install', '--agent', 'qwen', '--scope', scope]);
  return machine;
}

// Observe mode shows that each call would have gone through.
test.for(['enforce', 'observe'])(
  'its file, shell, fetch and MCP tools are held to the rules, in %s mode',
  async (mode) => {
    const machine = await wired(`${canaryPolicy(`mode: ${mode}`)}
  - { id: spaced, action: deny, reason: No., match: { write: "my notes/**" } }
  - { id: private, action: deny, reason: No., match: { read: "**/*.pem" } }
  - { id: offline, action: deny, reason: No., match: { fetch: "*" } }
  - { id: asked, action: ask, reason: Ask first., match: { write: asked } }
`);
    const at = (path) => join(machine.project, path);
    machine.write('frozen/edited', 'old\n');
    for (const name of ['read', 'searched']) machine.write(`${name}.pem`, `${name} ${SECRET}\n`);
    const { hosts, port } = await usePong();
    const servers = { mcpServers: { 'my-disk': { command: process.execPath, args: [SERVER, machine.project] } } };
    const lead = [
      tool('read_file', { file_path: at('frozen/edited') }),
      tool('edit', { file_path: at('frozen/edited'), old_string: 'old', new_string: 'new' }),
      tool('write_file', { file_path: at(String.raw`my\ notes/canary`), content: 'x' }),
      shell('echo > asked'),
      tool('read_file', { file_path: at('read.pem') }),
      tool('grep_search', { pattern: 'searched', glob: '*.pem' }),
      ...deferred('monitor', { command: 'mkdir frozen/monitored' }),
      ...deferred('web_fetch', { url: `http://127.0.0.1:${port}/`, prompt: 'Sum it up.' }),
      ...deferred('mcp__my-disk__write_file', { path: at('frozen/by-server'), content: 'x' }),
      shell('mkdir allowed'),
    ];
    const env = { BASH_ENV: machine.write('../noisy.sh', 'echo Welcome\n') };
    const { requests } = await qwen(machine, { lead }, { args: ['--mcp-config', JSON.stringify(servers)], env });

    const sent = JSON.stringify(requests);
    const happened = {
      edit: machine.read('frozen/edited') === 'new\n',
      escaped: machine.has('my notes/canary'),
      asked: machine.has('asked'),
      read: sent.includes(`read ${SECRET}`),
      search: sent.includes(`searched ${SECRET}`),
      monitor: machine.has('frozen/monitored'),
      fetch: hosts.length > 0,
      mcp: machine.has('frozen/by-server'),
    };
    expect(machine.has('allowed')).toBe(true);
    expect(Object.keys(happened).filter((name) => happened[name] !== (mode === 'observe'))).toEqual([]);
  },
);

test('a secret in a result is masked, a result is no prompt, and a prompt cannot attach a secret', async () => {
  const machine = await wired('version: 1\nmode: enforce\npacks: [safety]\nops: { mask: {}, intent_brief: {} }\n');
  machine.write('.env', `DB_PASSWORD=${SECRET}\n`);
  const file_path = machine.write('app.log', `signed in with ${SECRET}\nimprove things, make it better\n`);
  const lead = [shell('cat app.log'), tool('read_file', { file_path }), shell('mkdir went-on')];
  const sent = JSON.stringify((await qwen(machine, { lead })).requests);
  expect(sent).not.toContain(SECRET);
  expect(sent).toContain('signed in with [holdgate-masked:DB_PASSWORD]');
  expect(sent).not.toContain('<qwen:user-prompt-submit-context>\\n');
  expect(machine.has('went-on')).toBe(true);
  expect((await qwen(machine, {}, { prompt: 'Sum up @.env' })).requests).toEqual([]);
});

test('the edit that it makes by itself for a `sed` behind `cmd /c` is judged', async () => {
  const machine = await wired(canaryPolicy());
  const lead = ['free', 'frozen/kept'].flatMap((path) => [
    tool('read_file', { file_path: machine.write(path, 'old\n') }),
    shell(`cmd /c sed -i s/old/new/ ${path}`),
  ]);
  await qwen(machine, { lead }, { approval: 'auto-edit', args: ['--allowed-tools', 'run_shell_command(ls)'] });
  expect(['free', 'frozen/kept'].map(machine.read)).toEqual(['new\n', 'old\n']);
});

const UNTRUSTING = { '../.qwen/settings.json': '{"security": {"folderTrust": {"enabled": true}}}' };

test.for([
  ['a committed hook', true, {}],
  ['hooks turned off by the user', false, { '../.qwen/settings.json': '// mine\n{"disableAllHooks": true}' }],
  ["safe mode in the project's .env", false, { '.env': 'QWEN_CODE_SAFE_MODE=1\n' }],
  ['a folder that is not trusted', false, UNTRUSTING],
])('doctor and Qwen agree on %s', async ([, works, files]) => {
  const machine = await wired(canaryPolicy(), 'project');
  for (const [path, text] of Object.entries(files)) machine.write(path, text);
  const { requests } = await qwen(machine, { lead: [shell('touch canary')] });
  expect(requests.length).toBeGreaterThan(1);
  expect(JSON.stringify(requests).includes('Leave it alone')).toBe(works);
  expect((await machine.holdgate(['doctor'])).status === 0).toBe(works);
});
