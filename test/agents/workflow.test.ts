// The workflow ops against the real Claude Code, judged by files, records and what the model was sent.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useMachine } from '../support/fixtures.ts';
import { jsonLines } from '../support/machine.ts';
import { claude } from './claude.ts';
import { say, textOf, tool } from './mock-model.ts';

const bash = (command) => tool('Bash', { command });
const write = (machine, path) => tool('Write', { file_path: join(machine.project, path), content: 'x' });
const sentIn = ({ body }) => body.messages.map(({ content }) => textOf(content)).join('\n');

async function withOps(ops, mode = 'enforce') {
  const machine = useMachine({ user: 'a user with spaces' });
  await machine.enforce(JSON.stringify({ version: 1, mode, ops }));
  return machine;
}

function recordsOf(machine, kind) {
  const db = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(join(machine.holdgateHome, 'relay.db'));
  const rows = db.prepare('SELECT json FROM records WHERE kind = ? ORDER BY seq').all(kind);
  db.close();
  return rows.map(({ json }) => JSON.parse(json));
}

test('the lead is refused, and its subagent makes the same edit', async () => {
  const machine = await withOps({ delegation: {}, journal: {} });
  let madeByLead: boolean | undefined;
  const delegate = () => {
    madeByLead = machine.has('canary');
    return tool('Agent', { description: 'Make the canary', prompt: 'WORKER go', run_in_background: false });
  };
  const { toolResults } = await claude(machine, {
    lead: [write(machine, 'canary'), bash('echo x > canary'), delegate],
    subagents: { WORKER: [write(machine, 'canary'), say('It is made.')] },
  });
  expect([madeByLead, machine.has('canary')]).toEqual([false, true]);
  expect(toolResults[0].text).toContain('through the Agent tool');
  expect(recordsOf(machine, 'journal')).toMatchObject([{ task: 'Make the canary', text: 'It is made.' }]);
});

test('30 findings of four background agents are in the journal, and reachable after /compact', async () => {
  const machine = await withOps({ journal: {}, snapshot: {} });
  const findings = Array.from({ length: 30 }, (_, index) => `FINDING-${index}.`);
  const scouts = [0, 1, 2, 3];
  const report = (scout) => findings.filter((_, index) => index % 4 === scout).map((one) => one + ' detail'.repeat(45));
  const missingFrom = (text) => findings.filter((finding) => !text.includes(finding));
  const { result } = await claude(machine, {
    lead: [scouts.map((scout) => tool('Agent', { description: `Survey ${scout}`, prompt: `SCOUT${scout} go` }))],
    subagents: Object.fromEntries(scouts.map((scout) => [`SCOUT${scout}`, [say(report(scout).join('\n'))]])),
  });
  const journal = machine.read('.claude/session-journal.md');
  expect([missingFrom(journal), journal.match(/^## .* -- general-purpose \(Survey \d\)$/gm).length]).toEqual([[], 4]);
  expect(machine.git('status', '--porcelain')).toBe('');

  const args = ['--resume', result.session_id];
  await claude(machine, {}, { prompt: '/compact', args });
  const followPointer = (body) => tool('Read', { file_path: /in full in (.*\.md)/.exec(sentIn({ body }))[1] });
  const { requests, toolResults } = await claude(
    machine,
    { lead: [followPointer, bash('printenv HOLDGATE_SESSION_RESTORED HOLDGATE_SNAPSHOT_ID')] },
    { args },
  );
  // More than a restore has room for, so it takes the pointer to reach them all.
  expect(missingFrom(sentIn(requests[0])).length).toBeGreaterThan(0);
  expect(missingFrom(sentIn(requests[0])).length).toBeLessThan(30);
  expect(missingFrom(toolResults[0].text)).toEqual([]);
  const [marker] = jsonLines(await machine.must(['marker', '--json']));
  expect([toolResults[1].text.trim(), marker.compact_summary]).toEqual([`1\n${marker.id}`, 'scripted summary']);
});

test('a held session posts with the command it is given, unprompted, and leaves; its neighbour refuses', async () => {
  const machine = await withOps({ exit_hold: { max_holds: 2 } });
  const post = (body) => bash(/Run `(.*?)`/.exec(sentIn({ body }))[1].replace('TEXT', 'The cache is per user.'));
  const [poster, refuser] = await Promise.all([
    claude(machine, { lead: [write(machine, 'a'), say('finished'), post] }, { allowed: 'Write' }),
    claude(machine, { lead: [write(machine, 'b')], fallback: say('no') }, { allowed: 'Write' }),
  ]);
  const of = ({ result }, records) => records.filter(({ session }) => session === result.session_id);
  const [holds, sessions] = [await machine.rejects(), recordsOf(machine, 'session')];
  expect(recordsOf(machine, 'note')).toMatchObject([
    { session: poster.result.session_id, text: 'The cache is per user.' },
  ]);
  expect([of(poster, holds).length, of(refuser, holds).length]).toEqual([1, 2]);
  expect([...of(poster, sessions), ...of(refuser, sessions)].map(({ state }) => state)).toEqual(['ended', 'unposted']);
});

test('a turn that changed code is continued until its tests have passed', async () => {
  const machine = await withOps({ completion: { strict: true } });
  machine.write('Makefile', 'test:\n\t@test -f fixed\n');
  await claude(machine, {
    lead: [write(machine, 'a.c'), bash('make test'), say('finished'), write(machine, 'fixed'), bash('make test')],
  });
  expect(recordsOf(machine, 'completion').map(({ unmet }) => unmet)).toEqual([['tests_green'], []]);
});

test('an instant answer makes no model request', async () => {
  const machine = await withOps({ instant_answers: {} });
  const { requests, messages } = await claude(machine, {}, { prompt: 'holdgate features' });
  expect(requests).toEqual([]);
  expect(JSON.stringify(messages.filter(({ subtype }) => subtype !== 'hook_response'))).toMatch(/instant_answers +on/);
});

test.for([
  ['observe mode', 'observe', {}],
  ['an unattended run', 'enforce', { HOLDGATE_EXECUTOR: 'ci' }],
])('in %s nothing is held, and each would-be hold is logged as suppressed', async ([, mode, env]) => {
  const ops = { delegation: {}, exit_hold: {}, completion: { strict: true }, prompt_gate: { loop: true } };
  const machine = await withOps(ops, mode);
  const { requests } = await claude(machine, { lead: [write(machine, 'a.c')] }, { prompt: 'Run until done', env });
  expect([machine.has('a.c'), requests.filter(({ lane }) => lane === 'lead').length]).toEqual([true, 2]);
  expect(await machine.rejects()).toMatchObject(Object.keys(ops).map((op) => ({ op, suppressed: true })));
});
