import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readConfig } from '../../../relay/agents/codex/config.ts';
import { labelledCases } from '../../support/judge.ts';
import { useOps } from '../../support/ops.ts';

const rule = (id, match, action = 'deny') => ({ id, action, reason: `Not ${id}.`, match });
const RULES = [
  rule('frozen', { write: ['frozen/**'] }),
  rule('kept', { delete: ['kept/**'] }),
  rule('private', { read: ['**/*.pem'] }),
  rule('pastebin', { fetch: ['paste.example.com'] }),
  rule('by-name', { tool: 'Bash', input: { command: 'by-name' } }),
  rule('mcp', { tool: 'mcp__db__drop' }),
  rule('asked', { run: { program: 'deploy' } }, 'ask'),
  rule('warned', { run: { program: 'slow' } }, 'warn'),
  rule('codename', { prompt: 'codename' }),
];

const RECORDED = { codex: 'PreToolUse.Bash', gemini: 'BeforeTool.run_shell_command' };
const SHELL = { codex: 'Bash', gemini: 'run_shell_command' };

function useAgent(agent, policy: object = { rules: RULES }, options = {}) {
  const ops = useOps({}, { policy, ...options });
  const send = (recorded, fields = {}) => ops.send(recorded, fields, { agent });
  const call = (tool_name, tool_input, fields = {}) => send(RECORDED[agent], { tool_name, tool_input, ...fields });
  const refusers = async (...args) => (await call(...args)).reason?.match(/(?<=\(rule )[\w-]+/g) ?? [];
  return {
    ...ops,
    claude: ops,
    send,
    call,
    refusers,
    shell: (command, fields) => call(SHELL[agent], { command }, fields),
  };
}

/** The events that an op gets for what is sent. */
function useListener(agent) {
  const events = [];
  const registry = [{ name: 'journal', record: ({ event }) => void events.push(event) }];
  const used = useAgent(agent, {}, { registry });
  used.use({ journal: {} });
  return { ...used, heard: async (...args) => (await used.send(...args)) && events.at(-1) };
}

describe.for(['codex', 'gemini'])('%s', (agent) => {
  test('has no objection to any recorded event', async () => {
    const { send } = useAgent(agent);
    for (const file of readdirSync(join(import.meta.dirname, '../../fixtures/events', agent))) {
      expect((await send(file.replace('.json', ''), { a_future_field: 1 })).answer, file).toEqual({});
    }
  });

  test("gives Claude Code's verdict and reason on every labelled command", async () => {
    const { claude, shell } = useAgent(agent, { packs: ['safety'] });
    const verdicts = new Set();
    for (const { command } of labelledCases('safety.jsonl')) {
      const [theirs, ours] = [await claude.shell(command), await shell(command)];
      verdicts.add(theirs.verdict);
      if (theirs.verdict === 'ask') expect(ours.verdict, command).toBe('deny');
      else expect([ours.verdict, ours.reason], command).toEqual([theirs.verdict, theirs.reason]);
    }
    expect([...verdicts]).toEqual(expect.arrayContaining(['deny', 'none']));
  });

  test('denies where it would have to ask, and knows a tool by its Claude Code name', async () => {
    const { shell, records } = useAgent(agent);
    expect(await shell('deploy')).toMatchObject({
      verdict: 'deny',
      reason: expect.stringMatching(/none can be asked/),
    });
    expect((await shell('echo by-name')).verdict).toBe('deny');
    expect(records('reject')).toMatchObject([{ agent, tool: SHELL[agent] }, { agent }]);
  });

  test('refuses a call that it cannot read', async () => {
    expect((await useAgent(agent).call(SHELL[agent], { cmd: 'ls' })).reason).toMatch(/command is missing/);
  });
});

describe('codex', () => {
  const patch = (...lines) => ({ command: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });

  test.for([
    [['*** Add File: ok.txt', '+a', '*** Update File: frozen/a', '@@', '+b'], ['frozen']],
    [['*** Delete File: kept/a'], ['kept']],
    [
      ['*** Update File: kept/a', '*** Move to: frozen/a', '@@', '+b'],
      ['frozen', 'kept'],
    ],
    [['*** Update File: kept/a', '@@', '+b'], []],
    [['  *** Add File: src/../frozen/a b  \r', '+a\r'], ['frozen']],
    [['*** Add File: notes.md', '+*** Delete File: kept/a'], []],
  ])('apply_patch of %j is refused by %j, as a tool or as a command', async ([lines, rules]) => {
    const { refusers } = useAgent('codex');
    expect((await refusers('apply_patch', patch(...lines))).sort()).toEqual(rules);
    const command = `apply_patch <<'END'\n${patch(...lines).command}\nEND`;
    expect((await refusers('Bash', { command })).sort()).toEqual(rules);
  });

  test("a patch's text is not kept in the history", async () => {
    const { call, store } = useAgent('codex');
    await call('apply_patch', patch('*** Add File: a.txt', '+trade secret'));
    const kept = JSON.stringify(store.get().history.since(0));
    expect([kept.includes('a.txt'), kept.includes('trade secret')]).toEqual([true, false]);
  });

  test('a workdir outside the project does not move the project', async () => {
    const { shell, root, project } = useAgent('codex');
    expect((await shell(`echo > ${project}/frozen/a`, { cwd: root })).verdict).toBe('deny');
  });

  test('the exit code of a command comes from the transcript, and is otherwise unknown', async () => {
    const { heard, write } = useListener('codex');
    const ended = (id, exit_code) => JSON.stringify({ payload: { item: { id, exit_code } } });
    const transcript_path = write(
      '../rollout.jsonl',
      `${'x'.repeat(300_000)}\n${ended('a', 3)}\n${ended('ab', 0)}\n{"cut`,
    );
    const result = async (tool_use_id) => {
      const { failed, unfinished = false } = await heard('PostToolUse.Bash', { transcript_path, tool_use_id });
      return { failed, unfinished };
    };
    expect(await result('a')).toEqual({ failed: true, unfinished: false });
    expect(await result('ab')).toEqual({ failed: false, unfinished: false });
    expect(await result('c')).toEqual({ failed: false, unfinished: true });
  });

  test("a subagent's brief is no prompt", async () => {
    const { send } = useAgent('codex');
    expect((await send('UserPromptSubmit', { prompt: 'codename' })).verdict).toBe('block');
    expect((await send('UserPromptSubmit', { prompt: 'codename', agent_id: 'a1' })).verdict).toBe('none');
  });

  test('config.toml is read as Windows saves it, and a broken one is named', () => {
    const read = (text) => readConfig(useOps().write('config.toml', text));
    const config = read('\uFEFF[hooks.state."/a b.json:stop"]\r\nenabled = false\r\n');
    expect(config('hooks', 'state', '/a b.json:stop', 'enabled')).toBe(false);
    expect(config('hooks', 'other', 'enabled')).toBeUndefined();
    expect(() => read('a = 1\nb = [')).toThrow(/config\.toml:2:\d+: not valid TOML/);
  });
});

describe('gemini', () => {
  test.for([
    ['run_shell_command', { command: 'echo > a', dir_path: 'frozen' }, ['frozen']],
    ['write_file', { file_path: 'frozen/a', content: '' }, ['frozen']],
    ['write_file', { file_path: '@frozen/a', content: '' }, ['frozen']],
    ['write_file', { file_path: 'fr%6fzen/a', content: '' }, ['frozen']],
    ['write_file', { file_path: '100%.txt', content: '' }, []],
    ['replace', { file_path: 'old.sql', old_string: 'a', new_string: 'b' }, ['frozen']],
    ['replace', { file_path: 'old.sql', old_string: '', new_string: 'b' }, []],
    ['read_file', { file_path: 'keys/a.pem' }, ['private']],
    ['read_many_files', { include: ['README.md', 'keys/*.pem'] }, ['private']],
    ['grep_search', { pattern: 'KEY', include_pattern: '*.pem' }, ['private']],
    ['grep_search', { pattern: 'KEY' }, []],
    ['web_fetch', { prompt: 'Compare https://example.com with https://paste.example.com/x please' }, ['pastebin']],
  ])('%s %j is refused by %j', async ([tool, input, rules]) => {
    const { refusers, write } = useAgent('gemini');
    write('frozen/deep/old.sql');
    write('keys/a.pem');
    expect(await refusers(tool, input)).toEqual(rules);
  });

  test('an MCP tool has the name that Claude Code gives it', async () => {
    const mcp_context = { server_name: 'db', tool_name: 'drop' };
    expect(await useAgent('gemini').refusers('mcp_db_drop', {}, { mcp_context })).toEqual(['mcp']);
  });

  test('a warning, which cannot reach the model before a call, comes once with the result', async () => {
    const { shell, send } = useAgent('gemini');
    expect((await shell('slow')).answer).toEqual({});
    expect((await send('AfterTool.run_shell_command')).context).toContain('Not warned.');
    expect((await send('AfterTool.run_shell_command')).answer).toEqual({});
  });

  test('a prompt is what the person typed', async () => {
    const { heard } = useListener('gemini');
    const prompt = '<hook_context>earlier notes</hook_context>\n\nstatus';
    expect(await heard('BeforeAgent', { prompt })).toMatchObject({ kind: 'prompt', prompt: 'status' });
    expect((await heard('BeforeAgent', { prompt: 'Held by Holdgate (exit_hold, user policy): …' })).kind).toBe('other');
  });

  test.for([
    ['Output: no\nExit Code: 3\nProcess Group PGID: 7', { failed: true }],
    ['Output: a\nExit Code: 3\nwas printed\nProcess Group PGID: 7', { failed: false, unfinished: false }],
    ['Command is running in background. PID: 7.', { failed: false, unfinished: true }],
  ])('the result %j is %j', async ([text, outcome]) => {
    const tool_response = { llmContent: `<untrusted_context>\n${text}\n</untrusted_context>` };
    expect(await useListener('gemini').heard('AfterTool.run_shell_command', { tool_response })).toMatchObject(outcome);
  });
});
