// The life of the resident relay: take the lock, serve, and leave when idle, replaced or told to.
import { once } from 'node:events';
import { existsSync, utimesSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { randomHex } from '../../schema/bytes.ts';
import { MINUTE_MS } from '../../schema/time.ts';
import { HookHandler } from '../hook/handler.ts';
import { endStart } from '../hook/spawn.ts';
import { otherChosenCopy } from '../host/chosen-copy.ts';
import { removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { type Installation, VERSION } from '../host/installation.ts';
import { isLocked, tryLock } from '../host/lock.ts';
import type { Log } from '../host/log.ts';
import { readAddress, writeAddress } from '../host/relay-address.ts';
import { isShared, type RelayFiles, relayFilesIn, removeAbandonedRelayFiles } from '../host/relay-files.ts';
import { OP_TABLES, OPS } from '../ops/index.ts';
import { pruneWhenDue, StoreHandle } from '../store/store-handle.ts';
import { SyncLoops } from '../sync/loops.ts';
import { IDLE_SECONDS } from '../sync/schedule.ts';
import { addressAt, askToStop, buildOf, findRelay, killFrozenRelay } from './control.ts';
import { refreshLauncher } from './launcher.ts';
import { createRelayServer, type Service } from './server.ts';
import { type SocketService, serveSocket } from './socket.ts';
import { statusLineOf } from './status-line.ts';
import { StoreMaintenance } from './store-maintenance.ts';

const FROZEN_MS = 10_000;
const WATCH_MS = 1000;
/** Pruning drops stored answers, so it waits until the hooks that a killed relay left unanswered have fetched theirs. */
const FIRST_PRUNE_MS = MINUTE_MS;
const PRUNE_MS = 10 * MINUTE_MS;
const BUSY_PRUNE_MS = FIRST_PRUNE_MS;
const LAST_ANSWERS_MS = 2000;
/** SQLite waits on the relay's only thread, so it gives up early and the records are spooled. */
const BUSY_TIMEOUT_MS = 100;

/** Returns undefined if a working relay of this build has the lock. Another build is told to stop, and a frozen relay is killed. */
async function takeRelayLock(home: Home, build: string): Promise<{ files: RelayFiles; release(): void } | undefined> {
  const holder = addressAt(relayFilesIn(home));
  const started = performance.now();
  while (performance.now() - started < 2 * FROZEN_MS) {
    const files = relayFilesIn(home);
    const lock = tryLock(files);
    if (lock) return { files, ...lock };
    const holding = await findRelay(home);
    if (holding?.build === build) return undefined;
    if (holding) await askToStop(home);
    else if (holder && performance.now() - started > FROZEN_MS) killFrozenRelay(holder);
    await sleep(20 + Math.random() * 50);
    // Another try would bring back a home that was removed meanwhile, and leave a relay that nobody knows of.
    if (!existsSync(home.root)) return undefined;
  }
  return undefined;
}

/** Resolves when the relay has finished. */
export async function serveRelay(home: Home, installation: Installation, log: Log): Promise<void> {
  const build = buildOf(installation);
  const lock = await takeRelayLock(home, build);
  if (!lock) return endStart(home);
  const { files } = lock;
  removeFile(files.address);
  // The lock's modification time tells other relays that these files are still in use.
  utimesSync(files.lock, new Date(), new Date());

  const store = new StoreHandle(home, BUSY_TIMEOUT_MS);
  const maintenance = new StoreMaintenance(home, store, log);
  const handler = new HookHandler({ home, store, ops: OPS, now: Date.now, log, onDamage: maintenance.noteDamage });
  const sync = new SyncLoops({ home, store, now: Date.now }, log);
  const { promise: stopping, resolve: stop } = Promise.withResolvers<void>();
  const secrets = { token: randomHex(16), proof: randomHex(16) };
  const isCurrent = (): boolean => buildOf(installation) === build;
  let lastEventAt = performance.now();

  const service: Service = {
    secrets,
    info: { pid: process.pid, version: VERSION, build, proof: secrets.proof },
    isCurrent,
    stop,
    log,
    async answer(call) {
      const startedAt = performance.now();
      lastEventAt = startedAt;
      const handled = await handler.handle(call);
      sync.noteEvent(handled, performance.now() - startedAt);
      return handled.answer;
    },
  };
  const server = createRelayServer(service);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const socketService: SocketService = {
    ...service,
    // The socket can be reached from any container. The plugin then asks the launcher, which finds the right relay.
    isCurrent: () => isCurrent() && !isShared(home),
    statusLine: (query) => statusLineOf({ home, store, now: Date.now }, handler.layers, query),
  };
  const socket = files === home ? await serveSocket(home.socket, socketService) : undefined;
  process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', stop);
  maintenance.attempt('Updating the launcher', () => refreshLauncher(home, installation));
  maintenance.attempt('Clearing away old relays', () => removeAbandonedRelayFiles(home));
  writeAddress(files, { ...secrets, pid: process.pid, port: (server.address() as AddressInfo).port });
  endStart(home);
  removeFile(home.gone);

  const isListed = (): boolean => readAddress(files)?.token === secrets.token;
  // Two relays that start at the same moment in one container can each take a lock. The extra one then stops.
  const isSpare = (): boolean => files !== home && addressAt(home)?.container !== undefined && isLocked(home);
  const isWanted = (): boolean => isCurrent() && isListed() && !isSpare() && !otherChosenCopy(home, installation);
  const idleMs = 1000 * (Number(process.env.HOLDGATE_IDLE_SECONDS) || IDLE_SECONDS);
  const timers = [
    setInterval(() => (performance.now() - lastEventAt > idleMs || !isWanted()) && stop(), WATCH_MS),
    setTimeout(maintenance.prune, FIRST_PRUNE_MS),
    setInterval(maintenance.prune, PRUNE_MS),
    // SQLite holds the id of every row that one statement deletes, so a busy relay prunes more often.
    setInterval(() => pruneWhenDue(store, log, OP_TABLES), BUSY_PRUNE_MS),
  ];
  sync.start();

  await stopping;
  timers.forEach(clearInterval);
  if (isListed()) removeFile(files.address);
  const closing = [server, socket].map((one) => one && new Promise((closed) => one.close(closed)));
  await Promise.race([Promise.all(closing), sleep(LAST_ANSWERS_MS)]);
  maintenance.attempt('Storing what was kept for later', () => store.complete());
  await sync.finish();
  store.close();
  lock.release();
}
