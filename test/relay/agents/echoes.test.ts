// One event that reaches Holdgate through several wirings is judged once, and a repeated call is judged again.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { AGENTS } from '../../../relay/agents/index.ts';
import { HookHandler } from '../../../relay/hook/handler.ts';
import { StoreHandle } from '../../../relay/store/store-handle.ts';
import { useOps } from '../../support/ops.ts';

const recorded = (path) => JSON.parse(readFileSync(join(import.meta.dirname, `../../fixtures/events/${path}.json`)));
const rule = (id, run, more = {}) => ({ id, action: 'deny', reason: `Not ${id}.`, match: { run }, ...more });
const RULES = [rule('never', 'never'), rule('twice', 'twice', { limit: 2 }), rule('mind', 'mind', { action: 'warn' })];

/** Each gives the deliveries of one call, as `[wired agent, payload, variables]`. */
const CALLS = {
  copilot(command, cwd, serial) {
    const timestamp = new Date(serial).toISOString();
    const payload = { ...recorded('copilot/PreToolUse.Bash'), cwd, timestamp, tool_input: { command } };
    return [
      ['copilot', payload, { HOLDGATE_WIRING: 'user' }],
      ['copilot', payload, { HOLDGATE_WIRING: 'project' }],
      ['claude-code', payload],
    ];
  },
  // The calls of one batch have the same time, and nothing else tells them apart.
  'copilot in one batch': (command, cwd) => CALLS.copilot(command, cwd, 0),
  vscode(command, cwd, serial) {
    const fields = { cwd, tool_input: { command }, tool_use_id: `call-${serial}` };
    const payload = { ...recorded('vscode/PreToolUse.run_in_terminal'), ...fields };
    return ['copilot', 'copilot', 'claude-code'].map((wired) => [wired, payload]);
  },
  cursor(command, cwd, serial) {
    const common = { workspace_roots: [cwd] };
    const generic = {
      ...recorded('cursor/preToolUse.Shell'),
      ...common,
      tool_input: { command },
      tool_use_id: `t${serial}`,
    };
    const particular = { ...recorded('cursor/beforeShellExecution'), ...common, command, cwd };
    return [
      ['cursor', generic],
      ['claude-code', generic],
      ['cursor', particular, { PWD: '/user' }],
      ['cursor', particular, { PWD: cwd }],
    ];
  },
};

/** Without the relay, each hook has a handler and a connection of its own. */
function useHooks(sender, hasRelay = true) {
  const box = useOps({}, { policy: { rules: RULES } });
  function newHandler() {
    const store = new StoreHandle(box.home, 1000);
    onTestFinished(() => store.close());
    return new HookHandler({ ...box.device, store, ops: [], log: () => {} });
  }
  const relay = newHandler();
  async function deliver([wired, payload, env], callId = randomUUID()) {
    const call = { adapter: AGENTS.get(wired), callId, cwd: box.project, env: { ...box.env, ...env } };
    const handler = hasRelay ? relay : newHandler();
    return (await handler.handle({ ...call, payload: Buffer.from(JSON.stringify(payload)) })).answer;
  }
  async function inTurn(deliveries) {
    const answers = [];
    for (const delivery of deliveries) answers.push(await deliver(delivery));
    return answers;
  }
  let serial = 0;
  const callOf = (command) => CALLS[sender](command, box.project, ++serial);
  const atOnce = (deliveries) => Promise.all(deliveries.map((delivery) => deliver(delivery)));
  return { ...box, deliver, inTurn, atOnce, callOf, rejected: () => box.records('reject').map(({ rule }) => rule) };
}

const refuses = (answer) => answer.includes('"deny"');

describe.for(Object.keys(CALLS))('%s', (sender) => {
  test.for([
    ['inTurn', true],
    ['atOnce', true],
    ['inTurn', false],
    ['atOnce', false],
  ])('hooks that run %s (relay: %s) share one verdict, one reject and one count', async ([order, hasRelay]) => {
    const hooks = useHooks(sender, hasRelay);
    const refusals = await hooks[order](hooks.callOf('never'));
    expect([...new Set(refusals)]).toEqual([expect.stringContaining('Not never.')]);
    const verdicts = [];
    for (let count = 0; count < 3; count++) {
      verdicts.push([...new Set((await hooks[order](hooks.callOf('twice'))).map(refuses))]);
    }
    expect(verdicts).toEqual([[false], [false], [true]]);
    expect(hooks.rejected().sort()).toEqual(['never', 'twice']);
  });

  test('each wiring alone judges every repeat', async () => {
    const hooks = useHooks(sender);
    const wirings = hooks.callOf('').length;
    for (let wiring = 0; wiring < wirings; wiring++) {
      const lone = () => hooks.callOf(`never ${wiring}`)[wiring];
      expect((await hooks.inTurn([lone(), lone()])).map(refuses)).toEqual([true, true]);
    }
    expect(hooks.rejected()).toHaveLength(2 * wirings);
  });
});

test.for(['copilot', 'vscode'])('%s gets a warning from one hook, even if that hook asks twice', async (sender) => {
  const { callOf, deliver, inTurn } = useHooks(sender);
  const [first, ...others] = callOf('mind');
  const answers = [await deliver(first, 'one'), await deliver(first, 'one'), ...(await inTurn(others))];
  expect(answers.map((answer) => answer.includes('Not mind.'))).toEqual([true, true, false, false]);
});

test("Cursor's warning waits for the result, and comes from one hook", async () => {
  const { callOf, inTurn, project } = useHooks('cursor');
  expect(new Set(await inTurn(callOf('mind')))).toEqual(new Set(['{}']));
  const result = { ...recorded('cursor/postToolUse.Shell'), workspace_roots: [project] };
  const [first, second] = await inTurn(['cursor', 'claude-code'].map((wired) => [wired, result]));
  expect([first.match(/Not mind/g), second]).toEqual([['Not mind'], '{}']);
});

test('a refusal whose other hooks were skipped is not handed to a later call that passes', async () => {
  const { callOf, inTurn, use } = useHooks('cursor');
  expect((await inTurn(callOf('never').slice(0, 1))).map(refuses)).toEqual([true]);
  use({}, { rules: [] });
  expect((await inTurn(callOf('never'))).filter(refuses)).toEqual([]);
});

test('a command in another folder, or one that comes much later, is no echo', async () => {
  const { callOf, inTurn, rejected, clock } = useHooks('cursor');
  const [generic, , particular] = callOf('never');
  await inTurn([generic, ['cursor', { ...particular[1], cwd: '/tmp' }]]);
  clock.now += 61_000;
  await inTurn([particular]);
  expect(rejected()).toHaveLength(3);
});

test("Claude Code's own calls are not tracked", async () => {
  const { shell, store } = useHooks('cursor');
  expect((await shell('never')).verdict).toBe('deny');
  expect(store.get().db.all('SELECT * FROM deliveries')).toEqual([]);
});
