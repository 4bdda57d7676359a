// The library's guards on the real SDKs. Each program is the one in docs/gates.md, compiled against the SDK's own types.
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { canaryPolicy, useMachine } from '../support/fixtures.ts';
import { DIST, run } from '../support/machine.ts';
import { PLUGIN, QUIET, watchLauncher } from './claude.ts';
import { startMockModel, tool, toolResultsOf } from './mock-model.ts';

const ROOT = join(DIST, '..');
const MODULES = join(import.meta.dirname, 'node_modules');

const POLICY = `${canaryPolicy('mode: enforce\non_error: allow')}
  - { id: asked, action: ask, reason: Ask first., match: { write: ["asked*"] } }
  - { id: twice, action: deny, reason: Only two., match: { write: ["counted*"] }, limit: 2 }
  - { id: broken, action: deny, reason: No., match: { write: [unchecked] }, script: [/nonexistent/check] }
  - { id: slow, action: deny, reason: No., match: { write: [slow] }, script: [/bin/sh, -c, sleep 4] }
  - { id: no-prod, action: deny, reason: Not to production., match: { tool: [deploy, helper, mcp__cloud__deploy], input: { input: prod } } }
`;

/** The docs' program that imports `sdk`, with some of its text replaced. */
function snippet(sdk: string, changes: Record<string, string> = {}) {
  const blocks = readFileSync(join(ROOT, 'docs/gates.md'), 'utf8').match(/(?<=^```ts\n).*?(?=^```)/gms);
  let program = blocks.find((block) => block.includes(`from '${sdk}'`));
  for (const [from, to] of Object.entries(changes)) {
    expect(program).toContain(from);
    program = program.replace(from, to);
  }
  return program;
}

/** Compiles a package of `files` that has Holdgate and the SDKs installed, and runs its main.ts in the project. */
async function runProgram(machine, files: Record<string, string>, env) {
  const app = join(machine.root, 'app');
  for (const [name, text] of Object.entries(files)) machine.write(join(app, name), text);
  for (const name of ['dist', 'package.json']) {
    cpSync(join(ROOT, name), join(app, 'node_modules/holdgate', name), { recursive: true });
  }
  for (const name of ['@anthropic-ai', '@openai', 'zod'])
    symlinkSync(join(MODULES, name), join(app, 'node_modules', name));
  const types = { types: ['node'], typeRoots: [join(ROOT, 'node_modules/@types')], skipLibCheck: true };
  const compilerOptions = { strict: true, module: 'nodenext', target: 'es2024', ...types };
  machine.write(join(app, 'package.json'), '{"type":"module"}');
  machine.write(join(app, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['main.ts'] }));
  const compiled = await run([join(ROOT, 'node_modules/.bin/tsc')], { cwd: app, env: machine.env });
  expect(compiled).toMatchObject({ status: 0, stdout: '' });

  const options = { cwd: machine.project, env: { ...machine.env, ...env }, timeout: 90_000 };
  const { status, stdout, stderr } = await run([process.execPath, join(app, 'main.js')], options);
  expect(status, stderr).toBe(0);
  return stdout;
}

const rulesLogged = async (machine) => (await machine.rejects()).map(({ rule }) => rule);

