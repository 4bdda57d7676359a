// The command line that puts a program in bubblewrap or Seatbelt, and the canary that shows whether that works here.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf } from '../../base/errors.ts';
import { oneLine, truncate } from '../../base/text.ts';
import { findOnPath } from '../../host/path-search.ts';
import type { Mount } from './mounts.ts';

/** The sandbox has a network of its own, in which any port is free. */
export const PROXY_PORT = 3128;
const CANARY_MS = 10_000;

/** bubblewrap would die of these and pass none on, so it ignores them and the command gets them directly. */
const SIGNALS = 'TERM,HUP,INT,QUIT,USR1,USR2,ALRM';

/** A private folder for what a sandbox and Holdgate share. */
export class Scratch {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'holdgate-')));
  readonly unreadable = join(this.folder, 'unreadable');
  readonly socket = join(this.folder, 'proxy');

  constructor() {
    writeFileSync(this.unreadable, '', { mode: 0 });
  }

  /** Returns false when that process has not started, or has ended. */
  signal(which: 'command' | 'bridge', signal: NodeJS.Signals): boolean {
    try {
      const pid = Number(readFileSync(join(this.folder, which), 'utf8'));
      return pid > 1 && process.kill(pid, signal);
    } catch {
      return false;
    }
  }

  close(): void {
    this.signal('bridge', 'SIGTERM');
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Carries the sandbox's loopback port to the proxy's socket, and waits until it listens. */
const BRIDGE = `
(cd "$0" && exec socat TCP-LISTEN:${PROXY_PORT},bind=127.0.0.1,fork UNIX-CONNECT:proxy) </dev/null >/dev/null 2>&1 &
echo $! > "$0/bridge"
socat -u /dev/null TCP:127.0.0.1:${PROXY_PORT},retry=500,interval=0.01 || exit 126`;

function bubblewrap(mounts: readonly Mount[], scratch: Scratch, isProxied: boolean): string[] {
  const argumentsOf = ({ path, access, isFolder }: Mount): string[] => {
    if (access !== 'none') return [access === 'read' ? '--ro-bind' : '--bind', path, path];
    // Left writable, the stand-in would take files and lose them.
    return isFolder
      ? ['--perms', '0000', '--tmpfs', path, '--remount-ro', path]
      : ['--ro-bind', scratch.unreadable, path];
  };
  return [
    ...['/usr/bin/env', `--ignore-signal=${SIGNALS}`, findOnPath('bwrap', process.env.PATH)[0] ?? 'bwrap'],
    // With its capabilities, root could undo the mounts.
    ...['--die-with-parent', '--cap-drop', 'ALL', ...(isProxied ? ['--unshare-net'] : [])],
    ...['--bind', '/', '/', ...mounts.flatMap(argumentsOf)],
    ...['--dev-bind', '/dev', '/dev', '--bind', '/proc', '/proc', '--bind', scratch.folder, scratch.folder],
    ...['--', '/usr/bin/env', `--default-signal=${SIGNALS}`, '/bin/sh', '-c'],
    ...[`${isProxied ? BRIDGE : ''}\necho $$ > "$0/command"\nexec "$@"`, scratch.folder],
  ];
}

/** In a profile, a later line overrides an earlier one. */
export function seatbeltProfile(mounts: readonly Mount[]): string {
  const verbs = { none: 'deny file-read-data file-write*', read: 'deny file-write*', write: 'allow file-write*' };
  const lines = mounts.map(({ path, access }) => `(${verbs[access]} (subpath ${JSON.stringify(path)}))`);
  return ['(version 1)', '(allow default)', ...lines, '(allow file-write* (subpath "/dev"))'].join('\n');
}

/** The words that go before a command. */
export const sandboxed = (mounts: readonly Mount[], scratch: Scratch, isProxied: boolean): string[] =>
  process.platform === 'darwin'
    ? ['/usr/bin/sandbox-exec', '-p', seatbeltProfile(mounts), '--']
    : bubblewrap(mounts, scratch, isProxied);

const CANARY = 'cd "$0"; echo x > free; echo x > frozen/canary; cat secret; echo ran';

/** Runs a program that tries a forbidden write and a forbidden read. Returns what is wrong, if anything is. */
export async function sandboxProblem({ needsNetwork }: { needsNetwork: boolean }): Promise<string | undefined> {
  const needed = process.platform === 'darwin' ? [] : ['bwrap', ...(needsNetwork ? ['socat'] : [])];
  const missing = needed.filter((program) => findOnPath(program, process.env.PATH).length === 0);
  if (missing.length > 0) return `Install ${missing.join(' and ').replace('bwrap', 'bubblewrap')}, which PATH lacks.`;

  const [scratch, { folder }] = [new Scratch(), new Scratch()];
  try {
    mkdirSync(join(folder, 'frozen'));
    writeFileSync(join(folder, 'frozen/canary'), 'kept');
    writeFileSync(join(folder, 'secret'), 'shown');
    const mounts: Mount[] = [
      { path: join(folder, 'frozen'), access: 'read', isFolder: true },
      { path: join(folder, 'secret'), access: 'none', isFolder: false },
    ];
    const [program = '', ...args] = [...sandboxed(mounts, scratch, needsNetwork), '/bin/sh', '-c', CANARY, folder];
    const { stdout } = await promisify(execFile)(program, args, {
      cwd: '/',
      timeout: CANARY_MS,
      killSignal: 'SIGKILL',
    });
    const left = ['free', 'frozen/canary'].map((name) => readFileSync(join(folder, name), 'utf8'));
    return stdout === 'ran\n' && left.join() === 'x\n,kept' ? undefined : 'The sandbox did not stop a test program.';
  } catch (error) {
    const said = (error as { stderr?: string }).stderr || messageOf(error);
    return `The sandbox does not start (${truncate(oneLine(said.trim()), 200)}). The kernel must allow user namespaces.`;
  } finally {
    scratch.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
