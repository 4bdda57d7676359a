// Backtests, rollouts and exceptions as people use them: the built commands, a real server and the installed hook.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandLine } from '../../relay/base/shell-quote.ts';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST, run } from '../support/machine.ts';

const denying = (id, program, more = '') =>
  `  - { id: ${id}, action: deny, reason: Not here., match: { run: ${program} }${more && `, ${more}`} }\n`;

async function joined(fleet, ...flags) {
  const device = useMachine();
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.enrol(device, ...flags);
  return device;
}

const json = async (machine, ...args) => JSON.parse(await machine.must([...args, '--json']));
const failure = async (machine, ...args) => {
  const { status, stderr } = await machine.holdgate(args);
  expect(status).toBe(1);
  return stderr;
};

test('a fleet backtest counts calls in scope, runs no script, and is answered by the relay and by sync', async () => {
  const fleet = await useFleet();
  await fleet.publish(canaryPolicy('mode: enforce\nscope: { repos: ["github.com/example/*"] }'));
  const [inside, outside] = [await joined(fleet), useMachine({ origin: 'git@github.com:private/diary.git' })];
  outside.env.HOLDGATE_NO_RELAY = '1';
  await fleet.enrol(outside);
  for (const command of ['npm test', 'npm test -- secret-name', 'touch a', 'ls']) await inside.shell(command);
  await outside.shell('npm test');

  const canary = join(inside.root, 'ran');
  const rules = denying('no-tests', 'npm test', `script: [touch, ${JSON.stringify(canary)}]`);
  const file = fleet.admin.write('draft.yaml', `version: 1\nmode: enforce\nrules:\n${rules}`);
  expect(await fleet.admin.must(['policy', 'backtest', '--fleet', file])).toContain('0 of 2 devices answered');
  await outside.must(['sync']);
  await inside.must(['relay', 'start']);

  const totals = await json(fleet.admin, 'fleet', 'backtest', '--wait', '60s');
  expect(totals).toMatchObject({
    devices: { asked: 2, answered: 2, affected: 1 },
    calls: 4,
    rules: [
      { rule: 'no-tests', newly_refused: 2, newly_passed: 0, devices: 1 },
      { rule: 'no-touch', newly_refused: 0, newly_passed: 1, devices: 1 },
    ],
  });
  expect(await fleet.admin.must(['fleet', 'backtest', totals.id])).toMatch(/no-tests +2 +0 +1/);
  expect(inside.has(canary)).toBe(false);
  expect((await inside.shell('npm test')).verdict).toBe('none');
});

test('a rollout reaches a team, is halted, is tried again, finished and reverted', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  await fleet.publish(canaryPolicy());
  const [early, late] = [await joined(fleet, '--team', 'infra'), await joined(fleet)];
  async function verdict(device) {
    await device.must(['sync']);
    return (await device.shell('npm test')).verdict;
  }
  const file = admin.write(
    'next.yaml',
    canaryPolicy('mode: enforce\non_error: allow') + denying('no-tests', 'npm test'),
  );
  const publish = ['policy', 'publish', file];

  const started = await admin.must([...publish, '--rollout', 'Team:infra, 100%']);
  expect(started).toContain(
    '~ on_error: deny -> allow\n+ rule no-tests: deny: Not here.\n    It starts to block.\nPublished release 2',
  );
  expect(started).toContain('Stage 1 of 2, with 1 device: [team infra] > 100%');
  expect([await verdict(early), await verdict(late)]).toEqual(['deny', 'none']);
  expect(await failure(admin, ...publish)).toContain('is rolling out release 2');
  expect(await failure(admin, 'fleet', 'rollout', 'finish')).toContain('is running');

  await early.must(['sync']);
  expect(await admin.must(['fleet', 'rollout'])).toMatch(/candidate +1 +1 +100\.00%/);
  await admin.must(['fleet', 'rollout', 'halt', '--reason', 'Too soon.']);
  expect(await verdict(early)).toBe('none');

  const again = await json(admin, ...publish, '--rollout', '100');
  expect(again.changes.map(({ name }) => name)).toEqual(['on_error', 'no-tests']);
  expect((await json(admin, 'fleet', 'rollout', 'advance')).state).toBe('complete');
  expect(await json(admin, 'fleet', 'rollout', 'finish')).toEqual({ serial: 4, changes: [] });
  expect(await verdict(late)).toBe('deny');

  expect(await admin.must(['fleet', 'rollout', 'revert'])).toMatch(
    /- rule no-tests.*\n +It stops blocking\.\nEvery device changes to/,
  );
  expect(await failure(admin, 'fleet', 'rollout', 'revert')).toContain('release 5 has reverted the last change');
  const published = (await fleet.get('/audit?action=release.publish&limit=2')).items;
  expect(published.map(({ detail }) => detail)).toEqual([
    { revert: true, provenance: { publisher: 'HOLDGATE_ADMIN_TOKEN' } },
    { finish: true, provenance: { publisher: 'HOLDGATE_ADMIN_TOKEN' } },
  ]);
  expect(await verdict(late)).toBe('none');
  expect(await json(admin, 'fleet', 'rollout', 'revert', '--to', '2', '--dry-run')).toEqual({
    serial: null,
    changes: [],
  });
});