describe('the Claude Agent SDK', () => {
  const bash = (command) => tool('Bash', { command });

  async function runClaude(machine, script, changes = {}) {
    const model = await startMockModel(script);
    onTestFinished(model.close);
    const temp = join(machine.root, 'tmp');
    mkdirSync(temp);
    const env = { ...QUIET, ANTHROPIC_BASE_URL: model.url, SHELL: '/bin/bash', TMPDIR: temp, CLAUDE_CODE_TMPDIR: temp };
    const stdout = await runProgram(machine, { 'main.ts': snippet('@anthropic-ai/claude-agent-sdk', changes) }, env);
    expect(stdout).toMatch(/success\n$/);
    return { stdout, told: toolResultsOf(model.requests).map(({ text }) => text) };
  }

  test.for(['alone', 'beside installed hooks', 'beside the plugin'])(
    'refuses, fails closed and counts each call once, %s',
    async (way) => {
      const machine = useMachine();
      await (way === 'alone' ? machine.use(POLICY) : machine.enforce(POLICY));
      const launched = way === 'alone' ? () => [] : watchLauncher(machine);
      const plugin = join(machine.root, 'plugin');
      cpSync(PLUGIN, plugin, { recursive: true });
      const files = ['counted1', 'counted2', 'counted3', 'asked', 'unchecked', 'allowed'];
      const delegate = tool('Agent', { description: 'work', prompt: 'WORKER go', run_in_background: false });
      const { told } = await runClaude(
        machine,
        {
          lead: [bash('touch canary'), ...files.map((file) => bash(`echo > ${file}`)), delegate],
          subagents: { WORKER: [tool('Write', { file_path: join(machine.project, 'frozen/a'), content: '' })] },
        },
        way === 'beside the plugin'
          ? { allowedTools: `plugins: [{ type: 'local', path: '${plugin}' }], allowedTools` }
          : {},
      );
      expect(['canary', 'frozen/a', ...files].filter(machine.has)).toEqual(['counted1', 'counted2', 'allowed']);
      expect(told[0]).toContain('Leave it alone.');
      expect(await rulesLogged(machine)).toEqual(['no-touch', 'twice', 'asked', 'broken', 'frozen']);
      if (way === 'beside installed hooks') expect(launched()).toContain('PreToolUse');
    },
  );

  test('denies with no policy, though the installed hooks let everything pass', async () => {
    const machine = useMachine();
    await machine.must(['install']);
    await machine.must(['relay', 'start']);
    const files = ['a', 'b', 'c'];
    const { told } = await runClaude(machine, { lead: files.map((file) => bash(`echo > ${file}`)) });
    expect(files.filter(machine.has)).toEqual([]);
    expect(told).toEqual(files.map(() => expect.stringContaining('No policy is set')));
  });

  test('leaves approvals and hooks to the program, and denies a check that takes too long', async () => {
    const machine = useMachine();
    await machine.use(POLICY);
    const files = ['slow', 'unapproved', 'asked-yes', 'theirs'];
    const { told, stdout } = await runClaude(
      machine,
      { lead: files.map((file) => bash(`echo > ${file}`)) },
      {
        'createGate()': 'createGate({ guardTimeoutMs: 3000 })',
        "allowedTools: ['Bash', 'Write']": `permissionMode: 'default',
          hooks: { PreToolUse: [{ hooks: [async (event) => JSON.stringify(event).includes('theirs') ? { decision: 'block' } : {}] }] },
          async canUseTool(_, input) {
            console.log(input.command);
            return String(input.command).includes('yes') ? { behavior: 'allow', updatedInput: input } : { behavior: 'deny', message: 'No.' };
          }`,
      },
    );
    expect(files.filter(machine.has)).toEqual(['asked-yes']);
    expect(told[0]).toContain('it took more than 3000 ms');
    expect(stdout).toBe('echo > unapproved\necho > asked-yes\nsuccess\n');
  });
});

