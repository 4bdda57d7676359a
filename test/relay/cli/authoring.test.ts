import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canaryPolicy, useMachine } from '../../support/fixtures.ts';

describe('explain', () => {
  test('shows the effects, each matching rule with its layer, and the verdict, and runs nothing', async () => {
    const machine = useMachine();
    await machine.use(canaryPolicy());
    machine.write('.holdgate.yaml', canaryPolicy('mode: observe'));
    const shown = await machine.must(['explain', '--', 'cd frozen && touch a']);
    expect(shown).toContain(`write  ${machine.project}/frozen/a`);
    expect(shown).toMatch(/no-touch +user +deny [\s\S]*frozen +repo +deny \(observed only\)[\s\S]*Verdict: deny/);
    expect([machine.has('frozen/a'), await machine.rejects()]).toEqual([false, []]);
  });

  test.for([
    [['--', 'echo', 'a; touch b'], 'pass'],
    [['--', 'touch', '--json'], 'deny'],
    [['--write', 'frozen/a'], 'deny'],
    [['--read', 'frozen/a'], 'pass'],
  ])('judges %j by a draft', async ([args, verdict]) => {
    const machine = useMachine();
    const draft = machine.write('draft.yaml', canaryPolicy());
    expect(JSON.parse(await machine.must(['explain', '--json', '--policy', draft, ...args])).verdict).toBe(verdict);
  });
});

test('policy test runs the examples and names rules with none, and use and publish refuse a failure', async () => {
  const machine = useMachine();
  const withExample = (example) =>
    machine.write('p.yaml', `${canaryPolicy()}    examples:\n      match: ["${example}"]\n`);
  withExample('echo > frozen/a');
  expect(await machine.must(['policy', 'test', 'p.yaml'])).toBe(
    'Rules with no examples: no-touch\n1 example: 1 passed, 0 failed.\n',
  );
  expect((await machine.holdgate(['policy', 'test', 'p.yaml', '--require-examples'])).status).toBe(1);

  withExample('cat frozen/a');
  for (const command of ['test', 'use', 'publish']) {
    expect(await machine.holdgate(['policy', command, 'p.yaml'])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^p\.yaml:15:\d+: frozen: .*should match/),
    });
  }
  expect((await machine.status()).policies).toEqual([]);
});

test('policy check and policy use say where `privacy.evidence` has no effect', async () => {
  const { write, must } = useMachine();
  const policy = canaryPolicy('mode: enforce\nprivacy: { evidence: false }');
  const [own, repo] = [write('own.yaml', policy), write('.holdgate.yaml', policy)];
  const [checked, used, checkedInRepo] = await Promise.all([
    must(['policy', 'check', own]),
    must(['policy', 'use', own]),
    must(['policy', 'check', repo, '--json']),
  ]);
  const why = "Only the fleet's policy decides whether evidence is sent.";
  expect(checked).toContain(`"privacy.evidence" has no effect in a user's or a repository's policy. ${why}`);
  expect(used).toContain(`Its "privacy.evidence" has no effect. ${why}`);
  expect(JSON.parse(checkedInRepo).caveat).toBe(`"privacy" in ${repo} has no effect. ${why}`);
});

describe('policy backtest', () => {
  const backtest = async (machine, policy, ...flags) =>
    JSON.parse(await machine.must(['policy', 'backtest', machine.write('draft.yaml', policy), '--json', ...flags]));

  test("shows what a draft would change in this machine's history", async () => {
    const machine = useMachine();
    await machine.enforce(canaryPolicy('mode: observe'));
    for (const command of ['touch a', 'make TOKEN=hunter2', 'make all', 'ls']) await machine.shell(command);
    const result = await backtest(
      machine,
      canaryPolicy().replace('id: no-touch', 'id: no-make').replace('program: touch', 'program: make'),
    );
    expect(result).toMatchObject({
      calls: 4,
      rules: [
        { rule: 'no-make', newly_refused: 2 },
        { rule: 'no-touch', newly_passed: 1 },
      ],
    });
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });

  test('with nothing to replay, says where it looked', async () => {
    const machine = useMachine();
    const said = await machine.must(['policy', 'backtest', machine.write('draft.yaml', canaryPolicy())]);
    expect(said).toContain(`in ${machine.holdgateHome}, and ${join(machine.home, '.claude/projects')} does not exist`);
    expect(said).not.toContain('--since');
  });

  test('reads transcripts before anything is installed, skipping repeats, old calls and odd lines', async () => {
    const machine = useMachine();
    const line = (id, command, timestamp = new Date().toISOString()) =>
      JSON.stringify({
        cwd: machine.project,
        timestamp,
        message: { content: [{ type: 'tool_use', id, name: 'Bash', input: { command } }] },
      });
    const lines = [
      line('1', 'touch a'),
      '',
      '{"tool_use": cut',
      line('1', 'touch a'),
      line('2', 'ls'),
      line('3', 7),
      line('4', 'touch b', '2020-01-01T00:00:00Z'),
    ];
    machine.write(join(machine.home, '.claude/projects/p/s.jsonl'), `\uFEFF${lines.join('\r\n')}`);
    expect(await backtest(machine, canaryPolicy())).toMatchObject({ against: 'no policy', calls: 2, newly_refused: 1 });
    expect(await machine.must(['policy', 'backtest', 'draft.yaml'])).toContain('No policy is in force here');
    expect(machine.has(machine.holdgateHome)).toBe(false);
  });
});
