// A record that a hook has written reaches D1 exactly once, or is counted as lost where an admin sees it.
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { claudeCode } from '../../relay/agents/claude-code/index.ts';
import { HookHandler } from '../../relay/hook/handler.ts';
import { homeAt } from '../../relay/host/home.ts';
import { Store } from '../../relay/store/store.ts';
import { StoreHandle } from '../../relay/store/store-handle.ts';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { seeded } from '../support/seeded.ts';
import { IS_LONG, killable, NETWORK_FAULT_NAMES, SEED, skewedClock, startFaultyProxy, withoutWaitOf } from './chaos.ts';
import { devicePage } from './device-page.ts';

const HOUR_MS = 3_600_000;
const NO_RELAY = { env: { HOLDGATE_NO_RELAY: '1' } };
const ADMIN_TOKEN = 'admin-token-for-loopback-tests';
const SERVE = [process.execPath, join(DIST, 'holdgate.js'), 'relay', 'serve'];
/** Past the launcher, which keeps the skewed clock's settings from Node. */
const LONE_HOOK = { argv: [process.execPath, join(DIST, 'holdgate.js'), 'hook'] };
const FIRST_PRUNE_MS = 60_000;
const RULES = 10;
const CALLS = IS_LONG ? 10_500 : 100;
const TURMOIL = ['relay killed', 'clock set', 'relay killed', 'server killed'];

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function* everyRecord(url: string, token = ADMIN_TOKEN) {
  for (let cursor = ''; cursor !== null; ) {
    const headers = { authorization: `Bearer ${token}` };
    const page = await (
      await fetch(`${url}/api/v1/records?order=arrival&limit=500&cursor=${cursor}`, { headers })
    ).json();
    yield* page.items;
    cursor = page.next;
  }
}

