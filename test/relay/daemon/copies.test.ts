// A second copy of the package, as a project's node_modules would hold.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { shellQuote } from '../../../relay/base/shell-quote.ts';
import { namedIn } from '../../../relay/host/chosen-copy.ts';
import { homeAt } from '../../../relay/host/home.ts';
import { FORMAT_FILE, MIGRATIONS } from '../../../relay/store/migrations.ts';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../../support/fixtures.ts';
import { DIST, run } from '../../support/machine.ts';
import { copyOfPackage } from './support.ts';

async function relayCommand(machine) {
  await expect.poll(async () => (await machine.status()).relay.pid, PATIENTLY).not.toBeNull();
  const { pid } = (await machine.status()).relay;
  return execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(pid)], { encoding: 'utf8' });
}

test('whatever a second copy does, the installed one stays in the scripts and is the relay', async () => {
  const fleet = await useFleet();
  const machine = useMachine({ user: "Zoë O'Neil" });
  await fleet.enrol(machine);
  await machine.use(canaryPolicy());
  await machine.must(['install']);
  const home = homeAt(machine.holdgateHome);
  const scripts = () => [home.launcher, home.command].map(machine.read);
  const before = scripts();
  const { folder, cli } = copyOfPackage();
  const node = (...args) =>
    run([process.execPath, ...args], { cwd: machine.project, env: machine.env, input: machine.payload('Stop') });
  const library = `const { createGate } = await import(process.argv[1]); await createGate().check({ command: 'ls' })`;

  for (const args of [
    ['--input-type=module', '-e', library, join(folder, 'dist/index.js')],
    [cli, 'run', '--', 'true'],
    [cli, 'hook'],
    [cli, 'relay', 'start'],
  ]) {
    await machine.must(['relay', 'stop']);
    expect(await node(...args)).toMatchObject({ status: 0 });
    expect(await relayCommand(machine)).toContain(`${join(DIST, 'holdgate.js')} relay serve`);
    expect(scripts()).toEqual(before);
  }
  const { relay } = await machine.status();
  await node(cli, 'relay', 'start');
  expect(await node(cli, 'relay', 'serve')).toMatchObject({ status: 1, stderr: expect.stringContaining(DIST) });
  expect((await machine.status()).relay).toEqual(relay);

  rmSync(join(folder, 'dist'), { recursive: true });
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  expect((await run([home.command, '--version'], { env: machine.env })).status).toBe(0);
});

test('`install` chooses its own copy, and replaces the relay', async () => {
  const machine = useMachine();
  await machine.enforce(canaryPolicy());
  const { cli } = copyOfPackage();
  await run([process.execPath, cli, 'install'], { cwd: machine.project, env: machine.env });
  expect(namedIn(homeAt(machine.holdgateHome).launcher).cli).toBe(cli);
  expect(await relayCommand(machine)).toContain(`${cli} relay serve`);
});

test.for(['/plain/path', "/Zoë O'Neil/''$HOME \\' %s", '/two\nlines'])(
  'the launcher gives back the path %j',
  (path) => {
    const machine = useMachine();
    const installation = { node: `${path}/node`, cli: `${path}/holdgate.js` };
    const launcher = machine.write(
      'launcher',
      `node=${shellQuote(installation.node)}\ncli=${shellQuote(installation.cli)}\n`,
    );
    expect(namedIn(launcher)).toEqual(installation);
  },
);

test('`doctor` says when the chosen copy has gone', async () => {
  const machine = useMachine();
  const { cli } = copyOfPackage();
  await run([process.execPath, cli, 'install'], { cwd: machine.project, env: machine.env });
  rmSync(cli);
  machine.write(homeAt(machine.holdgateHome).gone);
  expect(await machine.holdgate(['doctor'])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`${cli}, which has gone`),
  });
});

/** A machine whose hooks name a copy that states no format, as 0.1.0 does, and whose database is that release's. */
async function withOlderCopy() {
  const machine = useMachine();
  machine.env.HOLDGATE_NO_RELAY = '1';
  const { folder, cli } = copyOfPackage();
  await machine.use(canaryPolicy());
  await run([process.execPath, cli, 'install'], { cwd: machine.project, env: machine.env });
  rmSync(join(folder, 'dist', FORMAT_FILE));
  const { database } = homeAt(machine.holdgateHome);
  for (const suffix of ['', '-wal', '-shm']) rmSync(database + suffix, { force: true });
  function query(work) {
    const db = new DatabaseSync(database);
    try {
      return work(db);
    } finally {
      db.close();
    }
  }
  query((db) => db.exec(`${MIGRATIONS.slice(0, 3).join(';')}; PRAGMA user_version = 3`));
  return { machine, cli, format: () => query((db) => db.prepare('PRAGMA user_version').get().user_version) };
}

test('a newer second copy judges its calls, and leaves the database in the format of the chosen one', async () => {
  const { machine, cli, format } = await withOlderCopy();
  const library = `const { createGate } = await import(process.argv[1]);
    for (const command of ['ls', 'touch a']) console.log((await createGate().check({ command })).allowed);`;
  const argv = [process.execPath, '--input-type=module', '-e', library, join(DIST, 'index.js')];
  expect((await run(argv, { cwd: machine.project, env: machine.env })).stdout).toBe('true\nfalse\n');
  expect((await machine.holdgate(['gate', 'fix', 'verify', 'ls'])).status).toBe(0);
  expect((await machine.holdgate(['gate', 'fix', 'verify', 'touch b'])).status).toBe(126);
  expect(await machine.holdgate(['rejects'])).toMatchObject({ status: 1, stderr: expect.stringContaining(cli) });
  expect(format()).toBe(3);

  await machine.must(['install']);
  expect(await machine.rejects()).toHaveLength(2);
  expect(format()).toBe(MIGRATIONS.length);
});

test('`join --install` with a newer copy chooses it, and migrates the database', async () => {
  const [fleet, { machine, format }] = [await useFleet(), await withOlderCopy()];
  await machine.must(['join', (await fleet.admin.must(['fleet', 'invite'])).trim(), '--install']);
  expect(format()).toBe(MIGRATIONS.length);
});
