// What `except` lets through. Each value is tried alone, so an approved one never excuses another.
import { listed, type RunConditions } from '../../schema/match.ts';
import { splitGlobs, UNKNOWN_PATTERN } from '../base/glob.ts';
import { parsePathGlob } from '../base/path-glob.ts';
import { isKnown } from '../base/unknown.ts';
import { namesOf, type ToolCall } from '../effects/call.ts';
import type { Invocation, PathEffect, Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { createNameMatcher } from './name-matcher.ts';
import { createLinkFinder, spellingsThrough } from './path-links.ts';
import { createPathMatcher, soughtGlobs } from './path-matcher.ts';

/** A name that is only partly known is not approved by its known part: `$X.example.com` can be any host. */
export function approvedNames(globs: readonly string[]): (name: string) => boolean {
  const matches = createNameMatcher(globs, { ignoreCase: true });
  return (name) => (isKnown(name) ? matches(name) : globs.includes(UNKNOWN_PATTERN));
}

const BUILT_IN_TOOLS = 'builtin';
const MCP_PREFIX = /^mcp[_:.]/i;
const LONGEST_TOOL_NAME = 200;

/** The names of a call that goes to an MCP server, or none for one of the agent's own tools. */
export function mcpNamesOf(call: ToolCall): string[] {
  const { tool, input } = call;
  const names = namesOf(call);
  if (MCP_PREFIX.test(tool)) return names.filter((name) => MCP_PREFIX.test(name));
  if (typeof input.server === 'string' && names.some((name) => name.startsWith('ReadMcpResource')))
    return [`mcp__${input.server}__resource`];
  // Copilot writes `server-tool`, which does not show where the server's name ends.
  const joints = [...tool.slice(0, LONGEST_TOOL_NAME).matchAll(/[-/]/g)];
  const spellings = joints.map(({ index }) => `mcp__${tool.slice(0, index)}__${tool.slice(index + 1)}`);
  return spellings.length > 0 ? [tool, ...spellings] : [];
}

export function approvedTools(globs: readonly string[]): (call: ToolCall) => boolean {
  const { included, excluded } = splitGlobs(globs);
  const takesBuiltIn = included.includes(BUILT_IN_TOOLS);
  const isIncluded = createNameMatcher(included, { ignoreCase: true });
  const isExcluded = createNameMatcher(excluded, { ignoreCase: true });
  return (call) => {
    const mcpNames = mcpNamesOf(call);
    const names = mcpNames.length > 0 ? mcpNames : namesOf(call);
    return ((takesBuiltIn && mcpNames.length === 0) || names.some(isIncluded)) && !names.some(isExcluded);
  };
}

const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));

const SHELL_BUILTINS = setOf(`: . [ [[ break builtin cd command continue declare dirs echo emulate eval exec exit export
  false getopts hash jobs let local mapfile popd print printf pushd pwd read readarray readonly return set setopt shift
  shopt source test time times trap true type typeset ulimit umask unset unsetopt wait`);
/** These give their command no other user, machine or power. */
const PLAIN_WRAPPERS = setOf('env genv timeout gtimeout gtime nice gnice nohup stdbuf gstdbuf xargs gxargs noglob');
const SHELLS = setOf('sh bash zsh dash');

/** The shell's own words and plain wrappers need no approval, since whatever they run is a step of its own. */
function onlyPassesOn({ program, operands, options, isNamedByPath }: Invocation): boolean {
  if (isNamedByPath) return false;
  if (SHELLS.has(program)) return options.has('-c');
  return SHELL_BUILTINS.has(program) || (PLAIN_WRAPPERS.has(program) && operands.length > 0);
}

/** In `acme --mode status delete`, `status` may be the option's value, so the words must fit both readings. */
function readingsOf(run: Invocation): Invocation[] {
  if (run.doubtful.length === 0) return [run];
  const doubtful = new Set(run.doubtful);
  const certain = run.operands.filter((_, index) => !doubtful.has(index));
  return [run.operands, certain].map((operands) => ({ ...run, operands, doubtful: [] }));
}

type RunTest = (run: Invocation, ignoreCase: boolean) => boolean;

export const unapprovedRuns =
  (isListed: RunTest): RunTest =>
  (run, ignoreCase) =>
    !onlyPassesOn(run) && !readingsOf(run).every((reading) => isListed(reading, ignoreCase));

/** Code that cannot be read may run any program, so it is outside every list that does not say `unknown`. */
export function unknownCodeTest(runs: readonly (string | RunConditions)[]): (step: Step) => boolean {
  const counts = runs.some(
    (run) => typeof run === 'object' && Object.keys(run).join() === 'except' && !listed(run.except).includes('unknown'),
  );
  return ({ opaque }) => counts && opaque !== undefined && opaque !== 'file';
}

/** A name that only a wildcard matches. */
const ANY_NAME = '\uffff';

/** Only where a path really leads counts, so a symlink in an approved folder opens no way out of it. */
export function approvedPaths(globs: readonly string[]): (effect: PathEffect, world: World) => boolean {
  const { included, excluded } = splitGlobs(globs);
  const [inside, carvedOut] = [createPathMatcher(included), createPathMatcher(excluded)];
  // A link that an absolute glob names is the machine's own, as /tmp is on macOS.
  const absolute = soughtGlobs(included).flatMap((glob) => parsePathGlob(glob, false));
  const findLinks = createLinkFinder(absolute.filter(({ anchor }) => anchor === '/'));
  return (effect, world) => {
    const { real, recursive } = effect;
    // A folder that is taken whole is approved only if all that it may hold is.
    const isTree = recursive && isKnown(real) && world.disk.kind(real) === 'directory';
    const path = isTree ? `${real.replace(/\/$/, '')}/${ANY_NAME}/${ANY_NAME}` : real;
    const isInside = (spelling: string): boolean => inside.matches(spelling, world);
    const isListed = isInside(path) || spellingsThrough(findLinks(world), path).some(isInside);
    return isListed && !(excluded.length > 0 && carvedOut.touches(effect, world));
  };
}
