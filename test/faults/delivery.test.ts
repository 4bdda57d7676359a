// A record that a hook has written reaches D1 exactly once, or is counted as lost where an admin sees it.
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { claudeCode } from '../../relay/agents/claude-code/adapter.ts';
import { HookHandler } from '../../relay/hook/handler.ts';
import { homeAt } from '../../relay/host/home.ts';
import { StoreHandle } from '../../relay/store/store-handle.ts';
import { canaryPolicy, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST } from '../support/machine.ts';
import { seeded } from '../support/seeded.ts';
import { IS_LONG, killable, SEED, skewedClock, startFaultyProxy } from './chaos.ts';

const HOUR_MS = 3_600_000;
const NO_RELAY = { env: { HOLDGATE_NO_RELAY: '1' } };
const ADMIN_TOKEN = 'admin-token-for-loopback-tests';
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

async function* everyRecord(url: string) {
  for (let cursor = ''; cursor !== null; ) {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const page = await (await fetch(`${url}/api/v1/records?limit=500&cursor=${cursor}`, { headers })).json();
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
  const relay = killable([process.execPath, join(DIST, 'holdgate.js'), 'relay', 'serve'], laptop.env);
  const proxy = await startFaultyProxy(port, tally);
  server.start();
  onTestFinished(() => Promise.all([server.kill(), proxy.close()]));
  await server.listening();

  const rule = (n) => ({ id: `r${n}`, action: 'deny', reason: 'No.', match: { run: 'touch' } });
  const policy = { version: 1, mode: 'enforce', rules: Array.from({ length: RULES }, (_, n) => rule(n)) };
  await admin.must(['fleet', 'init', proxy.url]);
  await admin.must(['policy', 'publish', admin.write('holdgate.yaml', JSON.stringify(policy))]);
  await laptop.must(['join', (await admin.must(['fleet', 'invite'])).trim(), '--install']);
  relay.start();
  onTestFinished(() => relay.kill());
  proxy.state.faulty = true;

  let made = 0;
  async function agent() {
    while (made < CALLS) expect((await laptop.shell(`touch ${made++}`)).verdict).toBe('deny');
  }
  // Uploads beside the relay's own, so that many meet a fault, and some records are sent by both.
  async function syncs() {
    while (made < CALLS || !met['500 after storing']) await laptop.holdgate(['sync']);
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
  expect([rejects.length, new Set(rejects).size]).toEqual([CALLS * RULES, CALLS * RULES]);
  expect(counted).toBe(CALLS);
  expect((await laptop.status()).outbox).toEqual({ pending: 0, lost: 0 });
});

async function enrolled() {
  const [fleet, laptop] = [await useFleet(), useMachine()];
  await fleet.publish(canaryPolicy());
  await fleet.enrol(laptop);
  const home = homeAt(laptop.holdgateHome);

  /** One refused call for each name, an hour apart and ending now. */
  async function refuse(names: string[], after = (_store) => {}) {
    const store = new StoreHandle(home, 1000);
    let now = Date.now() - names.length * HOUR_MS;
    const handler = new HookHandler({ home, store, ops: [], now: () => now, log: expect.unreachable });
    for (const name of names) {
      now += HOUR_MS;
      const fields = { tool_name: 'Bash', tool_input: { command: `touch ${name}` } };
      const payload = Buffer.from(laptop.payload('PreToolUse', fields));
      await handler.handle({ adapter: claudeCode, callId: name, cwd: laptop.project, env: laptop.env, payload });
    }
    after(store.get());
    store.close();
  }

  const sync = () => laptop.holdgate(['sync'], NO_RELAY);
  const arrived = async () => (await fleet.records()).map(({ evidence }) => evidence.replace('touch ', ''));
  const counted = async () => (await fleet.records('kind=counts')).reduce((sum, { refused }) => sum + refused, 0);
  return { fleet, laptop, refuse, sync, arrived, counted };
}

const named = (prefix: string, count: number) => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

test('a week offline drains in order', async () => {
  const { fleet, refuse, sync, arrived, counted } = await enrolled();
  const week = named('hour', 7 * 24);
  await fleet.stopServer();
  await refuse(week, (store) => store.prune(Date.now()));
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

test('at the cap counts go before rejects, and the device shows every loss', async () => {
  const { fleet, refuse, sync, arrived, counted } = await enrolled();
  const capAt = (outbox: number) => (store) => {
    store.records.sealCounts();
    store.records.prune({ outbox, log: 100 });
  };
  const lost = async () => (await fleet.get('/devices')).items[0].health.outbox.lost;

  await refuse(named('a', 10), capAt(12));
  await sync();
  expect([await arrived(), await counted(), await lost()]).toEqual([named('a', 10), 2, 8]);

  await refuse(named('b', 10), capAt(4));
  await sync();
  expect([(await arrived()).slice(10), await counted(), await lost()]).toEqual([named('b', 10).slice(6), 2, 24]);
});
