import { spawn } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { hasCode } from '../errors.ts';
import { ensurePrivateFolder, removeFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import { networkSettings } from '../host/network.ts';

/** Also the pause between tries when the relay cannot start. */
const START_WINDOW_MS = 15_000;

/** The relay outlives the agent that started it, so it takes none of the agent's keys along. */
export const INHERITED =
  /^(HOME|USER|LOGNAME|PATH|LANG|TZ|TMPDIR|CODEX_HOME|GEMINI_CLI_SYSTEM_SETTINGS_PATH|HOLDGATE_(IDLE_SECONDS|\w*MANAGED_DIR)|NODE_COMPILE_CACHE|NODE_EXTRA_CA_CERTS|NODE_USE_\w+|SSL_CERT_\w+|(https?|no)_proxy)$/i;

const V8_FLAGS = [
  // Hooks come too seldom for V8 to find the code hot, and after a pause it would throw the bytecode away.
  '--always-sparkplug',
  '--no-flush-bytecode',
  // Left alone, V8 lets garbage grow with the machine's memory, to twice the relay's own size.
  '--optimize-for-size',
];

export function isStarting(home: Home): boolean {
  const marked = statSync(home.starting, { throwIfNoEntry: false })?.mtimeMs;
  return marked !== undefined && Math.abs(Date.now() - marked) < START_WINDOW_MS;
}

export function spawnRelay(home: Home, { node, cli }: Installation): void {
  ensurePrivateFolder(home.root);
  writeFileSync(home.starting, '', { mode: 0o600 });
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const env = { ...Object.fromEntries(inherited), ...networkSettings(process.env), HOLDGATE_HOME: home.root };
  spawn(node, [...V8_FLAGS, cli, 'relay', 'serve'], { cwd: '/', env, detached: true, stdio: 'ignore' })
    .on('error', () => removeFile(home.starting))
    .unref();
}

/** Of many hooks that find no relay, one starts it. The lock is what keeps it to one; this only saves the work. */
export function spawnRelayOnce(home: Home, installation: Installation): void {
  try {
    writeFileSync(home.starting, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
    if (isStarting(home)) return;
  }
  spawnRelay(home, installation);
}
