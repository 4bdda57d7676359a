// The workflows of docs/examples/policy-repository, with their own `run:` steps on a real server and a real repository.
import { chmodSync, cpSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { useFleet, useMachine } from '../support/fixtures.ts';
import { run } from '../support/machine.ts';
import { signedIn } from '../support/visitor.ts';

const EXAMPLE = join(import.meta.dirname, '../../docs/examples/policy-repository');
const read = (path) => parse(readFileSync(join(EXAMPLE, path), 'utf8'));

/** If a shell ever took this for code, it would make a file named canary. */
const TEXT = '--replace "$(touch canary)" `touch canary`\'; touch canary #\n\n::error::not a command';

const RULE = { id: 'no-touch', action: 'deny', reason: TEXT, match: { run: 'touch' } };
const ruleFile = (match) => JSON.stringify({ rules: [{ ...RULE, examples: { match: [match] } }] });

/** Runs a workflow as a runner would. GitHub's own actions are passed over, and so is a step with an `if` in a fork. */
async function runWorkflow(runner, name, context, { isFork = false } = {}) {
  const temp = mkdtempSync(join(runner.root, 'run-'));
  const [summary, path] = ['summary', 'path'].map((file) => runner.write(join(temp, file)));
  const fill = (values = {}, known) =>
    Object.fromEntries(
      Object.entries(values).map(([key, text]) => [
        key,
        text.replace(/\$\{\{ (.+?) \}\}/g, (_, it) => known[it] ?? ''),
      ]),
    );
  const stepsOf = (steps, known) =>
    steps.flatMap((step) => {
      if (step.run) return step.if && isFork ? [] : [{ run: step.run, env: fill(step.env, known) }];
      if (!step.uses.startsWith('./')) return [];
      const inputs = Object.entries(fill(step.with, known)).map(([key, value]) => [`inputs.${key}`, value]);
      return stepsOf(read(`${step.uses}/action.yml`).runs.steps, Object.fromEntries(inputs));
    });

  let log = '';
  for (const step of stepsOf(read(`.github/workflows/${name}.yml`).jobs[name].steps, context)) {
    // GitHub pastes an expression into the script before the shell reads it.
    expect(step.run).not.toContain('${{');
    const PATH = [...readFileSync(path, 'utf8').split('\n').filter(Boolean), runner.env.PATH].join(':');
    const env = {
      ...runner.env,
      PATH,
      RUNNER_TEMP: temp,
      GITHUB_STEP_SUMMARY: summary,
      GITHUB_PATH: path,
      ...step.env,
    };
    const argv = ['bash', '--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run];
    const { status, stdout, stderr } = await run(argv, { cwd: runner.project, env });
    log += stdout + stderr;
    if (status !== 0) return { failed: true, log };
  }
  return { failed: false, log, summary: readFileSync(summary, 'utf8') };
}

test("a pull request has no secret but a viewer's token", () => {
  const secretsOf = (name) => JSON.stringify(read(`.github/workflows/${name}.yml`)).match(/secrets\.\w+/g);
  expect(secretsOf('review')).toEqual(['secrets.HOLDGATE_VIEWER_TOKEN']);
  expect(secretsOf('propose')).toEqual(['secrets.HOLDGATE_ADMIN_TOKEN']);
});

test('a change is reviewed, proposed on merge, approved by two people and rolled out in stages', async () => {
  const fleet = await useFleet();
  const [ana, bo, runner, device] = [fleet.admin, useMachine(), useMachine(), useMachine()];
  const json = async (machine, ...args) => JSON.parse(await machine.must([...args, '--json']));
  const tokenFor = async (name, role) => (await json(ana, 'fleet', 'token', 'create', name, '--role', role)).token;
  const keyOf = async (machine) => (await machine.must(['fleet', 'signers', 'key'])).trim();

  await ana.must(['policy', 'publish', join(EXAMPLE, 'holdgate.yaml')]);
  const variables = {
    'vars.HOLDGATE_URL': fleet.url,
    'vars.HOLDGATE_PACKAGE_SHA256': (await json(ana, 'fleet', 'package')).sha256,
  };
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.enrol(device);
  await bo.must(['fleet', 'login', fleet.url], { env: { HOLDGATE_ADMIN_TOKEN: await tokenFor('Bo', 'approver') } });
  await ana.must(['fleet', 'signers', 'add', 'Ana', await keyOf(ana)]);
  const raised = await json(ana, 'fleet', 'signers', 'add', 'Bo', await keyOf(bo), '--threshold', '2');
  await bo.must(['policy', 'approve', raised.proposal.id, '--yes']);

  // This stands in for GitHub's command, and keeps the comment.
  chmodSync(runner.write('../bin/gh', '#!/bin/sh\ncp "$5" "$HOME/comment-on-$3"\n'), 0o755);
  runner.env.PATH = `${join(runner.home, 'bin')}:${runner.env.PATH}`;
  function commit(message) {
    runner.git('add', '.');
    runner.git('commit', '-qm', message);
  }
  cpSync(EXAMPLE, runner.project, { recursive: true });
  commit('Add the policy');

  const pullRequest = {
    ...variables,
    'secrets.HOLDGATE_VIEWER_TOKEN': await tokenFor('pull requests', 'viewer'),
    'github.event.pull_request.number': '7',
  };
  runner.write('rules/touch.yaml', ruleFile('ls'));
  expect(await runWorkflow(runner, 'review', pullRequest)).toMatchObject({
    failed: true,
    log: expect.stringContaining('rules/touch.yaml'),
  });
  runner.write('rules/touch.yaml', ruleFile('touch a'));
  commit(TEXT);
  const reviewed = await runWorkflow(runner, 'review', pullRequest);
  const forked = await runWorkflow(runner, 'review', variables, { isFork: true });
  for (const { summary, log } of [reviewed, forked]) {
    expect(summary, log).toMatch(/1 rule added\..*\+ rule no-touch: deny: --replace/s);
  }
  expect(runner.read('../comment-on-7')).toBe(reviewed.summary);

  const merge = { ...variables, 'secrets.HOLDGATE_ADMIN_TOKEN': await tokenFor('ci', 'admin') };
  const proposed = await runWorkflow(runner, 'propose', merge);
  expect(proposed.summary, proposed.log).toMatch(/holdgate policy approve [\da-f]{64}/);
  const [id] = proposed.summary.match(/[\da-f]{64}/);
  expect(runner.has('canary')).toBe(false);
  expect(reviewed.log + forked.log + proposed.log).not.toContain('::error');

  const head = runner.git('rev-parse', 'HEAD').trim();
  expect(await ana.must(['policy', 'approve', id, '--yes'])).toContain(`Commit: ${head}, clean`);
  await device.must(['sync']);
  expect((await device.shell('touch a')).verdict).toBe('none');
  await bo.must(['policy', 'approve', id, '--yes']);
  expect(await json(bo, 'fleet', 'releases', '3')).toMatchObject([
    {
      signed_by: { signers: ['Ana', 'Bo'] },
      provenance: { message: TEXT, publisher: 'ci', git: { commit: head, clean: true } },
    },
  ]);
  expect((await (await signedIn(fleet)).get('/policy/releases/3')).text).toContain('Signed byAna, BoNeeded2 of 2');

  const stages = [10, 50, 100].map((percent) => ({ percent }));
  expect(await json(ana, 'fleet', 'rollout')).toMatchObject({ serial: 3, state: 'running', stage: 0, stages });
  expect((await runWorkflow(runner, 'propose', merge)).summary).toContain('has this policy already');
  for (let stage = 1; stage < stages.length; stage++) await ana.must(['fleet', 'rollout', 'advance']);
  await device.must(['sync']);
  expect((await device.shell('touch a')).verdict).toBe('deny');
}, 180_000);
