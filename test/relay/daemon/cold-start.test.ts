import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serveRelay } from '../../../relay/daemon/relay.ts';
import { homeAt } from '../../../relay/host/home.ts';
import { tryLock } from '../../../relay/host/lock.ts';
import { canaryPolicy, PATIENTLY, useMachine } from '../../support/fixtures.ts';
import { answeredBy } from './support.ts';

async function installed() {
  const machine = useMachine();
  await machine.use(canaryPolicy());
  await machine.must(['install']);
  return { machine, home: homeAt(machine.holdgateHome) };
}

test('fifty hooks at once share the relay that the first one starts', async () => {
  const { machine, home } = await installed();
  // A busy machine must not turn this into a test of speed.
  machine.write(
    home.launcher,
    machine.read(home.launcher).replace('tries < 30', 'tries < 300').replace('-t 1 ', '-t 30 '),
  );
  const pids = await Promise.all(Array.from({ length: 50 }, () => answeredBy(machine)));
  const { relay } = await machine.status();
  // One that looks just as the relay comes up can also take itself for the first.
  expect(pids.filter((pid) => pid !== relay.pid).length).toBeLessThanOrEqual(3);
  expect(existsSync(home.awaited)).toBe(false);
});

test('a long event is judged whole after the wait', async () => {
  const { machine, home } = await installed();
  machine.write(home.awaited);
  const written = machine.call('Write', { content: 'x'.repeat(1_000_000), file_path: 'frozen/a' });
  await machine.must(['relay', 'start']);
  expect((await written).stdout).toContain('That folder is frozen');
});

test('when the first hook was killed, the next stops waiting and starts the relay', async () => {
  const { machine, home } = await installed();
  machine.write(home.awaited);
  expect(await machine.shell('touch a')).toMatchObject({ verdict: 'deny', stderr: '' });
  await expect.poll(async () => (await machine.status()).relay.pid, PATIENTLY).not.toBeNull();
  expect(existsSync(home.awaited)).toBe(false);
});

test('while the relay cannot start, no hook is left waiting for it', async () => {
  const { machine, home } = await installed();
  machine.write(`${home.lock}/in-the-way`);
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  await expect.poll(() => existsSync(home.awaited), PATIENTLY).toBe(false);
  expect((await machine.shell('touch a')).verdict).toBe('deny');
  expect([machine.read(home.log).includes('The relay failed'), existsSync(home.awaited)]).toEqual([true, false]);
  rmSync(home.lock, { recursive: true });
  rmSync(home.starting);
});

test('a relay that waits for the lock gives up when its home is removed', async () => {
  const home = homeAt(useMachine().holdgateHome);
  const lock = tryLock(home);
  const serving = serveRelay(home, { node: process.execPath, cli: 'holdgate.js' }, () => {});
  rmSync(home.root, { recursive: true });
  lock.release();
  await serving;
  expect(existsSync(home.root)).toBe(false);
});
