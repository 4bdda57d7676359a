// The safety pack keeps agents from changing `.holdgate.yaml`. The files that it includes are as much the policy, and
// one bad file among them would switch all of it off, so that rule is extended to them.
import { realpathSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type { CompiledPolicy, CompiledRule } from '../../schema/policy.ts';
import { hasWildcard, type IncludedFile } from './included-files.ts';

const GUARD = 'safety/holdgate-files';

const literally = (path: string): string => path.replace(/[\\*?[\]{}]/g, '\\$&');

/** A wildcard under `include` ignores letter case, which a rule's does not on every file system. */
const inAnyCase = (name: string): string =>
  name.replace(/\[.*?\]|[a-z]/gi, (part) => (part.length > 1 ? part : `[${part.toLowerCase()}${part.toUpperCase()}]`));

/** Path globs, from the repository's root, for the files that an `include` finds now or would find once they exist. */
export function guardedGlobs(root: string, from: string, glob: string, found: readonly IncludedFile[]): string[] {
  const realRoot = realpathSync.native(root);
  const names = glob.split('/').map((name) => (hasWildcard(name) ? inAnyCase(name) : name));
  const written = relative(literally(root), resolve(literally(dirname(from)), names.join('/')));
  return [written, ...found.map(({ real }) => literally(relative(realRoot, real)))].map((path) => `./${path}`);
}

/** The pack's rule in the highest policy that enforces it. */
export const guardAmong = (policies: readonly CompiledPolicy[]): CompiledRule | undefined =>
  policies
    .flatMap(({ mode, rules }) => (mode === 'enforce' ? rules : []))
    .find(({ id, mode }) => id === GUARD && mode !== 'observe');

export function withGuard(policy: CompiledPolicy, guard: CompiledRule, globs: string[]): CompiledPolicy {
  const own = policy.rules.find(({ id }) => id === GUARD);
  const rule = { ...guard, match: { any: [{ write: globs }, ...(own ? [own.match] : [])] } };
  return { ...policy, rules: [...policy.rules.filter((other) => other !== own), rule] };
}
