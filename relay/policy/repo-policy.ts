import { dirname, join, relative } from 'node:path';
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
import { filesIncludedBy, type IncludedFile, type ReadIncluded } from './included-files.ts';
import { guardedGlobs } from './included-guard.ts';
import { unheededInRepo } from './privacy-caveats.ts';

export const REPO_POLICY_NAME = '.holdgate.yaml';

/** Lower than for other policies, because a hook compiles this one, and any clone can bring it. */
const MAX_REPO_POLICY_BYTES = 128_000;
export const REPO_INCLUDES = { maxBytes: MAX_REPO_POLICY_BYTES, isConfined: true };

/** Stands in the cache for the text of a script that must be executable. */
const PROGRAM = 'program';

const Trusted = v.object({ format: v.literal(1), hashes: v.record(v.string(), v.string()) });

const Cached = v.object({
  policy: CompiledPolicy,
  /** Tells of the first part that can never match, by its file's path in the repository. */
  dead: v.optional(v.string()),
  /** Each glob under `include`, after the file that names it. */
  globs: v.array(v.tuple([v.string(), v.string()])),
  /** The hash of the files that they found. */
  included: v.string(),
  guarded: v.array(v.string()),
});
type Cached = v.InferOutput<typeof Cached>;

export interface RepoPolicy {
  path: string;
  /** Covers the file, the files that it includes and the scripts that they name. */
  hash: string;
  /** Path globs for the files that it includes. */
  guarded: string[];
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

/** Empty for a policy that includes nothing. */
const hashOfIncluded = (root: string, found: readonly IncludedFile[][]): string =>
  found.length === 0 ? '' : sha256(JSON.stringify(found.flat().map(({ file, text }) => [relative(root, file), text])));

/** The hash of what the globs find now, unless one of them fails. */
function includesHash(root: string, globs: Cached['globs'], readIncluded: ReadIncluded): string | undefined {
  try {
    return hashOfIncluded(
      root,
      globs.map(([from, glob]) => readIncluded(join(root, from), glob)),
    );
  } catch {
    return undefined;
  }
}

/** YAML is parsed once for each content, not at each hook. Scripts change apart from it, so their text is left out. */
async function compileOnce(
  home: Home,
  path: string,
  text: string,
  agents: AgentLists,
  onRead?: (path: string) => void,
): Promise<Cached> {
  const root = dirname(path);
  const reader = (): ReadIncluded => filesIncludedBy(path, { ...REPO_INCLUDES, onRead });
  const cache = join(home.repoPolicies, `${VERSION}-${sha256(text)}.json`);
  const cached = v.safeParse(v.pipe(v.string(), v.parseJson(), Cached), realDisk.readText(cache, Infinity));
  if (cached.success && cached.output.included === includesHash(root, cached.output.globs, reader()))
    return cached.output;

  const { compileLeniently } = await import('./compile.ts');
  // The hash must be of the very texts that were compiled, though the files may change meanwhile.
  const [readIncluded, answers] = [reader(), [] as IncludedFile[][]];
  const globs: Cached['globs'] = [];
  const guarded: string[] = [];
  const noting: ReadIncluded = (from, glob) => {
    const files = readIncluded(from, glob);
    globs.push([relative(root, from), glob]);
    answers.push(files);
    guarded.push(...guardedGlobs(root, from, glob, files));
    return files;
  };
  const {
    policy,
    dead: [dead],
  } = compileLeniently(text, path, (_, isProgram) => (isProgram ? PROGRAM : ''), noting, agents);
  const compiled = {
    policy,
    dead: dead && `${relative(root, dead.file)}:${dead.line}:${dead.column}: ${dead.message}`,
    globs,
    guarded,
    included: hashOfIncluded(root, answers),
  };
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

/** `onRead` hears of each script, included file and folder that the result depends on. */
export async function readRepoPolicy(
  home: Home,
  path: string,
  agents: AgentLists,
  onRead?: (path: string) => void,
): Promise<RepoPolicy> {
  const text = realDisk.readText(path, MAX_REPO_POLICY_BYTES);
  if (text === undefined)
    throw new UserError(`${path} is not a readable file of at most ${MAX_REPO_POLICY_BYTES} bytes.`);
  const { policy: bare, dead, included, guarded } = await compileOnce(home, path, text, agents, onRead);
  const textHash = sha256(text) + included;
  const whole = withScripts(bare, filesBeside(path, onRead));
  const hash = whole?.files ? `${textHash}.${sha256(JSON.stringify(whole.files))}` : textHash;
  const written = whole ?? { ...bare, files: {} };
  const known = trustedHash(home, path);
  const unheeded =
    [dead && `${dirname(path)}/${dead}`, unheededInRepo(path, bare)].filter(Boolean).join(' ') || undefined;
  if (whole && known === hash) return { path, hash, guarded, written, trusted: true, policy: whole, caveat: unheeded };

  const untrusted = { path, hash, guarded, written, trusted: false };
  if (!known?.startsWith(`${textHash}.`)) {
    return { ...untrusted, policy: withoutPowers(written), caveat: withheldRules(path, written) ?? unheeded };
  }
  // Changing or deleting a script must not lift its rule. With no text to run, the rule applies its action.
  const caveat = `A script of ${path} has changed or gone, so its scripts fail until \`holdgate trust\`.`;
  return { ...untrusted, policy: { ...bare, files: {} }, caveat };
}
