import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { CompiledPolicy } from '../../schema/policy.ts';
import { UserError } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import { realDisk } from '../host/disk.ts';
import { fileStamp, readJson, writeJson } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { VERSION } from '../host/installation.ts';
import { findWorktree } from '../host/repository.ts';
import { filesBeside, type ReadCarried } from './carried-files.ts';
import type { AgentLists } from './compile.ts';
import { unheededInRepo } from './privacy-caveats.ts';

export const REPO_POLICY_NAME = '.holdgate.yaml';

/** Lower than for other policies, because a hook compiles this one, and any clone can bring it. */
const MAX_REPO_POLICY_BYTES = 128_000;

/** Stands in the cache for the text of a script that must be executable. */
const PROGRAM = 'program';

const Trusted = v.object({ format: v.literal(1), hashes: v.record(v.string(), v.string()) });

/** `dead` tells of the first part of the file that can never match. */
const Cached = v.object({ policy: CompiledPolicy, dead: v.optional(v.string()) });
type Cached = v.InferOutput<typeof Cached>;

export interface RepoPolicy {
  path: string;
  /** Covers the file and the scripts that it names. */
  hash: string;
  trusted: boolean;
  /** All that the file says, trusted or not. */
  written: CompiledPolicy;
  caveat?: string | undefined;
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

/** YAML is parsed once for each content, not at each hook. Scripts change apart from it, so their text is left out. */
async function compileOnce(home: Home, path: string, text: string, hash: string, agents: AgentLists): Promise<Cached> {
  const cache = join(home.repoPolicies, `${VERSION}-${hash}.json`);
  const cached = v.safeParse(v.pipe(v.string(), v.parseJson(), Cached), realDisk.readText(cache, Infinity));
  if (cached.success) return cached.output;

  const { compileLeniently } = await import('./compile.ts');
  const { policy, dead } = compileLeniently(text, path, (_, isProgram) => (isProgram ? PROGRAM : ''), agents);
  const compiled = { policy, dead: dead[0] && `${dead[0].line}:${dead[0].column}: ${dead[0].message}` };
  try {
    writeJson(cache, compiled);
  } catch {
    // A home that cannot be written only makes this slower.
  }
  return compiled;
}

/** An untrusted file keeps its plain rules, which can only object. Its ops and scripts could act, so they go. */
const withoutPowers = ({ run, files, ...policy }: CompiledPolicy): CompiledPolicy => ({
  ...policy,
  rules: policy.rules.filter(({ script }) => !script),
  ops: {},
});

function trustedHash(home: Home, path: string): string | undefined {
  try {
    return readTrusted(home)[trustKey(path)];
  } catch {
    return undefined;
  }
}

/** Undefined when a script cannot be read. */
function withScripts(bare: CompiledPolicy, read: ReadCarried): CompiledPolicy | undefined {
  if (!bare.files) return bare;
  try {
    const texts = Object.entries(bare.files).map(([word, kind]) => [word, read(word, kind === PROGRAM)]);
    return { ...bare, files: Object.fromEntries(texts) };
  } catch {
    return undefined;
  }
}

/** Says which rules wait for trust, so that none is silently off. */
function withheldRules(path: string, { rules }: CompiledPolicy): string | undefined {
  const ids = rules.filter(({ script }) => script).map(({ id }) => id);
  if (ids.length === 0) return undefined;
  return `Rules with a script in ${path} are off until \`holdgate trust\`: ${ids.slice(0, 10).join(', ')}`;
}

/** `onRead` hears of each script that the result depends on. */
export async function readRepoPolicy(
  home: Home,
  path: string,
  agents: AgentLists,
  onRead?: (path: string) => void,
): Promise<RepoPolicy> {
  const text = realDisk.readText(path, MAX_REPO_POLICY_BYTES);
  if (text === undefined)
    throw new UserError(`${path} is not a readable file of at most ${MAX_REPO_POLICY_BYTES} bytes.`);
  const textHash = sha256(text);
  const { policy: bare, dead } = await compileOnce(home, path, text, textHash, agents);
  const whole = withScripts(bare, filesBeside(path, onRead));
  const hash = whole?.files ? `${textHash}.${sha256(JSON.stringify(whole.files))}` : textHash;
  const written = whole ?? { ...bare, files: {} };
  const known = trustedHash(home, path);
  const unheeded = [dead && `${path}:${dead}`, unheededInRepo(path, bare)].filter(Boolean).join(' ') || undefined;
  if (whole && known === hash) return { path, hash, written, trusted: true, policy: whole, caveat: unheeded };

  const untrusted = { path, hash, written, trusted: false };
  if (!known?.startsWith(`${textHash}.`)) {
    return { ...untrusted, policy: withoutPowers(written), caveat: withheldRules(path, written) ?? unheeded };
  }
  // Changing or deleting a script must not lift its rule. With no text to run, the rule applies its action.
  const caveat = `A script of ${path} has changed or gone, so its scripts fail until \`holdgate trust\`.`;
  return { ...untrusted, policy: { ...bare, files: {} }, caveat };
}
