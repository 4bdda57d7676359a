import { expect, test } from 'vitest';
import { postNote } from '../../../../relay/ops/exit-hold/actions.ts';
import { useMachine } from '../../../support/fixtures.ts';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

const HOUR = 3_600_000;
const ACTIVE = { stop_hook_active: true };
const S2 = { session_id: 's2' };

const held = async (box, fields = {}) => (await box.stop(fields)).verdict === 'block';
const note = (box, text, more = {}) => postNote(box.device, box.world(), { text, ...more });
const end = (box, fields = {}) => box.send('SessionEnd.other', fields);

test("only the session's own changes are work", async () => {
  const box = useOps({ exit_hold: {} });
  await box.edit('a.ts', S2);
  await box.shell('touch asked-but-never-run');
  await box.ran('git log > /tmp/log; mkdir out');
  await box.edit('../.claude/plans/a.md');
  await box.send('PostToolUseFailure.Read', { tool_name: 'Write' });
  expect(await held(box)).toBe(false);
  await end(box);
  expect(box.records('session')).toEqual([]);
  await box.ran('git commit -m x', { ...SUBAGENT, session_id: 's3' });
  expect([await held(box, S2), await held(box, { session_id: 's3' })]).toEqual([true, true]);
});

test('a session that refuses is held once, and recorded as unposted once', async () => {
  const box = useOps({ exit_hold: {} });
  await box.edit('a.ts');
  expect((await box.send('Stop.background-running')).answer).toEqual({});
  expect(await held(box, ACTIVE)).toBe(false);
  expect((await box.stop()).reason).toContain("Run `holdgate note 'TEXT'`");
  await box.edit('b.ts');
  expect([await held(box, ACTIVE), await held(box)]).toEqual([false, false]);
  await end(box);
  await end(box);
  expect(box.records('session')).toMatchObject([{ session: 's1', state: 'unposted', changes: 2, holds: 1 }]);
});

test('max_holds counts across continuations', async () => {
  const box = useOps({ exit_hold: { max_holds: 2 } });
  await box.edit('a.ts');
  expect([await held(box), await held(box, ACTIVE), await held(box, ACTIVE)]).toEqual([true, true, false]);
});

test('after a note, it takes both much work and much time to be held again', async () => {
  const box = useOps({ exit_hold: { min_work: 2, rearm_after: '1h' } });
  for (const fields of [{ session_id: 's1' }, S2]) {
    await note(box, 'learned', { session: fields.session_id });
    await box.edit('a.ts', fields);
  }
  await box.edit('b.ts');
  expect(await held(box)).toBe(false);
  box.clock.now += HOUR;
  expect([await held(box), await held(box, S2)]).toEqual([true, false]);
  await end(box, S2);
  expect(box.records('session')).toMatchObject([{ session: 's2', state: 'ended' }]);
});

test.for([
  ['Bash', { command: `cd . && holdgate note "- it's the cache"` }],
  ['Bash', { command: `holdgate note - <<'END'\n- it's the cache\nEND` }],
  ['Bash', { command: `holdgate note "$(cat /tmp/note)"` }],
  ['mcp__holdgate__note', { text: "- it's the cache" }],
])('a note credits the one of two sessions that posts it: %s %j', async ([tool, input]) => {
  const box = useOps({ exit_hold: {} });
  await box.edit('a.ts');
  await box.before(tool, input);
  await box.edit('b.ts', S2);
  expect((await note(box, "- it's the cache")).session).toBe('s1');
  expect([await held(box), await held(box, S2)]).toEqual([false, true]);
});

test('where the command cannot write, as in a sandbox, the hook keeps the note', async () => {
  const machine = useMachine();
  machine.write('../.holdgate/relay.db/in-the-way', '');
  const { status, stderr } = await machine.holdgate(['note', 'learned']);
  const box = useOps({ exit_hold: {}, delegation: {} }, { policy: { packs: ['safety'] } });
  await box.edit('a.ts', SUBAGENT);
  const tool_input = { command: "holdgate note 'learned'" };
  expect((await box.before('Bash', tool_input)).answer).toEqual({});
  const { context } = await box.send('PostToolUseFailure.Bash', { tool_input, error: stderr });
  expect([status, context, await held(box)]).toEqual([1, expect.stringContaining('is posted'), false]);
  expect(box.records('note')).toMatchObject([{ session: 's1', text: 'learned' }]);
});

test('a tool that the policy names counts when it succeeds', async () => {
  const box = useOps({ exit_hold: { max_holds: 3, tools: ['mcp__demo__*'] } });
  await box.edit('a.ts');
  await box.send('PostToolUseFailure.Read', { tool_name: 'mcp__demo__echo' });
  expect((await box.stop()).reason).toContain('or call mcp__demo__*');
  await box.send('PostToolUse.mcp__demo__echo');
  expect(await held(box, ACTIVE)).toBe(false);
});

test("work: git goes by a dirty tree or the user's recent commit", async () => {
  const box = useOps({ exit_hold: { work: 'git' } });
  expect(await held(box)).toBe(false);
  box.git('config', 'user.name', 'dev');
  box.git('config', 'user.email', 'v@example.com');
  expect(await held(box)).toBe(false);
  box.git('config', 'user.email', 'dev@example.com');
  expect((await box.stop()).reason).toContain('less than six hours old');
  box.git('commit', '-q', '--amend', '--author', 'other <other@example.com>', '--no-edit');
  box.write('dirty');
  expect((await box.stop(S2)).reason).toContain('uncommitted changes');
});

test.for([
  ['observe mode', { mode: 'observe' }, {}],
  ['an unattended run', {}, { PILOT_EXECUTOR: '1' }],
])('in %s nothing is held, and the would-be hold is logged', async ([, policy, env]) => {
  const box = useOps({ exit_hold: {} }, { policy });
  await box.edit('a.ts');
  for (const _ of [1, 2]) expect((await box.stop({}, { env })).answer).toEqual({});
  expect(box.records('reject')).toMatchObject([{ op: 'exit_hold', action: 'hold', suppressed: true }]);
});

test('a session that was killed is recorded as unposted a day later', async () => {
  const box = useOps({ exit_hold: {} });
  await box.edit('a.ts');
  for (const count of [0, 1, 1]) {
    box.clock.now += 13 * HOUR;
    await box.send('SessionStart.startup', S2);
    expect(box.records('session')).toMatchObject(Array(count).fill({ session: 's1', state: 'unposted' }));
  }
});

test('a note and a marker know their session as the other commands do', async () => {
  const machine = useMachine();
  const box = useOps({ snapshot: {} });
  const sessionOf = async (args, env) => {
    const { stdout } = await machine.holdgate([...args, '--json'], { env: { HOLDGATE_HOME: box.home.root, ...env } });
    return JSON.parse(stdout).session;
  };
  expect(await sessionOf(['note', 'learned'], { HOLDGATE_SESSION: 's2' })).toBe('s2');
  await box.shell('holdgate marker create lunch --json');
  expect(await sessionOf(['marker', 'create', 'lunch'], { CLAUDE_CODE_SESSION_ID: 'stale' })).toBe('s1');
});