test(`${CALLS * RULES} rejects arrive exactly once through kills, a bad network and a wandering clock`, {
  timeout: IS_LONG ? 3_600_000 : 300_000,
}, async () => {
  const [admin, laptop] = [useMachine({ user: 'admin' }), useMachine()];
  const met: Record<string, number> = {};
  const tally = (fault: string) => (met[fault] = (met[fault] ?? 0) + 1);
  const port = await freePort();
  const clock = skewedClock(laptop.root);
  admin.env.HOLDGATE_ADMIN_TOKEN = ADMIN_TOKEN;
  Object.assign(laptop.env, clock.env, NO_RELAY.env);
  const workerd = [process.execPath, join(import.meta.dirname, 'workerd.ts'), join(admin.root, 'd1'), String(port)];
  const server = killable(workerd, admin.env);
  const relay = killable(SERVE, laptop.env);
  const proxy = await startFaultyProxy(port, tally);
  server.start();
  onTestFinished(() => Promise.all([server.kill(), proxy.close()]));
  await server.listening();

  const rule = (n) => ({ id: `r${n}`, action: 'deny', reason: 'No.', match: { run: 'touch' } });
  const policy = {
    version: 1,
    mode: 'enforce',
    scope: { repos: ['*'] },
    rules: Array.from({ length: RULES }, (_, n) => rule(n)),
  };
  await admin.must(['fleet', 'init', proxy.url]);
  await admin.must(['policy', 'publish', admin.write('holdgate.yaml', JSON.stringify(policy))]);
  await laptop.must(['join', (await admin.must(['fleet', 'invite'])).trim(), '--install']);
  // From the start, since a short run may make all its calls before the clock is first set.
  clock.set(-36 * HOUR_MS);
  relay.start();
  onTestFinished(() => relay.kill());
  proxy.state.faulty = true;

  expect((await laptop.shell('touch 0', LONE_HOOK)).verdict).toBe('deny');
  let made = 1;
  async function agent() {
    while (made < CALLS) {
      const options = made % 50 === 0 ? LONE_HOOK : {};
      expect((await laptop.shell(`touch ${made++}`, options)).verdict).toBe('deny');
    }
  }
  // Uploads beside the relay's own, so that many meet a fault, and some records are sent by both.
  async function syncs() {
    while (made < CALLS || NETWORK_FAULT_NAMES.some((fault) => !met[fault])) await laptop.holdgate(['sync']);
  }
  async function turmoil() {
    const random = seeded(SEED);
    for (let turn = 0; made < CALLS || turn < TURMOIL.length; turn++) {
      await sleep(random.between(200, IS_LONG ? 4000 : 1000));
      const fault = TURMOIL[turn] ?? random.pick(TURMOIL);
      tally(fault);
      const victim = { 'relay killed': relay, 'server killed': server }[fault];
      await victim?.kill();
      victim?.start();
      if (victim === server) await server.listening();
      if (!victim) clock.set(random.between(-72, 72) * HOUR_MS);
    }
  }
  const settled = await Promise.allSettled([agent(), agent(), syncs(), turmoil()]);
  expect(settled.filter(({ status }) => status === 'rejected')).toEqual([]);

  proxy.state.faulty = false;
  await laptop.must(['sync']);
  const arrived = await Array.fromAsync(everyRecord(proxy.url));
  const rejects = arrived.filter(({ kind }) => kind === 'reject').map(({ rule, evidence }) => `${rule} ${evidence}`);
  const counted = arrived.reduce((sum, { kind, refused }) => sum + (kind === 'counts' ? refused : 0), 0);
  if (IS_LONG) console.log(`Seed ${SEED}: ${rejects.length} rejects, through`, met);
  expect(Object.keys(met).sort()).toEqual([...new Set([...NETWORK_FAULT_NAMES, ...TURMOIL])].sort());
  expect([rejects.length, new Set(rejects).size]).toEqual([CALLS * RULES, CALLS * RULES]);
  expect(counted).toBe(CALLS);
  expect(clock.affected()).toEqual(expect.arrayContaining(['hook', 'relay', 'sync']));
  expect(arrived.some(({ kind, ts }) => kind === 'reject' && Date.parse(ts) < Date.now() - 24 * HOUR_MS)).toBe(true);
  expect((await laptop.status()).outbox).toEqual({ pending: 0, lost: 0 });
});

async function enrolled() {
  const [fleet, laptop] = [await useFleet(), useMachine()];
  await fleet.publish(canaryPolicy());
  await fleet.enrol(laptop);
  const home = homeAt(laptop.holdgateHome);

  /** One refused call for each name, `apartMs` apart and ending now. */
  async function refuse(names: string[], after = (_store) => {}, apartMs = HOUR_MS) {
    const store = new StoreHandle(home, 1000);
    let now = Date.now() - names.length * apartMs;
    const handler = new HookHandler({ home, store, ops: [], now: () => now, log: expect.unreachable });
    for (const name of names) {
      now += apartMs;
      const fields = { tool_name: 'Bash', tool_input: { command: `touch ${name}` } };
      const payload = Buffer.from(laptop.payload('PreToolUse', fields));
      await handler.handle({ adapter: claudeCode, callId: name, cwd: laptop.project, env: laptop.env, payload });
    }
    after(store.get());
    store.close();
  }

  const sync = () => laptop.holdgate(['sync'], NO_RELAY);
  const arrived = async () =>
    (await Array.fromAsync(everyRecord(fleet.url, fleet.adminToken)))
      .filter(({ kind }) => kind === 'reject')
      .map(({ evidence }) => evidence.replace('touch ', ''));
  const counted = async () => (await fleet.records('kind=counts')).reduce((sum, { refused }) => sum + refused, 0);
  return { fleet, laptop, home, refuse, sync, arrived, counted };
}

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
const overwrite = (from: string, to: string) => writeFileSync(to, readFileSync(from));

const named = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

