// Each op gets what it needs from each agent's adapter. The table of ops in docs/agents.md rests on this.

import { rmSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { OPS } from '../../../relay/ops/index.ts';
import { sendMail } from '../../../relay/ops/mail/actions.ts';
import { Plans } from '../../../relay/ops/plan-sync/tables.ts';
import { restoreLoss } from '../../../relay/ops/undo/actions.ts';
import { actionContextOf } from '../../support/action-context.ts';
import { docsRow } from '../../support/docs-table.ts';
import { PATIENTLY } from '../../support/fixtures.ts';
import { useOps } from '../../support/ops.ts';
import { copilot, cursor, vscode } from './editor-dialects.ts';

const DIALECTS = {
  copilot,
  cursor,
  vscode,
  codex: {
    events: { before: 'PreToolUse.Bash', after: 'PostToolUse.Bash', prompt: 'UserPromptSubmit', stop: 'Stop' },
    shell: (command, code, { write }) => ({
      tool_input: { command },
      transcript_path: write(
        '../rollout.jsonl',
        JSON.stringify({ payload: { item: { id: 'call_1', exit_code: code } } }),
      ),
    }),
    write: (path) => ({
      tool_name: 'apply_patch',
      tool_input: { command: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` },
    }),
    read: (path, from) => ({ tool_input: { command: `sed -n ${from}p ${path}` } }),
    todo: (step, status = 'in_progress') => ({ tool_name: 'update_plan', tool_input: { plan: [{ step, status }] } }),
    mcp: { tool_name: 'mcp__wiki__save', tool_input: {} },
    report: (text) => [
      'Stop',
      { hook_event_name: 'SubagentStop', agent_id: 'a1', agent_type: 'default', last_assistant_message: text },
    ],
  },
  qwen: {
    events: {
      before: 'PreToolUse.run_shell_command',
      after: 'PostToolUse.run_shell_command',
      prompt: 'UserPromptSubmit',
      stop: 'Stop',
    },
    shell: (command, code) => ({
      tool_input: { command },
      tool_response: { llmContent: `Output: x\nExit Code: ${code}\nSignal: (none)` },
    }),
    write: (file_path) => ({ tool_name: 'write_file', tool_input: { file_path, content: 'x' } }),
    read: (file_path, offset) => ({ tool_name: 'read_file', tool_input: { file_path, offset } }),
    todo: (content, status = 'in_progress') => ({
      tool_name: 'todo_write',
      tool_input: { todos: [{ content, status }] },
    }),
    mcp: { tool_name: 'mcp__wiki__save', tool_input: {} },
    report: (text) => ['SubagentStop', { last_assistant_message: text }],
  },
  gemini: {
    events: {
      before: 'BeforeTool.run_shell_command',
      after: 'AfterTool.run_shell_command',
      prompt: 'BeforeAgent',
      stop: 'AfterAgent',
    },
    shell: (command, code) => ({
      tool_input: { command },
      tool_response: { llmContent: `Output: x${code ? `\nExit Code: ${code}` : ''}` },
    }),
    write: (file_path) => ({ tool_name: 'write_file', tool_input: { file_path, content: 'x' } }),
    read: (file_path, start_line) => ({ tool_name: 'read_file', tool_input: { file_path, start_line } }),
    todo: (description, status = 'in_progress') => ({
      tool_name: 'write_todos',
      tool_input: { todos: [{ description, status }] },
    }),
    mcp: { tool_name: 'mcp_wiki_save', tool_input: {}, mcp_context: { server_name: 'wiki', tool_name: 'save' } },
    report: (text) => [
      'AfterTool.run_shell_command',
      {
        tool_name: 'invoke_agent',
        tool_input: { agent_name: 'generalist', prompt: 'Look' },
        tool_response: { llmContent: [{ text }] },
      },
    ],
  },
};

function useSession(agent, settings, policy = {}) {
  const ops = useOps(settings, { policy });
  const dialect = DIALECTS[agent];
  async function send(name, fields = {}) {
    const sent = await ops.send(dialect.events[name] ?? name, dialect.stamped?.(fields, ops) ?? fields, { agent });
    return { ...sent, ...dialect.heard?.(sent.answer) };
  }
  /** A call and, unless it is refused, its result. */
  async function call(fields, work = () => {}) {
    const before = await send('before', fields);
    if (before.verdict === 'deny') return { refused: true, told: before.reason };
    work();
    return { refused: false, told: `${before.context ?? ''}${(await send('after', fields)).context ?? ''}` };
  }
  const edit = (path, fields = {}) => call({ ...dialect.write(path), ...fields }, () => ops.write(path, path));
  const run = (command, code = 0) => call(dialect.shell(command, code, ops));
  return {
    ...ops,
    box: ops,
    dialect,
    send,
    call,
    edit,
    run,
    holds: async () => (await send('stop')).verdict !== 'none',
  };
}

/** For each op: its settings, and whether it did its job. */
const TRIALS = {
  delegation: [
    {},
    async ({ edit }) => (await edit('a.ts')).refused && !(await edit('a.ts', { agent_id: 'a1' })).refused,
  ],
  journal: [
    {},
    async ({ send, dialect, records }) =>
      (await send(...dialect.report('Found it.'))) && records('journal')[0]?.text === 'Found it.',
  ],
  exit_hold: [
    { max_holds: 5, tools: ['mcp__wiki__save'] },
    async ({ edit, holds, call, dialect }) =>
      (await edit('a.ts')) && (await holds()) && (await call(dialect.mcp)) && !(await holds()),
  ],
  completion: [
    { strict: true },
    async ({ edit, run, holds }) =>
      (await edit('a.ts')) &&
      (await run('npm test', 1)) &&
      (await holds()) &&
      (await run('npm test')) &&
      !(await holds()),
  ],
  read_guard: [
    {},
    async ({ call, dialect }) => {
      const warned = [];
      for (const from of [1, 2, 3, 3, 3]) warned.push((await call(dialect.read('README.md', from))).told !== '');
      return warned.join() === 'false,false,false,false,true';
    },
  ],
  prompt_gate: [
    { loop: true },
    async ({ send, holds }) => (await send('prompt', { prompt: 'keep going until the tests pass' })) && (await holds()),
  ],
  intent_brief: [
    {},
    async ({ send }) => Boolean((await send('prompt', { prompt: 'improve things, make it better' })).context),
  ],
  instant_answers: [
    { answers: { ping: 'pong' } },
    async ({ send }) => (await send('prompt', { prompt: 'ping' })).reason?.includes('pong'),
  ],
  session_context: [
    { text: 'We ship on Fridays.' },
    async ({ send }) => (await send('SessionStart')).context?.includes('Fridays'),
  ],
  snapshot: [
    {},
    async ({ send, call, dialect }) => {
      await call(dialect.todo('Page the list'));
      await send('SessionStart', { hook_event_name: dialect.events.stop === 'Stop' ? 'PreCompact' : 'PreCompress' });
      return (await send('SessionStart', { source: 'resume' })).context?.includes('Page the list');
    },
  ],
  task_guard: [
    { strict: true },
    async ({ edit, call, dialect }) =>
      (await edit('a.ts')).refused && (await call(dialect.todo('Fix a'))) && !(await edit('a.ts')).refused,
  ],
  file_guard: [
    {},
    async ({ edit }) => !(await edit('a.ts')).told && (await edit('a.ts', { session_id: 's2' })).told.includes('a.ts'),
  ],
  mail: [
    {},
    async ({ run, box }) => {
      sendMail(await actionContextOf(box), { text: 'Main is frozen', overseer: true });
      return (await run('ls')).told.includes('Main is frozen') && !(await run('ls')).told;
    },
  ],
  knowledge: [
    { packs: [{ name: 'db', text: 'Columns go in two steps.', paths: ['db/**'] }] },
    async ({ edit }) => (await edit('db/a.sql')).told.includes('two steps'),
  ],
  test_feedback: [
    { debounce: '1s', suites: [{ run: ['/bin/sh', '-c', 'echo broken suite; exit 1'] }] },
    async ({ edit, run }) =>
      (await edit('a.ts')) && vi.waitUntil(async () => (await run('ls')).told.includes('broken suite'), PATIENTLY),
  ],
  notify: [
    { on_task_complete: [{ run: ['/bin/sh', '-c', 'cat > told.json'] }] },
    async ({ call, dialect, has }) => {
      await call(dialect.todo('Fix a'));
      await call(dialect.todo('Fix a', 'completed'));
      return vi.waitUntil(() => has('told.json'), PATIENTLY);
    },
  ],
  undo: [
    {},
    async ({ call, dialect, box, write }) => {
      const notes = write('notes.md', 'the only copy');
      await call(dialect.shell('rm notes.md', 0, box), () => rmSync(notes));
      await restoreLoss({ ...(await actionContextOf(box)), isAgent: true }, undefined, []);
      return box.read('notes.md') === 'the only copy';
    },
  ],
  tripwire: [
    {},
    async ({ call, dialect, box, write }) => {
      box.use(
        { tripwire: {} },
        { rules: [{ id: 'frozen', action: 'deny', reason: 'No.', match: { write: 'README.md' } }] },
      );
      return (await call(dialect.shell('tool', 0, box), () => write('README.md', 'changed'))).told.includes(
        'rule frozen',
      );
    },
  ],
  mask: [
    {},
    async ({ send, write, dialect }) => {
      write('.env', 'DB_PASSWORD=w7Kq2mZp9x\n');
      const text = 'signed in with w7Kq2mZp9x';
      const { answer, reason = answer.stopReason } = await send('after', {
        tool_response: dialect === DIALECTS.codex ? text : { llmContent: text },
      });
      return reason?.includes('signed in with [holdgate-masked:DB_PASSWORD]');
    },
  ],
  // A fleet's activity is made of the effects that the history keeps.
  activity: [
    {},
    async ({ edit, store }) => {
      await edit('a.ts');
      store.complete();
      return store.get().history.since(0)[0].trace.effects.written[0] === 'a.ts';
    },
  ],
  plan_sync: [
    {},
    async ({ send, write, read, store, dialect }) => {
      const tool_response =
        dialect === DIALECTS.qwen
          ? { llmContent: 'User approved.', returnDisplay: { plan: read(write('../.qwen/plans/s1.md', '# Plan')) } }
          : { returnDisplay: `Plan approved: ${write('../.gemini/tmp/plans/a.md', '# Plan')}` };
      await send('after', { tool_name: 'exit_plan_mode', tool_input: {}, tool_response });
      await send('stop');
      return store.get().tables(Plans).all().length === 1;
    },
  ],
};

/** Only a real client can show that these work, and test/agents does. */
const WITHOUT_TRIAL = ['confine'];

test('every op has a trial', () => {
  expect(OPS.map(({ name }) => name).filter((name) => !TRIALS[name])).toEqual(WITHOUT_TRIAL);
});

describe.for(Object.keys(DIALECTS))('%s', (agent) => {
  test.for(Object.keys(TRIALS))('%s works where the docs say so', async (op) => {
    const [settings, trial] = TRIALS[op];
    const lacking = docsRow('agents.md', 'Ops', agent)['Does not work'];
    expect(Boolean(await trial(useSession(agent, { [op]: settings })))).toBe(!lacking.includes(`\`${op}\``));
  });
});
