// Asks git about a repository without running anything that the repository configures.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import type { CallerEnv } from '../../host/caller-env.ts';
import { UNDO_LIMITS } from './archive.ts';

type Settings = [name: string, value: string][];

const QUIET: Settings = [
  ['core.fsmonitor', ''],
  ['core.hooksPath', '/dev/null'],
  ['protocol.allow', 'never'],
  ['gc.auto', '0'],
];

interface Change {
  /** Absolute. */
  path: string;
  kind: 'tracked' | 'untracked' | 'ignored';
  /** The index's mode and blob, or empty if it has none. Undefined when that is not known, as in a conflict. */
  entry?: string;
  /** The index holds a version that is neither the last commit's nor the one on disk. */
  isOnlyStaged?: boolean;
}

export interface Status {
  branch: string;
  /** Undefined before the first commit. */
  commit: string | undefined;
  changes: Change[];
}

export const entryOf = (mode: string = '', blob: string = ''): string => (/^0*$/.test(mode) ? '' : `${mode} ${blob}`);

export class Git {
  readonly root: string;
  readonly #env: CallerEnv;

  constructor(root: string, env: CallerEnv) {
    this.root = root;
    this.#env = env;
  }

  /** Rejects when git fails. */
  bytes(args: readonly string[], input?: string | Uint8Array, settings: Settings = []): Promise<Buffer> {
    const { PATH = '', HOME } = this.#env;
    const all = [...QUIET, ...settings];
    const env = {
      ...{ HOME, PATH: `${PATH}:/usr/bin:/bin`, GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' },
      GIT_CONFIG_COUNT: String(all.length),
      ...Object.fromEntries(
        all.flatMap(([name, value], n) => [
          [`GIT_CONFIG_KEY_${n}`, name],
          [`GIT_CONFIG_VALUE_${n}`, value],
        ]),
      ),
    };
    const options = {
      cwd: this.root,
      env,
      encoding: 'buffer',
      maxBuffer: UNDO_LIMITS.bytes,
      timeout: UNDO_LIMITS.ms,
    } as const;
    return new Promise((resolve, reject) => {
      const child = execFile('git', args, options, (error, stdout, stderr) => {
        if (error)
          reject(new Error(`git ${args[0]} failed: ${stderr.toString().trim() || error.signal || error.code}`));
        else resolve(stdout);
      });
      child.stdin?.on('error', () => {}).end(input);
    });
  }

  /** Its output, split at each NUL or else at each line's end. */
  async rows(args: readonly string[], input?: string, settings?: Settings): Promise<string[]> {
    const output = (await this.bytes(args, input, settings)).toString();
    return output.split(args.includes('-z') ? '\0' : '\n').filter(Boolean);
  }

  /** Undefined for a name that git does not know. */
  async resolve(name: string): Promise<string | undefined> {
    return (await this.rows(['rev-parse', '--verify', '-q', '--end-of-options', name]).catch(() => []))[0];
  }

  /** Git runs a file's clean filter to see whether it has changed, and even to write the index. */
  async withoutFilters(): Promise<Settings> {
    const names = await this.rows(['config', '-z', '--name-only', '--get-regexp', '^filter\\.']).catch(() => []);
    return names.map((name) => [name, name.endsWith('.required') ? 'false' : '']);
  }

  /** What differs from the last commit beneath these absolute paths. A folder with no tracked file is one change. */
  async status(paths: readonly string[], wanted: { untracked?: boolean; ignored?: boolean }): Promise<Status> {
    const scope = ['--', ...paths.map((path) => `:(literal)${path}`)];
    const options = [`-u${wanted.untracked ? 'normal' : 'no'}`, ...(wanted.ignored ? ['--ignored=matching'] : [])];
    const status = ['status', '--porcelain=v2', '-z', '-b', '--no-ahead-behind', '--no-renames', '--ignore-submodules'];
    const [rows, flagged] = await Promise.all([
      this.withoutFilters().then((settings) => this.rows([...status, ...options, ...scope], undefined, settings)),
      this.bytes(['ls-files', '-vz', ...scope]),
    ]);
    const absolute = (path: string): string => join(this.root, path).replace(/\/$/, '');
    const header = (name: string): string =>
      rows.find((row) => row.startsWith(`# branch.${name} `))?.split(' ')[2] ?? '';
    const changes = rows.flatMap((row): Change[] => {
      const [kind, letters = '', , , mode, , , blob] = row.split(' ');
      const after = (fields: number): string => absolute(row.split(' ').slice(fields).join(' '));
      if (kind === '?' || kind === '!') return [{ path: after(1), kind: kind === '?' ? 'untracked' : 'ignored' }];
      if (kind === 'u') return [{ path: after(10), kind: 'tracked' }];
      if (kind !== '1') return [];
      const entry = letters === '.A' ? undefined : entryOf(mode, blob);
      return [{ path: after(8), kind: 'tracked', entry, isOnlyStaged: !letters.includes('.') }];
    });
    // Status says nothing of a file that is marked assume-unchanged or skip-worktree, whatever it holds.
    for (const [, path = ''] of `\0${flagged}`.matchAll(/\0[a-zS] ([^\0]+)/g)) {
      changes.push({ path: absolute(path), kind: 'tracked' });
    }
    return { branch: header('head'), commit: /^[\da-f]+$/.exec(header('oid'))?.[0], changes };
  }

  /** The index's entry for each of these paths that has one. */
  async indexEntries(paths: readonly string[]): Promise<Map<string, string>> {
    const scope = paths.length > 200 ? [] : paths.map((path) => `:(literal)${path}`);
    const rows = await this.rows(['ls-files', '-s', '-z', '--', ...scope]);
    return new Map(
      rows.map((row) => [join(this.root, row.slice(row.indexOf('\t') + 1)), entryOf(...row.split(' ', 2))]),
    );
  }

  async stashes(): Promise<{ commit: string; message: string }[]> {
    const rows = (await this.resolve('refs/stash'))
      ? await this.rows(['log', '-g', '--no-show-signature', '--format=%H %gs', 'refs/stash', '--'])
      : [];
    return rows.map((row) => ({ commit: row.slice(0, row.indexOf(' ')), message: row.slice(row.indexOf(' ') + 1) }));
  }
}
