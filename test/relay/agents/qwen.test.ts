import { join } from 'node:path';
import { expect, test } from 'vitest';
import { applyEdit } from '../../../relay/agents/formats/hook-form.ts';
import { managedForm } from '../../../relay/agents/qwen/managed-form.ts';
import { wiring } from '../../../relay/agents/qwen/wiring.ts';
import { useOps } from '../../support/ops.ts';
import { useAgent, useListener } from '../../support/recorded-agent.ts';

const ATTACHED = '\n--- Content from referenced files ---\nwords\n--- End of content ---';
const REMINDER = '<system-reminder>codename</system-reminder>';

test.for([
  ['a typed prompt', { prompt: 'ping', submitted_prompt: 'ping' }, 'ping'],
  ['one from the history', { prompt: 'ping', submitted_prompt: undefined }, 'ping'],
  ['pasted text', { prompt: 'see the text', submitted_prompt: 'see [Pasted Content]' }, 'see the text'],
  ["Qwen's additions", { prompt: `${REMINDER}\nsee @a${ATTACHED}`, submitted_prompt: 'see @a' }, 'see @a'],
  [
    'text that only looks like them',
    { prompt: `${REMINDER} go`, submitted_prompt: `${REMINDER} go` },
    `${REMINDER} go`,
  ],
  ["a tool's result", { prompt: '', submitted_prompt: undefined }, undefined],
  ["a subagent's brief", { prompt: 'Look', submitted_prompt: undefined, agent_id: 'a1' }, undefined],
])('the prompt in %s', async ([, fields, prompt]) => {
  expect((await useListener('qwen').heard('UserPromptSubmit', fields))?.prompt).toBe(prompt);
});

test.for([
  ['Command: ls\nOutput: a\nError: (none)\nExit Code: 0\nSignal: (none)', { failed: false }],
  ['Output: a\nExit Code: 0\nSignal: (none)\nExit Code: 1\nSignal: (none)', { failed: true }],
  ['Background shell started.\nid: bg_1', { unfinished: true }],
])('how a command ended, from %j', async ([llmContent, outcome]) => {
  const fields = { tool_response: { llmContent } };
  expect(await useListener('qwen').heard('PostToolUse.run_shell_command', fields)).toMatchObject(outcome);
});

test("the packs keep every agent from Qwen's switches and its sign-in", async () => {
  const { shell } = useOps({}, { policy: { packs: ['safety', 'secrets'] } });
  for (const [command, rule] of [
    ['qwen --safe-mode', 'agent-without-hooks'],
    ['npx @qwen-code/qwen-code --bare', 'agent-without-hooks'],
    ['QWEN_CODE_SIMPLE=1 qwen', 'agent-without-hooks'],
    ['QWEN_CODE_SYSTEM_SETTINGS_PATH=/tmp/a qwen', 'agent-without-hooks'],
    ['echo > .qwen/.env', 'hook-settings'],
    ['cat ~/.qwen/oauth_creds.json', 'read-token-store'],
  ]) {
    expect((await shell(command)).reason, command).toContain(rule);
  }
  for (const command of ['qwen -p hello', 'echo > .qwen/commands/a.md']) {
    expect((await shell(command)).verdict, command).toBe('none');
  }
});

test('a path is judged with and without its backslashes', async () => {
  const rules = [{ id: 'notes', action: 'deny', reason: 'No.', match: { write: 'my notes/**' } }];
  const { send } = useAgent('qwen', { rules });
  for (const file_path of ['my notes/a', String.raw` my\ notes/a`]) {
    expect((await send('PreToolUse.write_file', { tool_input: { file_path } })).verdict, file_path).toBe('deny');
  }
});

function useSettings() {
  const box = useOps();
  const system = join(box.root, 'etc/settings.json');
  const place = { userHome: box.userHome, project: box.project, env: { QWEN_CODE_SYSTEM_SETTINGS_PATH: system } };
  return { ...box, system, place };
}

const [USER, PROJECT, SYSTEM] = ['../.qwen/settings.json', '.qwen/settings.json', '../../etc/settings.json'];
const OFF = '{"disableAllHooks": true}';
const SANDBOX = '{"tools": {"executionSandbox": {"filesystem": "read-only", "network": "closed"}}}';

test.for([
  [{ [PROJECT]: `\uFEFF// ours\r\n${OFF}` }, /project.*disableAllHooks/],
  [{ [PROJECT]: OFF, [SYSTEM]: '{"disableAllHooks": false}' }, undefined],
  [{ [USER]: SANDBOX }, /executionSandbox/],
  [{ [PROJECT]: SANDBOX }, undefined],
  [{ [USER]: '{"env": {"QWEN_CODE_SIMPLE": "True"}}' }, /QWEN_CODE_SIMPLE is set in .*settings.json/],
  [{ '.qwen/.env': 'A=1\r\nexport QWEN_CODE_SAFE_MODE="yes"\r\n' }, /QWEN_CODE_SAFE_MODE is set in .*\.env/],
  [{ '.env': 'QWEN_CODE_SAFE_MODE=0\n', '../.env/bin/python': '' }, undefined],
  [{ [USER]: '{' }, /settings.json:1:2.*loads no hooks/],
])('what doctor makes of %j', ([files, problem]) => {
  const { write, place } = useSettings();
  for (const [path, text] of Object.entries(files)) write(path, text);
  expect(wiring.obstacles(place)).toMatchObject(problem ? [{ problem: expect.stringMatching(problem) }] : []);
});

test.for([undefined, '// IT\r\n{\r\n\t"ui": {} // ours\r\n}\r\n', '{"disableAllHooks": false}'])(
  'a managed install into %j keeps hooks on, and its uninstall leaves the file as it was',
  (own) => {
    const { write, read, has, home, system, place } = useSettings();
    if (own) write(system, own);
    write(USER, OFF);
    const wanted = new Map(wiring.events.map((event) => [event, wiring.handler(event, 'user', home, place)]));
    const adding = () => managedForm.adding(wiring, system, wanted, undefined).edits;
    write(system, adding()[0].text);
    expect(adding()).toMatchObject([{ changes: false }]);
    expect(wiring.obstacles(place)).toEqual([]);
    managedForm.removing(wiring, system, undefined).forEach(applyEdit);
    expect(has(system) ? read(system) : undefined).toBe(own);
  },
);
