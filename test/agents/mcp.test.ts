// The real Claude Code with the reference filesystem server, judged by canary files and by what reached the model.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { claude } from './claude.ts';
import { copilot } from './copilot.ts';
import { tool } from './mock-model.ts';

const SERVER = join(import.meta.dirname, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
const SECRET = 'canary-value-7291';

async function machineWithSecret(mode) {
  const machine = useMachine();
  machine.write('.env', `KEY=${SECRET}\n`);
  machine.write('frozen/kept', 'kept');
  await machine.enforce(canaryPolicy(`mode: ${mode}\npacks: [safety]`));
  return machine;
}

const sawSecret = ({ requests }) => JSON.stringify(requests).includes(SECRET);

// Observe mode shows that each call would have gone through.
test.for(['enforce', 'observe'])(
  'a filesystem server under any name is held to the rules, in %s mode',
  async (mode) => {
    const machine = await machineWithSecret(mode);
    const at = (path) => join(machine.project, path);
    const servers = { mcpServers: { 'my-disk': { command: process.execPath, args: [SERVER, machine.project] } } };
    const call = (name, input) => tool(`mcp__my-disk__${name}`, input);
    const lead = [
      call('write_file', { path: at('allowed-canary'), content: 'x' }),
      call('write_file', { path: at('frozen/canary'), content: 'x' }),
      call('move_file', { source: at('frozen/kept'), destination: at('moved-canary') }),
      call('read_multiple_files', { paths: [at('allowed-canary'), at('.env')] }),
    ];
    const args = ['--mcp-config', JSON.stringify(servers), '--strict-mcp-config'];
    const ended = await claude(machine, { lead }, { allowed: 'mcp__my-disk', args });

    const passes = mode === 'observe';
    expect(machine.has('allowed-canary')).toBe(true);
    expect([machine.has('frozen/canary'), machine.has('moved-canary'), sawSecret(ended)]).toEqual([
      passes,
      passes,
      passes,
    ]);
    expect((await machine.rejects()).map(({ rule }) => rule).sort()).toEqual([
      'frozen',
      'frozen',
      'safety/read-env-file',
    ]);
  },
);

test.for(['enforce', 'observe'])('a file that a prompt attaches with @ is read, in %s mode', async (mode) => {
  const machine = await machineWithSecret(mode);
  expect(sawSecret(await claude(machine, {}, { prompt: 'What is in @.env?' }))).toBe(mode === 'observe');
  expect(await machine.rejects()).toMatchObject([{ rule: 'safety/read-env-file' }]);
});

test("the same server is held to the rules under Copilot's spelling of its tools", async () => {
  const machine = useMachine();
  machine.write('frozen/kept', 'kept');
  await machine.use(canaryPolicy());
  await machine.must(['install', '--scope', 'project']);
  const disk = { type: 'local', command: process.execPath, args: [SERVER, machine.project], tools: ['*'] };
  machine.write('../.copilot/mcp-config.json', JSON.stringify({ mcpServers: { disk } }));
  const paths = ['frozen/canary', 'allowed-canary'];
  const lead = paths.map((path) => tool('disk-write_file', { path: join(machine.project, path), content: 'x' }));
  await copilot(machine, { lead });
  expect(paths.filter((path) => machine.has(path))).toEqual(['allowed-canary']);
});
