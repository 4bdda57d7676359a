// Gathers what a publisher states about a release: who they are, and which commit the policy came from.
import { spawnSync } from 'node:child_process';
import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { Principal } from '../../schema/access.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { MAX_PUBLISHER_LENGTH, type Provenance } from '../../schema/provenance.ts';
import { isWithin } from '../base/paths.ts';
import { truncate } from '../base/text.ts';
import { POLICY_FILE } from '../policy/included-files.ts';
import { callApi, type Endpoint } from '../sync/api-client.ts';

export interface SourcedPolicy {
  policy: CompiledPolicy;
  provenance?: Provenance | undefined;
}

export async function withPublisher(endpoint: Endpoint, stated: Provenance | undefined): Promise<Provenance> {
  const { name } = (await callApi(endpoint, 'GET', '/whoami')).parse(Principal);
  return { ...stated, publisher: truncate(name, MAX_PUBLISHER_LENGTH) };
}

/** Undefined when git fails. It gets no GIT_DIR or the like, which would point it at another repository. */
function git(cwd: string, ...args: string[]): string | undefined {
  const env = { PATH: process.env.PATH, HOME: process.env.HOME };
  const options = { cwd, env, encoding: 'utf8', timeout: 30_000, maxBuffer: Infinity } as const;
  const { status, stdout } = spawnSync('git', ['--literal-pathspecs', ...args], options);
  return status === 0 ? stdout : undefined;
}

const isLink = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;

/** The symbolic links that lead to a path, each under its own real name. */
function linksTo(path: string): string[] {
  const folder = dirname(path);
  if (folder === path) return [];
  if (!isLink(path)) return linksTo(folder);
  const real = realpathSync.native(folder);
  return [...linksTo(folder), join(real, relative(folder, path)), ...linksTo(resolve(real, readlinkSync(path)))];
}

/** Compares contents, since `git status` passes over files that are ignored or marked as unchanged. */
function areCommitted(root: string, commit: string, paths: readonly string[]): boolean {
  const present = paths.filter((path) => statSync(path, { throwIfNoEntry: false }));
  const real = [...new Set(present.map((path) => realpathSync.native(path)))];
  if (!real.every((path) => isWithin(path, root))) return false;
  const inRoot = (path: string): string => relative(root, path) || '.';
  const files = real.filter((path) => statSync(path).isFile()).map(inRoot);
  const missing = paths.filter((path) => !present.includes(path) && isWithin(path, root));

  const listing = git(root, 'ls-tree', '-r', '-z', commit, '--', ...[...real, ...missing].map(inRoot));
  const hashes = git(root, 'hash-object', '--', ...files)?.split('\n');
  if (listing === undefined || !hashes) return false;
  const blobs = new Map([...listing.matchAll(/ blob (\w+)\t([^\0]+)/g)].map(([, blob, name = '']) => [name, blob]));
  const links = present.flatMap(linksTo).filter((link) => isWithin(link, root));
  return (
    files.every((file, index) => blobs.get(file) === hashes[index]) &&
    links.every((link) => git(root, 'cat-file', 'blob', `${commit}:${inRoot(link)}`) === readlinkSync(link)) &&
    // A wildcard would have included a file that has been deleted since the commit.
    [...blobs.keys()].every((name) => !POLICY_FILE.test(name) || lstatSync(join(root, name), { throwIfNoEntry: false }))
  );
}

/** `read` is every file and folder that compiling the policy looked at. Undefined outside git, and before a first commit. */
export function gitSourceOf(file: string, read: readonly string[]): Provenance['git'] {
  const found = git(dirname(realpathSync.native(file)), 'rev-parse', '--show-toplevel', 'HEAD');
  const [root, commit] = found?.split('\n') ?? [];
  if (!root || !commit) return undefined;
  const paths = [file, ...read].map((path) => resolve(path));
  return { commit, clean: areCommitted(root, commit, paths) };
}