describe('the OpenAI Agents SDK', () => {
  const TOOLS = `import { execSync } from 'node:child_process';
    import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
    import { type Editor, MCPServerStdio, type Shell, setTracingDisabled, tool } from '@openai/agents';
    import { z } from 'zod';
    setTracingDisabled(true);
    mkdirSync('frozen', { recursive: true });
    export const deploy = tool({
      name: 'deploy',
      description: 'Deploys.',
      parameters: z.object({ input: z.string() }),
      needsApproval: async (_, { input }) => input === 'needs-approval',
      execute: ({ input }) => writeFileSync(input, ''),
    });
    export const shell: Shell = {
      run: async ({ commands }) => ({
        output: commands.map((line) => ({ stdout: String(execSync(line)), stderr: '', outcome: { type: 'exit', exitCode: 0 } })),
      }),
    };
    export const editor: Editor = {
      createFile: async ({ path }) => writeFileSync(path, ''),
      updateFile: async ({ path, moveTo }) => writeFileSync(moveTo ?? path, ''),
      deleteFile: async ({ path }) => rmSync(path),
    };
    const server = '${MODULES}/@modelcontextprotocol/server-filesystem/dist/index.js';
    export const files = new MCPServerStdio({ command: process.execPath, args: [server, '.'], cwd: process.cwd() });
    await files.connect();`;

  const call = (name, input) => ({ type: 'function_call', name, arguments: JSON.stringify(input) });
  const shell = (...commands) => ({ type: 'shell_call', action: { commands } });
  const patch = (type, path, more = {}) => ({
    type: 'apply_patch_call',
    operation: { type, path, diff: '+x\n', ...more },
  });
  const hosted = (server_label, input) => ({
    ...call('deploy', { input }),
    type: 'mcp_approval_request',
    server_label,
  });
  const DONE = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'done' }] };

  /** The scripted Responses API gives one list of items a turn. `told` is what the model heard of each call. */
  async function runOpenAi(machine, turns, changes = {}) {
    const requests = [];
    const server = createServer(async (request, response) => {
      const turn = requests.push(await json(request));
      const output = (turns[turn - 1] ?? [DONE]).map((item, index) => {
        const id = `${turn}_${index}`;
        return { id, call_id: id, status: 'completed', ...item };
      });
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ id: `r${turn}`, output }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const env = {
      OPENAI_API_KEY: 'dummy-key',
      OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1`,
      OPENAI_AGENTS_DISABLE_TRACING: '1',
    };
    const main = `${snippet('@openai/agents', changes)}await files.close();`;
    const stdout = await runProgram(machine, { 'main.ts': main, 'tools.ts': TOOLS }, env);
    const answers = requests.at(-1).input.filter(({ type }) => /_(output|response)$/.test(type));
    return { stdout, requests, answers, told: answers.map((answer) => JSON.stringify(answer)) };
  }

  const eachKind = (folder) => [
    call('deploy', { input: folder === 'frozen' ? 'prod' : 'deployed' }),
    shell(`echo > ${folder === 'frozen' ? 'before' : 'first'}`, `echo > ${folder}/shell`),
    patch('create_file', `${folder}/created`),
    patch('update_file', `${folder}/updated`),
    call('write_file', { path: `${folder}/mcp`, content: '' }),
  ];
  const made = (machine) => machine.git('status', '--porcelain', '-uall').trimEnd().split('\n').filter(Boolean);

  test('judges function tools, the shell, patches and MCP tools', async () => {
    const machine = useMachine();
    await machine.use(POLICY);
    machine.write('frozen/kept', '');
    const refused = [
      ...eachKind('frozen'),
      patch('delete_file', 'frozen/kept'),
      patch('update_file', 'README.md', { move_to: 'frozen/moved' }),
      shell('echo > asked'),
      shell('echo > unchecked'),
    ];
    const { stdout, told } = await runOpenAi(machine, [refused, eachKind('.')]);
    expect(stdout).toBe('done\n');
    const expected = ['created', 'deployed', 'first', 'frozen/kept', 'mcp', 'shell', 'updated'];
    expect(made(machine)).toEqual(expected.map((file) => `?? ${file}`));
    expect(told.filter((text) => text.includes('Refused by Holdgate'))).toHaveLength(refused.length);
    expect((await rulesLogged(machine)).sort()).toEqual(['asked', 'broken', ...Array(6).fill('frozen'), 'no-prod']);
  });

  test('denies every kind of call with no policy', async () => {
    const machine = useMachine();
    const { told } = await runOpenAi(machine, [eachKind('.')]);
    expect(made(machine)).toEqual([]);
    expect(told).toEqual(Array(5).fill(expect.stringContaining('No policy is set')));
  });

  test('leaves approvals to the program, judges hosted MCP calls and agents, and denies a check that takes too long', async () => {
    const machine = useMachine();
    await machine.use(POLICY);
    const { stdout, answers, told, requests } = await runOpenAi(
      machine,
      [
        [hosted('cloud', 'prod'), hosted('cloud', 'staging'), hosted('careful', 'staging')],
        [call('helper', { input: 'prod' })],
        [shell('echo > slow')],
        [call('deploy', { input: 'needs-approval' }), patch('create_file', 'unapproved')],
      ],
      {
        'import { Agent,': "import assert from 'node:assert';\nimport { hostedMcpTool, webSearchTool, Agent,",
        'createGate();': `createGate({ guardTimeoutMs: 3000 });
          const serverUrl = 'http://127.0.0.1/unused';
          assert.throws(() => gate.guardTools([webSearchTool()]), /cannot judge the calls of "web_search"/);
          assert.throws(() => gate.guardTools([hostedMcpTool({ serverLabel: 'x', serverUrl, requireApproval: 'always' })]), /onApproval/);`,
        'applyPatchTool({ editor })': `applyPatchTool({ editor, needsApproval: true }),
          new Agent({ name: 'helper' }).asTool({ toolName: 'helper', toolDescription: 'Helps.' }),
          hostedMcpTool({ serverLabel: 'cloud', serverUrl }),
          hostedMcpTool({ serverLabel: 'careful', serverUrl, requireApproval: 'always', onApproval: async () => ({ approve: false }) })`,
        finalOutput: 'interruptions.length',
      },
    );
    expect(stdout).toBe('2\n');
    expect(made(machine)).toEqual([]);
    expect(requests[0].tools.filter(({ type }) => type === 'mcp').map((one) => one.require_approval)).toEqual([
      'always',
      'always',
    ]);
    expect(answers.slice(0, 3).map(({ approve }) => approve)).toEqual([false, true, false]);
    expect(told.slice(3)).toEqual([
      expect.stringContaining('Not to production.'),
      expect.stringContaining('more than 3000 ms'),
    ]);
  });
});
