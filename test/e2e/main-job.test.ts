import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { run } from '../support/machine.ts';

test('a policy goes down, calls are refused offline, and each reject comes up once', async () => {
  const fleet = await useFleet('workerd');
  const device = useMachine();
  await fleet.publish(canaryPolicy('mode: enforce\ncontact: "#platform"'));
  expect(await fleet.enrol(device)).toContain('Release 1 is in force');

  await fleet.stopServer();
  const refused = await device.shell('cd src && touch canary');
  expect(refused.answer.hookSpecificOutput.permissionDecisionReason).toMatch(
    /rule no-touch, fleet policy.*Nothing is touched here\.\nMatched: .*touch canary.*\nInstead: Leave it alone\.\nContact: #platform/,
  );
  expect((await device.call('Write', { file_path: join(device.project, 'frozen/a'), content: 'x' })).verdict).toBe(
    'deny',
  );
  expect((await device.shell('ls')).stdout).toBe('{}\n');
  expect(await device.holdgate(['sync'])).toMatchObject({ status: 1, stderr: expect.stringContaining('Cannot reach') });
  expect((await device.status()).outbox.pending).toBeGreaterThanOrEqual(2);

  await fleet.startServer();
  await Promise.all([device.must(['sync']), device.must(['sync'])]);
  expect(await fleet.records()).toMatchObject([
    { rule: 'no-touch', tool: 'Bash', session: device.session, serial: 1, repo: 'github.com/example/shop' },
    { rule: 'frozen', tool: 'Write', event: 'PreToolUse', op: 'rules' },
  ]);
  expect((await fleet.get('/stats')).totals.calls).toEqual({ allowed: 1, refused: 2, errors: 0 });
  expect((await device.status()).outbox).toEqual({ pending: 0, lost: 0 });
  expect((await fleet.get('/devices')).items).toMatchObject([
    { health: { release: { serial: 1 }, agents: expect.arrayContaining([expect.objectContaining({ wired: true })]) } },
  ]);
});

test('the relay pulls when it starts, and pushes by itself once the server is back', async () => {
  const fleet = await useFleet();
  const device = useMachine();
  await fleet.enrol(device);
  await fleet.publish(canaryPolicy());
  await device.must(['relay', 'start']);
  await expect.poll(async () => (await device.status()).fleet.release?.serial, PATIENTLY).toBe(1);

  await fleet.stopServer();
  await device.shell('touch canary');
  await expect.poll(async () => (await device.status()).fleet.push.error, PATIENTLY).toContain('Cannot reach');
  await fleet.startServer();
  await expect.poll(() => fleet.records(), PATIENTLY).toHaveLength(1);
});

test('counts go up at SessionEnd, and the outbox before the relay exits', async () => {
  const fleet = await useFleet();
  const device = useMachine();
  await fleet.publish(canaryPolicy());
  await fleet.enrol(device);
  await device.must(['relay', 'start']);
  await device.shell('ls');
  await device.send('SessionEnd');
  await expect.poll(() => fleet.records('kind=counts'), PATIENTLY).toMatchObject([{ allowed: 1 }]);
  await device.shell('touch canary');
  await device.must(['relay', 'stop']);
  expect(await fleet.records()).toHaveLength(1);
});

test("a team's rules reach only its devices", async () => {
  const fleet = await useFleet();
  const [member, other] = [useMachine(), useMachine()];
  await fleet.publish(
    `${canaryPolicy()}teams:\n  infra:\n    rules: [{ id: no-ls, action: deny, reason: No., match: { run: { program: ls } } }]\n`,
  );
  await fleet.enrol(member, '--team', 'infra');
  await fleet.enrol(other);
  expect((await member.shell('ls')).verdict).toBe('deny');
  expect((await member.shell('touch a')).verdict).toBe('deny');
  expect((await other.shell('ls')).verdict).toBe('none');
});

test('leaving sends what waits, drops the policy, and gives the next fleet nothing', async () => {
  const [first, second] = [await useFleet(), await useFleet()];
  const device = useMachine();
  await first.publish(canaryPolicy());
  await first.enrol(device);
  await device.shell('touch one');
  expect((await device.holdgate(['join', await second.invite()])).stderr).toContain('holdgate leave');
  await device.must(['leave']);
  expect(await first.records()).toHaveLength(1);
  expect((await first.get('/devices')).items).toMatchObject([{ state: 'left' }]);
  expect((await device.shell('touch two')).verdict).toBe('none');

  await first.enrol(device);
  await first.stopServer();
  await device.shell('touch three');
  expect(await device.holdgate(['leave'])).toMatchObject({ status: 1, stderr: expect.stringContaining('--force') });
  await device.must(['leave', '--force']);
  await second.enrol(device);
  await device.must(['sync']);
  expect(await second.records('')).toEqual([]);
  expect(await device.rejects()).toHaveLength(2);
});

test('a revoked device keeps enforcing, and says what to do', async () => {
  const fleet = await useFleet();
  const device = useMachine();
  await fleet.publish(canaryPolicy());
  await fleet.enrol(device);
  const [{ id }] = JSON.parse(await fleet.admin.must(['fleet', 'devices', '--json']));
  await fleet.admin.must(['fleet', 'revoke', id]);
  expect((await device.holdgate(['sync'])).stderr).toBe(
    `${fleet.url} answered 401: an admin has revoked this device. Run \`holdgate leave --force\` and join with a new invite.\n`,
  );
  expect((await device.shell('touch a')).verdict).toBe('deny');
});

test('the demo runs the main job and exits', async () => {
  const { home, env } = useMachine();
  const demo = await run([process.execPath, join(import.meta.dirname, '../demo/main.ts'), '--once'], {
    cwd: home,
    env,
  });
  expect(demo).toMatchObject({ status: 0, stderr: '' });
  expect(demo.stdout).toMatch(/deny .*\n[\s\S]*GET \/api\/v1\/records[\s\S]*frozen-migrations/);
  expect(demo.stdout).toMatch(/\+ 1: Refunds need[\s\S]*Restored 1 file: notes\/drafts\/plan.md/);
});
