import { spawn } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { fromEveryAgent } from '../agents/index.ts';
import { hasCode } from '../base/errors.ts';
import { otherChosenCopy, withWorkingNode } from '../host/chosen-copy.ts';
import { ensurePrivateFolder, removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import { networkSettings } from '../host/network.ts';
import { ownNodeEnv } from '../host/node-settings.ts';

/** How long a relay may take to start. It is also the pause before another try. */
const START_WINDOW_MS = 15_000;

/** The relay outlives the agent that started it, so it takes none of the agent's keys along. */
const INHERITED =
  /^(HOME|USER|LOGNAME|PATH|LANG|TZ|TMPDIR|HOLDGATE_(IDLE_SECONDS|\w*MANAGED_DIR)|NODE_COMPILE_CACHE|NODE_EXTRA_CA_CERTS|NODE_USE_\w+|SSL_CERT_\w+|(https?|no)_proxy)$/i;

const V8_FLAGS = [
  // Hooks come too seldom for V8 to find the code hot, and after a pause it would throw the bytecode away.
  '--always-sparkplug',
  '--no-flush-bytecode',
  // For the same reason, the top compiler spends more time than it ever saves.
  '--no-turbofan',
  // Left alone, V8 lets garbage grow with the machine's memory, to twice the relay's own size.
  '--min-semi-space-size=2',
  '--max-semi-space-size=2',
  '--heap-growing-percent=10',
  // So little is collected at a time that waking other threads costs more than the work.
  '--no-parallel-scavenge',
];

/**
 * `process.exit` waits for V8's compiler threads, which may in turn be waiting for a collection on the main thread
 * (nodejs/node#54918). The flags above make that likelier, and nobody reads the status of a relay that has them.
 */
export function exitRelay(status: number): never {
  if (V8_FLAGS.every((flag) => process.execArgv.includes(flag))) {
    // As the last listener, so that the compiled code is saved first.
    process.once('exit', () => process.kill(process.pid, 'SIGKILL'));
  }
  process.exit(status);
}

export function isStarting(home: Home): boolean {
  const marked = statSync(home.starting, { throwIfNoEntry: false })?.mtimeMs;
  return marked !== undefined && Math.abs(Date.now() - marked) < START_WINDOW_MS;
}

/** For the relay, and for the other processes that Holdgate leaves in the background. */
export function backgroundEnv(home: Home): NodeJS.ProcessEnv {
  const ofAgents = fromEveryAgent(({ variables }) => variables.inherited);
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name) || ofAgents.includes(name));
  return { ...ownNodeEnv(Object.fromEntries(inherited)), ...networkSettings(process.env), HOLDGATE_HOME: home.root };
}

/** Whether the relay is up or has given up, nobody should wait for it any longer. */
export function endStart(home: Home): void {
  removeFile(home.starting);
  removeFile(home.awaited);
}

/** Starts the copy that enforces, which need not be `own`. */
export function spawnRelay(home: Home, own: Installation): void {
  ensurePrivateFolder(home.root);
  writeFileSync(home.starting, '', { mode: 0o600 });
  const other = otherChosenCopy(home, own);
  const { node, cli } = other ? withWorkingNode(other) : own;
  const env = backgroundEnv(home);
  spawn(node, [...V8_FLAGS, cli, 'relay', 'serve'], { cwd: '/', env, detached: true, stdio: 'ignore' })
    .on('error', () => endStart(home))
    .unref();
}

/** Lets one of many hooks start the relay. This only saves work, since the lock already allows just one relay. */
export function spawnRelayOnce(home: Home, installation: Installation): void {
  try {
    writeFileSync(home.starting, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
    if (isStarting(home)) {
      // This hook has waited in vain, or the last try has failed, so the next hooks should not wait.
      removeFile(home.awaited);
      return;
    }
  }
  spawnRelay(home, installation);
}