test('a repeated revert or publish changes nothing', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  const revert = ['fleet', 'rollout', 'revert'];
  const rollOut = (head, ...flags) =>
    admin.must(['policy', 'publish', admin.write('p.yaml', canaryPolicy(head)), '--rollout', '50,100', ...flags]);
  const [inForce, next] = ['mode: enforce', 'mode: enforce\non_error: allow'];
  await fleet.publish(canaryPolicy('mode: observe'));
  await fleet.publish(canaryPolicy(inForce));
  expect(await rollOut(inForce)).toContain('nothing to roll out.\nNothing was published');
  expect(await rollOut(next)).toContain('Published release 3');
  expect(await rollOut(next)).toContain('Release 3 is rolling this out already');

  await admin.must(['fleet', 'rollout', 'halt']);
  expect(await admin.must(revert)).toMatch(/^The halt .* stay on it: .*enforce.*\nPublished release 4/);
  expect(await failure(admin, ...revert)).toContain('--to SERIAL');

  await rollOut(next);
  expect(JSON.parse(await rollOut(inForce, '--replace', '--json'))).toMatchObject({ serial: 6, rollout: null });
  expect(await failure(admin, ...revert)).toContain('the rollout of release 5, which is undone already');
  expect(await admin.must([...revert, '--to', '1'])).toMatch(
    /Every device changes to .*observe.*\nPublished release 7/,
  );
});

