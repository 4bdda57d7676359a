// Decides which rules a sandbox can back. The kernel knows paths and hosts, and nothing of commands or intent, so a rule
// is handed over only where that refuses no more than the rule does.
import { isAllowList, listed, type Match, type Paths, pathConditionsOf } from '../../../schema/match.ts';
import type { CompiledPolicy, CompiledRule } from '../../../schema/policy.ts';
import { expandBraces, splitGlobs, UNKNOWN_PATTERN } from '../../base/glob.ts';
import { ANY_DEPTH, type PathGlob, parsePathGlob } from '../../base/path-glob.ts';
import { isActive, type Layer } from '../../engine/layer.ts';
import { createNameMatcher, splitNameGlobs } from '../../rules/name-matcher.ts';
import { soughtGlobs } from '../../rules/path-matcher.ts';

export interface PathFence {
  kind: 'read' | 'write';
  rule: string;
  paths: Paths;
  globs: PathGlob[];
  /** What the rule leaves out of `globs`. Undefined when that is no plain list of paths. */
  spared: PathGlob[] | undefined;
  /** It is a pack's rule against showing a credential, which lets the credential's own tool read it. */
  isCredential: boolean;
}

export interface HostFence {
  kind: 'fetch';
  rule: string;
  refuses(host: string): boolean;
  /** It refuses every host but those that it names. */
  isAllowList: boolean;
  /** The hosts that it names, where each is a plain name or starts with `*.`. */
  domains: string[] | undefined;
}

export type Fence = PathFence | HostFence;

/** A fence, or why this part of a rule has none. */
export type Part = Fence | string;

const COMMANDS = 'the kernel sees only paths and hosts';
const parsed = (globs: readonly string[]): PathGlob[] =>
  soughtGlobs(globs).flatMap((glob) => parsePathGlob(glob, false));

const isLiteral = ({ segments, fixed }: PathGlob): boolean => segments.length === fixed.length;

/** A folder that is named in full, with all that is beneath it. */
export const isTree = ({ segments, fixed }: PathGlob): boolean =>
  segments.length === fixed.length + 1 && segments.at(-1) === ANY_DEPTH;

const isWholeMachine = (glob: PathGlob): boolean => glob.anchor === '/' && glob.fixed.length === 0 && isTree(glob);

function pathFence(kind: PathFence['kind'], paths: Paths, rule: string, hasNot: boolean): Part {
  const { path, except, unless, ...shape } = pathConditionsOf(paths);
  if (Object.keys(shape).length > 0) return 'it depends on how the path is changed, or where';
  const isCredential = kind === 'read' && rule.includes('/');
  if ((unless || hasNot) && !isCredential) return 'it lets some uses of the path pass';
  const approved = splitGlobs(listed(except));
  const left = parsed([...splitGlobs(listed(path)).excluded, ...approved.included]);
  // Devices are never fenced, so an exception for one changes nothing.
  const spared = left.filter(({ anchor, fixed }) => anchor !== '/' || fixed[0] !== 'dev');
  const fence = { kind, rule, paths, isCredential, globs: parsed(listed(path)) };
  const isPlain = approved.excluded.length === 0 && !unless;
  if (fence.globs.length === 0) return COMMANDS;
  if (fence.globs.some(isWholeMachine) && (kind === 'read' || !isPlain || !spared.every(isTree)))
    return kind === 'read' ? 'programs could not read their own files' : 'its exceptions are not all whole folders';
  return { ...fence, spared: isPlain ? spared : undefined };
}

function hostFence(hosts: NonNullable<Match['fetch']>, rule: string): HostFence {
  const globs = listed(isAllowList(hosts) ? hosts.except : hosts);
  const matches = createNameMatcher(globs, { ignoreCase: true });
  const { included, excluded } = splitNameGlobs(globs);
  const refusesOthers = !isAllowList(hosts) && included.includes('*');
  const names = (refusesOthers ? excluded : included).filter((glob) => glob !== UNKNOWN_PATTERN).flatMap(expandBraces);
  const arePlain = (refusesOthers || excluded.length === 0) && names.every((name) => /^(\*\.)?[\w.-]+$/.test(name));
  return {
    kind: 'fetch',
    rule,
    refuses: (host) => matches(host.replace(/\.$/, '')) !== isAllowList(hosts),
    isAllowList: refusesOthers || isAllowList(hosts),
    domains: arePlain ? names.map((name) => name.toLowerCase()) : undefined,
  };
}

function partsOfMatch({ not, ...match }: Match, rule: string, isUnderNot: boolean): Part[] {
  const hasNot = isUnderNot || not !== undefined;
  if (Object.keys(match).length !== 1) return [COMMANDS];
  if (match.any) return match.any.flatMap((one) => partsOfMatch(one, rule, hasNot));
  if (match.read) return [pathFence('read', match.read, rule, hasNot)];
  if (match.write) return [pathFence('write', match.write, rule, hasNot)];
  if (match.delete) return ['the kernel cannot stop a delete and allow a write'];
  if (match.fetch) return [hasNot ? 'it lets some uses of the host pass' : hostFence(match.fetch, rule)];
  return [COMMANDS];
}

export function partsOfRule(rule: CompiledRule, policy: CompiledPolicy): Part[] {
  if (rule.action !== 'deny') return ['it asks or warns, and the kernel can only refuse'];
  if (policy.mode === 'observe' || rule.mode === 'observe') return ['it only observes'];
  if (policy.executor === 'observe') return ['it only observes in unattended runs'];
  if (rule.script) return ['a script decides it'];
  if (rule.limit !== undefined) return ['it counts calls'];
  if (rule.exceptions || rule.undoable) return ['it can be lifted'];
  return partsOfMatch(rule.match, rule.id, false);
}

export const fencesOf = (layers: readonly Layer[]): Fence[] =>
  layers
    .filter(isActive)
    .flatMap(({ policy }) => policy.rules.flatMap((rule) => partsOfRule(rule, policy)))
    .filter((part) => typeof part !== 'string');

/** The agents' settings take plain names. They read wildcards in other ways than a policy does, or skip them. */
const isPlainName = (name: string): boolean => /^[\p{L}\p{N}._@+-]+(?: [\p{L}\p{N}._@+-]+)*$/u.test(name);

/** The globs of a fence that can be written into an agent's settings. Hooks and `holdgate note` need Holdgate's home. */
export function globsForAgents({ globs, spared, isCredential }: PathFence): PathGlob[] {
  if (isCredential || spared?.length !== 0) return [];
  return globs.filter(
    (glob) =>
      (isLiteral(glob) || isTree(glob)) &&
      glob.fixed.length > 0 &&
      glob.fixed.every(isPlainName) &&
      glob.anchor !== '$TMPDIR' &&
      glob.anchor !== '$HOLDGATE_HOME',
  );
}
