import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { CompiledPolicy } from '../../schema/policy.ts';
import { UserError } from '../errors.ts';
import { realDisk } from '../host/disk.ts';
import { fileStamp, readJson, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { VERSION } from '../host/installation.ts';
import { findWorktree } from '../host/repository.ts';

export const REPO_POLICY_NAME = '.holdgate.yaml';

/** Lower than for other policies, because a hook compiles this one, and any clone can bring it. */
const MAX_REPO_POLICY_BYTES = 128_000;

const Trusted = v.object({ format: v.literal(1), hashes: v.record(v.string(), v.string()) });

export interface RepoPolicy {
  path: string;
  hash: string;
  trusted: boolean;
  /** All that the file says, trusted or not. */
  written: CompiledPolicy;
  /** What is in force. */
  policy: CompiledPolicy;
}

export const findRepoPolicy = (roots: readonly string[]): string | undefined =>
  roots.map((root) => join(root, REPO_POLICY_NAME)).find(fileStamp);

const readTrusted = (home: Home): Record<string, string> =>
  readJson(home.trusted, Trusted, 'Delete it, then run `holdgate trust` again.')?.hashes ?? {};

/** Worktrees share their repository's trust. */
const trustKey = (path: string): string => findWorktree(dirname(path), realDisk)?.commonDir ?? dirname(path);

/** Trusts one exact content of the file, or with no hash, none. */
export function setTrust(home: Home, path: string, hash: string | undefined): void {
  writeJson(home.trusted, { format: 1, hashes: { ...readTrusted(home), [trustKey(path)]: hash } });
}

/** YAML is parsed once for each content, not at each hook. */
async function compileOnce(home: Home, path: string, text: string, hash: string): Promise<CompiledPolicy> {
  const cache = join(home.repoPolicies, `${VERSION}-${hash}.json`);
  const cached = v.safeParse(v.pipe(v.string(), v.parseJson(), CompiledPolicy), realDisk.readText(cache, Infinity));
  if (cached.success) return cached.output;

  const { compilePolicy } = await import('./compile.ts');
  const { policy } = compilePolicy(text, path);
  try {
    writeJson(cache, policy);
  } catch {
    // A home that cannot be written only makes this slower.
  }
  return policy;
}

/** What may come from a file that nobody has read: rules can only object, while ops act. */
const withoutPowers = (policy: CompiledPolicy): CompiledPolicy => ({ ...policy, ops: {} });

function isTrusted(home: Home, path: string, hash: string): boolean {
  try {
    return readTrusted(home)[trustKey(path)] === hash;
  } catch {
    return false;
  }
}

export async function readRepoPolicy(home: Home, path: string): Promise<RepoPolicy> {
  const text = realDisk.readText(path, MAX_REPO_POLICY_BYTES);
  if (text === undefined)
    throw new UserError(`${path} is not a readable file of at most ${MAX_REPO_POLICY_BYTES} bytes.`);
  const hash = createHash('sha256').update(text).digest('hex');
  const written = await compileOnce(home, path, text, hash);
  const trusted = isTrusted(home, path, hash);
  return { path, hash, trusted, written, policy: trusted ? written : withoutPowers(written) };
}
