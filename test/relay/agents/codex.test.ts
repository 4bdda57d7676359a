import { expect, test } from 'vitest';
import { readConfig } from '../../../relay/agents/codex/config.ts';
import { useOps } from '../../support/ops.ts';
import { useAgent, useListener } from '../../support/recorded-agent.ts';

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