test('publishing warns of devices that are too old, and refuses stages that make no sense', async () => {
  const fleet = await useFleet();
  const device = await joined(fleet);
  const { token } = JSON.parse(device.read(join(device.holdgateHome, 'enrolment.json')));
  const body = JSON.stringify({ ...(await fleet.get('/devices')).items[0].health, level: 0 });
  await fetch(`${fleet.url}/api/v1/device/health`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${token}` },
    body,
  });

  const publish = ['policy', 'publish', fleet.admin.write('p.yaml', canaryPolicy())];
  expect(await failure(fleet.admin, ...publish, '--rollout', '10,5,100')).toContain('above the one before');
  expect(await failure(fleet.admin, ...publish, '--tolerance', '2')).toContain('need --rollout');
  const { status, stderr } = await fleet.admin.holdgate([...publish, '--rollout', '50,100']);
  expect([status, stderr]).toEqual([0, expect.stringContaining('1 of 1 device is too old')]);
});

test('a refusal is reported, and lifted by a grant and by an override, offline too', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  const head =
    'mode: enforce\npacks: [safety]\npack_rules: { safety/git-stash-drop: { exceptions: { max: 30m, by: user } } }';
  await fleet.publish(canaryPolicy(head) + denying('no-deploy', 'deploy', 'exceptions: { max: 4h, by: approver }'));
  const device = await joined(fleet);
  const reasonFor = async (command) =>
    (await device.shell(command)).answer.hookSpecificOutput?.permissionDecisionReason;

  expect(await reasonFor('deploy now')).toContain('holdgate exception request no-deploy --reason');
  expect(await device.must(['report', '--reason', 'It is only staging.'])).toContain('deploy now');
  expect(await failure(device, 'report')).toContain('reported already');
  expect(await fleet.records('kind=report')).toMatchObject([{ rule: 'no-deploy', reason: 'It is only staging.' }]);
  const [reported] = (await admin.must(['fleet', 'reports'])).match(/^\w+(?= .*\n +Reason: +It is only staging)/);
  await admin.must(['fleet', 'reports', 'close', reported, '--reply', 'Ask for an exception.']);
  await device.must(['sync']);
  expect(await device.must(['report', '--list'])).toMatch(/no-deploy .*closed by .*: Ask for an exception\./);
  const prompted = async () => (await device.send('UserPromptSubmit', { prompt: 'Go on.' })).answer;
  const told = await prompted();
  expect(told.systemMessage).toContain('closed your report of no-deploy: Ask for an exception.');
  expect(JSON.stringify([told.hookSpecificOutput, await prompted()])).not.toContain('Ask for an exception.');

  const request = (rule) => ['exception', 'request', rule, '--reason', 'Incident 7'];
  expect(await failure(device, ...request('no-touch'))).toContain('allows no exception');
  expect(await failure(device, ...request('no-deploy'), '--for', '5h')).toContain('at most 4h');
  const { id } = await json(device, ...request('no-deploy'));
  expect(await admin.must(['exception', 'list'])).toMatch(RegExp(`${id} +pending +no-deploy .* 1h .*Incident 7`));
  await admin.must(['exception', 'grant', id, '--for', '2h']);
  await device.must(['sync']);
  await fleet.stopServer();
  expect(await reasonFor('deploy now')).toBeUndefined();

  const override = (rule) => ['override', rule, '--reason', 'It is my own stash'];
  function atTerminal(args, env = {}) {
    const argv = [process.execPath, join(DIST, 'holdgate.js'), ...args];
    const script =
      process.platform === 'darwin' ? ['-q', '/dev/null', ...argv] : ['-qec', commandLine(argv), '/dev/null'];
    return run(['script', ...script], { cwd: device.project, env: { ...device.env, ...env } });
  }
  const stash = 'safety/git-stash-drop';
  expect(await reasonFor('git stash drop')).toContain(`holdgate override ${stash} --reason`);
  expect(await failure(device, ...override(stash))).toContain('this is no terminal');
  expect((await atTerminal(override(stash), { CLAUDECODE: '1' })).stdout).toContain('CLAUDECODE is set');
  expect((await atTerminal(override('no-deploy'))).stdout).toContain('allows no override');
  expect((await atTerminal(override(stash))).stdout).toContain('is lifted on this machine for 30m');
  expect(await reasonFor('git stash drop')).toBeUndefined();
  expect((await device.status()).lifted.map(({ by }) => by)).toEqual(['exception', 'override']);
  await device.must(['override', stash, '--end']);
  expect(await reasonFor('git stash drop')).toBeDefined();

  await fleet.startServer();
  await admin.must(['exception', 'revoke', id, '--note', 'It is over.']);
  await device.must(['relay', 'start']);
  await expect.poll(() => device.must(['exception', 'status']), PATIENTLY).toMatch(/revoked by .*It is over/);
  expect(await reasonFor('deploy now')).toBeDefined();
  await device.must(['sync']);
  const [taken] = await fleet.records('kind=override');
  expect(taken).toMatchObject({ rule: stash, reason: 'It is my own stash' });
  expect(await fleet.records('kind=exception')).toMatchObject([{ id, rule: 'no-deploy' }]);
  expect((await fleet.records()).filter(({ lifted }) => lifted)).toMatchObject([
    { suppressed: true, evidence: 'deploy now', lifted: { by: 'exception', id } },
    { suppressed: true, rule: stash, lifted: { by: 'override', id: taken.id } },
  ]);
});

test('a first release applies in full, and privacy holds for a report', async () => {
  const fleet = await useFleet();
  const { admin } = fleet;
  const privacy = { evidence: false, redact: ['ACME-[0-9]+'] };
  const strict = admin.write('strict.yaml', canaryPolicy(`mode: enforce\nprivacy: ${JSON.stringify(privacy)}`));
  await admin.must(['policy', 'publish', strict, '--rollout', '50,100']);
  const first = JSON.parse((await fleet.get('/releases/1')).release.payload);
  expect(first.stable).toMatchObject({ mode: 'enforce', privacy, rules: [{ id: 'no-touch' }, { id: 'frozen' }] });
  expect(first.candidate).toBeUndefined();

  await admin.must(['policy', 'publish', admin.write('lax.yaml', canaryPolicy()), '--replace']);
  const device = await joined(fleet);
  await device.shell('touch plans');
  await admin.must(['policy', 'publish', strict]);
  await device.must(['sync']);
  await device.must(['report', '--reason', 'ACME-42 is \u009b2Jmine']);

  // A control character is escaped for the terminal, and reads back as it was.
  const printed = await admin.must(['fleet', 'records', '--kind', 'report', '--json']);
  expect(printed).not.toContain('\u009b');
  expect(JSON.parse(printed)).toMatchObject({ evidence: '', reason: '[redacted] is \u009b2Jmine' });
});