test('a week offline drains in order, over several batches', async () => {
  const { fleet, refuse, sync, arrived, counted } = await enrolled();
  const week = named('call', 7 * 24 * 4);
  await fleet.stopServer();
  await refuse(week, (store) => store.prune(Date.now(), []), HOUR_MS / 4);
  expect((await sync()).status).toBe(1);
  await fleet.startServer();
  expect((await sync()).status).toBe(0);
  expect([await arrived(), await counted()]).toEqual([week, week.length]);
});

test('a device restored from a backup neither loses nor repeats records', async () => {
  const { laptop, refuse, sync, arrived, counted } = await enrolled();
  const backup = join(laptop.root, 'backup');
  await refuse(named('before', 3));
  cpSync(laptop.holdgateHome, backup, { recursive: true });
  await refuse(named('between', 3));
  await sync();
  rmSync(laptop.holdgateHome, { recursive: true });
  cpSync(backup, laptop.holdgateHome, { recursive: true });
  await sync();
  await refuse(named('after', 3));
  await sync();
  expect(await arrived()).toEqual([...named('before', 3), ...named('between', 3), ...named('after', 3)]);
  expect(await counted()).toBe(9);
});

const RESTORES = {
  'the whole folder': (from, to) => [rmSync(to, { recursive: true }), cpSync(from, to, { recursive: true })],
  'each file in place': (from, to) => filesIn(from).map((name) => overwrite(join(from, name), join(to, name))),
};

test('a restore within the hour neither loses nor repeats counts', async () => {
  const { laptop, home, refuse, sync, counted } = await enrolled();
  for (const [round, [way, restore]] of Object.entries(RESTORES).entries()) {
    const backup = join(laptop.root, way);
    const refuseNow = (prefix, count) => refuse(named(`${round}${prefix}`, count), undefined, 0);
    await refuseNow('before', 2);
    const spooled = { callId: `c${round}`, at: Date.now(), agent: 'a', answer: '', records: [] };
    new StoreHandle(home, 0).keepForLater({ ...spooled, count: { serial: 1, result: 'refused' } });
    cpSync(home.root, backup, { recursive: true });
    await refuseNow('between', 1);
    await sync();
    restore(backup, home.root);
    await refuseNow('after', 3);
    await sync();
    expect(await counted(), way).toBe(7 * (round + 1));
  }
});

test("a lone hook and the relay each keep to the caps, and the device's page shows the loss", async () => {
  const { fleet, laptop, home, sync } = await enrolled();
  await fleet.stopServer();
  const { db, facts, records } = new Store(home.database, 5000);
  onTestFinished(() => db.close());
  function add(waiting: number, calls: number) {
    const upTo = (last) => `WITH RECURSIVE each(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM each WHERE n < ${last})`;
    db.run(`${upTo(waiting)} INSERT INTO records SELECT NULL, 'note', 'pending', n, '{}' FROM each`);
    db.run(`${upTo(calls)} INSERT INTO history SELECT NULL, ?, '{}' FROM each`, Date.now());
  }
  const sizes = () => [records.pendingCount(), db.get('SELECT count(*) AS n FROM history').n, facts.get('lost')];

  add(200_007, 20_007);
  await laptop.shell('ls', NO_RELAY);
  expect(sizes()).toEqual([200_000, 20_000, 7]);

  add(5, 5);
  const relay = killable(SERVE, { ...laptop.env, ...withoutWaitOf(FIRST_PRUNE_MS, laptop.root) });
  relay.start();
  onTestFinished(() => relay.kill());
  await expect.poll(sizes, PATIENTLY).toEqual([200_000, 20_000, 12]);
  add(1, 500);
  await expect.poll(sizes, PATIENTLY).toEqual([200_000, 20_000, 13]);
  await relay.kill();

  // Sending them would take 400 batches.
  db.run('DELETE FROM records');
  await fleet.startServer();
  await sync();
  expect(await devicePage(fleet)).toContain('0 records waiting, 13 lost');
});
