// `tool` stands for a compiled program. The test makes its changes itself, between the call's two hooks.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../../../support/fixtures.ts';
import { useUndo } from '../undo/support.ts';

const frozen = (match = {}) => ({
  id: 'frozen',
  action: 'deny',
  reason: 'Applied migrations never change.',
  match: { write: ['migrations/**', '**/*.lock'], ...match },
});

function wired(rules = [frozen()], policy = {}) {
  const dev = useUndo({ tripwire: {} }, { rules, ...policy });
  for (const path of ['migrations/001.sql', 'api/deps.lock', 'src/a.ts']) dev.write(path, 'first\n');
  dev.commit();
  async function during(change: string, command = 'tool') {
    await sleep(30);
    expect((await dev.shell(command)).verdict).toBe('none');
    dev.sh(change);
    return dev.ran(command);
  }
  return { ...dev, during };
}

test.each([
  ['echo second > migrations/001.sql', 'migrations/001.sql'],
  ['rm migrations/001.sql', 'migrations/001.sql'],
  ['mkdir migrations/new && touch migrations/new/002.sql', 'migrations/new'],
  ['echo other > api/deps.lock && touch -t 200101010000 api/deps.lock', 'api/deps.lock'],
  ['touch src/new.lock', 'src/new.lock'],
])('%s is told to both, logged, and can be undone', async (change, path) => {
  const dev = wired();
  const before = dev.state();
  const { context, notice } = await dev.during(change);
  expect(context).toMatch(RegExp(`rule frozen.*changed a protected path.*changed ${path}.*undo restore`, 's'));
  expect(notice).toContain(path);
  expect(dev.records('reject')).toMatchObject([{ op: 'tripwire', rule: 'frozen', after_the_fact: true }]);
  await dev.restore(notice.match(/restore (\w+)/)[1]);
  expect(dev.state()).toEqual(before);
});

test('a change that the program also commits is an alarm', async () => {
  const dev = wired();
  expect((await dev.during('echo second > migrations/001.sql && git commit -qam Change')).notice).toContain('001.sql');
});

test('a checkout, an edit between calls, other files and the same bytes again are no alarm', async () => {
  const dev = wired();
  dev.sh('git checkout -qb next && echo second > migrations/001.sql && touch migrations/002.sql');
  dev.commit();
  await dev.during('git checkout -q main', 'git checkout main && tool');
  await dev.during('git checkout -q next');
  await sleep(200);
  dev.write('migrations/001.sql', 'by the user\n');
  dev.write('migrations/003.sql', 'by the user\n');
  await dev.during('echo second > src/a.ts && touch src/b.ts && cp api/deps.lock x && cp x api/deps.lock');
  expect(dev.records('reject')).toEqual([]);
});

test('a rule that would not have refused the same write is not broken by it', async () => {
  const dev = wired([frozen({ actor: 'subagent' }), { ...frozen({ tool: 'Edit' }), id: 'by-hand' }]);
  await dev.during('echo second > migrations/001.sql');
  expect(dev.records('reject')).toEqual([]);
});

test("of an agent's settings, only a change to the hooks is an alarm", async () => {
  const dev = wired([]);
  dev.write('.claude/settings.local.json', '{"hooks":{"Stop":"holdgate-hook"}}');
  await dev.during(`echo '{"permissions":{},"hooks":{"Stop":"holdgate-hook"}}' > .claude/settings.local.json`);
  expect(dev.records('reject')).toEqual([]);
  await dev.during(`echo '{"disableAllHooks":true}' > .claude/settings.json`);
  expect(dev.records('reject')).toMatchObject([{ rule: 'safety/hook-settings', after_the_fact: true }]);
});

test('in observe mode it only logs', async () => {
  const dev = wired([frozen()], { mode: 'observe' });
  expect((await dev.during('rm migrations/001.sql')).answer).toEqual({});
  expect(dev.records('reject')).toMatchObject([{ suppressed: true, after_the_fact: true }]);
});

test('a protected file with uncommitted work is reported and listed once', async () => {
  const dev = wired([frozen()], { packs: ['safety'] });
  dev.write('migrations/002.sql', 'not committed\n');
  await dev.checkpoint();
  const { notice } = await dev.during('rm migrations/002.sql');
  expect([notice.split('\n').length, (await dev.list()).length]).toEqual([1, 1]);
});

test('without a relay, a restore puts back what the file held just before the call', async () => {
  const machine = useMachine();
  await machine.use(canaryPolicy('mode: enforce\nops: { tripwire: {} }'));
  const call = { session_id: 's1', cwd: machine.project, tool_name: 'Bash', tool_input: { command: 'tool' } };
  const send = (hook_event_name) =>
    machine.must(['hook'], { input: JSON.stringify({ ...call, hook_event_name }), env: { HOLDGATE_NO_RELAY: '1' } });
  machine.write('frozen/a', 'first');
  await send('PreToolUse');
  machine.write('frozen/a', 'by the user');
  await send('PreToolUse');
  machine.write('frozen/a', 'by the program');
  expect(await send('PostToolUse')).toContain('changed a protected path');
  await machine.must(['undo', 'restore']);
  expect(machine.read('frozen/a')).toBe('by the user');
});
