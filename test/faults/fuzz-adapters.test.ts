// Recorded payloads, damaged, through the whole handler with every pack and op on.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { seeded } from '../support/seeded.ts';
import { IS_LONG, SEED } from './chaos.ts';
import { createHandler } from './handler.ts';

const ROUNDS = IS_LONG ? 20_000 : 500;
const { machine, logged, send, close } = createHandler();
afterAll(close);

function recorded(agent) {
  const folder = join(import.meta.dirname, '../fixtures/events', agent);
  return readdirSync(folder)
    .map((file) => JSON.parse(readFileSync(join(folder, file), 'utf8').replaceAll('/home/dev', machine.home)))
    .map((payload) => ({ ...payload, cwd: machine.project }));
}

const GENERIC = [
  { event: 'tool_call', tool_name: 'shell', tool_input: { command: ['ls', '-l'] } },
  { event: 'tool_call', tool_name: 'write_file', tool_input: '{"path": "a", "content": "b"}' },
  { event: 'tool_result', tool_name: 'read_file', tool_input: { path: 'a' }, failed: false, output: 'a' },
  { event: 'prompt', prompt: 'Add paging' },
  { event: 'session_start', source: 'resume' },
  { event: 'stop', continued: false, last_message: 'Done' },
  { event: 'subagent_stop', agent_id: 'a', task: 'b', summary: 'c' },
  { event: 'task_complete', task: 'a' },
  { event: 'gear_stage_complete', gear: 'a', stage: 'b', exit_code: 0 },
  { event: 'reject', reason: 'No' },
].map((payload) => ({ ...payload, session_id: 's', workspace_root: machine.project }));

const command = 'git stash drop';
const AGENTS = {
  'claude-code': { gate: 'PreToolUse', shell: 'Bash', samples: recorded('claude-code') },
  codex: { gate: 'PreToolUse', shell: 'Bash', samples: recorded('codex') },
  gemini: { gate: 'BeforeTool', shell: 'run_shell_command', samples: recorded('gemini') },
  qwen: { gate: 'PreToolUse', shell: 'run_shell_command', samples: recorded('qwen') },
  generic: { gate: 'tool_call', shell: 'shell', samples: GENERIC },
};

const TOOLS = `Read Write Edit MultiEdit NotebookEdit Grep WebFetch Agent TodoWrite TaskUpdate ExitPlanMode PowerShell
  apply_patch spawn_agent update_plan read_many_files replace web_fetch write_todos delete_file`.split(/\s+/);
const FIELDS = 'command file_path path content edits glob url todos plan include prompt cwd agent_id __proto__'.split(
  ' ',
);
// Every text is a relative path, so that no op is sent out of the scratch project.
const VALUES = [
  ...[undefined, null, true, 0, -1, 1e308, [], {}, [null], [[]], [{}], { toString: 1 }, { text: 1 }],
  ...['', ' ', 'a', '\0', '\ud800', '%', '{', 'é\n😀', '__proto__', 'constructor', 'a'.repeat(5_000), 'a/'.repeat(300)],
];

const isObject = (value) => typeof value === 'object' && value !== null;

/** A copy in which one value, at any depth, is replaced, removed or added. */
function mutated(value, pick, spared = []) {
  const keys = Object.keys(value).filter((key) => !spared.includes(key));
  const key = pick(pick([keys, keys, FIELDS])) ?? 'a';
  const inner = Object.hasOwn(value, key) ? value[key] : undefined;
  const next =
    isObject(inner) && pick([1, 1, 0])
      ? mutated(inner, pick)
      : pick(key === 'tool_name' ? pick([TOOLS, VALUES]) : VALUES);
  return Array.isArray(value) ? [...value.slice(1), next] : { ...value, [key]: next };
}

function damaged(bytes, pick) {
  const at = Math.floor(bytes.length * pick([0, 0.1, 0.3, 0.5, 0.9, 1]));
  const stray = Buffer.from([pick([0, 0x22, 0x2c, 0x5c, 0x7b, 0x7d, 0xc3, 0xff])]);
  // Cut short, or with a stray byte at an end: one inside a path could lead anywhere.
  return pick([bytes.subarray(0, at), Buffer.concat([stray, bytes]), Buffer.concat([bytes, stray])]);
}

const encoded = (payload) => Buffer.from(JSON.stringify(payload));
const decisionOf = (answer) => answer.hookSpecificOutput?.permissionDecision ?? answer.decision ?? 'none';

describe.for(Object.keys(AGENTS))('%s', (agent) => {
  const { gate, shell, samples } = AGENTS[agent];

  test('answers any payload, approves none, and no op fails', { timeout: 900_000 }, async () => {
    const { pick } = seeded(SEED);
    const decisions = new Set();
    for (let round = 0; round < ROUNDS; round++) {
      let payload = { ...pick(samples), session_id: `s${round >> 4}` };
      for (let left = pick([1, 2, 4]); left > 0; left--) payload = mutated(payload, pick);
      const bytes = round % 10 === 0 ? damaged(encoded(payload), pick) : encoded(payload);
      const answer = await send(bytes, agent).catch((error) => logged.push(error.stack));
      expect(logged.splice(0), bytes.toString().replace(/a{99,}/g, 'a…')).toEqual([]);
      decisions.add(decisionOf(answer));
    }
    expect(decisions).toContain('none');
    expect(['none', 'ask', 'deny', 'block']).toEqual(expect.arrayContaining([...decisions]));
  });

  test('refuses a forbidden call whatever else is wrong with it', { timeout: 900_000 }, async () => {
    const { pick } = seeded(SEED);
    const call = {
      ...samples.find((sample) => (sample.hook_event_name ?? sample.event) === gate),
      tool_name: shell,
      tool_input: { command },
    };
    for (let round = 0; round < ROUNDS / 5; round++) {
      const payload = mutated(call, pick, ['hook_event_name', 'event', 'tool_name', 'tool_input']);
      const bytes = round % 5 === 0 ? damaged(encoded(payload), pick) : encoded(payload);
      expect(decisionOf(await send(bytes, agent, gate)), bytes.toString()).toMatch(/deny|block/);
    }
    expect(logged.splice(0)).toEqual([]);
  });
});

test("a relative folder starts from the caller's", async () => {
  const call = {
    tool_name: 'write_file',
    tool_input: { path: '../.claude/settings.json' },
    workspace_root: '.',
    cwd: 'src',
  };
  const { reason } = await send(encoded(call), 'generic');
  expect(reason).toContain(`writes ${machine.project}/.claude/settings.json`);
});
