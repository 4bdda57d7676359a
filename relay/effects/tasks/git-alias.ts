import { gitSettings, noteGitConfig } from '../git-config.ts';
import { childContext, type Running, runChild } from '../invoke.ts';
import { runShellCode } from '../run-code.ts';
import { inScriptFile } from '../script-files.ts';
import { withEntry } from '../shell/scope.ts';
import { hasMark, literal, UNKNOWN_VALUE, type Value } from '../value.ts';
import { shellWords, wordSet } from './words.ts';

/** An alias cannot shadow one of git's own commands. These are the ones that may have no row. */
const OWN_COMMANDS = wordSet(`backfill bugreport bundle check-attr check-ignore check-mailmap check-ref-format cherry
  column commit-graph commit-tree count-objects credential credential-cache credential-store daemon describe diagnose
  diff-files diff-index diff-tree difftool fast-export fast-import fetch-pack fmt-merge-msg for-each-ref for-each-repo
  fsck hash-object hook index-pack init instaweb interpret-trailers ls-tree mailinfo mailsplit maintenance merge-base
  merge-file merge-index merge-tree mergetool mktag mktree multi-pack-index name-rev notes pack-objects pack-refs
  patch-id prune prune-packed range-diff receive-pack refs repack replace replay request-pull rerere rev-list send-pack
  shortlog show-branch show-index show-ref sparse-checkout stage stripspace symbolic-ref unpack-file unpack-objects
  update-index update-server-info upload-archive upload-pack var verify-commit verify-pack verify-tag version
  whatchanged write-tree`);

/** Git runs it from the top of the worktree, and hands its own `-c` settings down. */
function runShellAlias(code: string, rest: readonly Value[], running: Running): Value {
  const context = childContext(running);
  const { scope, analysis } = context;
  if (!hasMark(scope.cwd)) scope.cwd = analysis.world.repository(running.builder.look('.').real)?.root ?? scope.cwd;
  const settings = running.values('-c').map((setting) => `'${setting}'`);
  if (settings.length > 0) scope.exported = withEntry(scope.exported, 'GIT_CONFIG_PARAMETERS', settings.join(' '));
  scope.positional = rest;
  return runShellCode(literal(rest.length > 0 ? `${code} "$@"` : code), running, context);
}

function runAlias(meaning: string, name: Value, running: Running): Value {
  const { args } = running;
  const at = args.indexOf(name);
  const rest = args.slice(at + 1);
  if (meaning[0] === '!') return runShellAlias(meaning.slice(1), rest, running);
  if (hasMark(meaning.charAt(0))) running.builder.step.opaque = 'code';
  // The step has entered the folder of `-C` already.
  const options = args.slice(0, at).filter(({ text }, index) => text !== '-C' && args[index - 1]?.text !== '-C');
  return runChild([literal('git'), ...options, ...shellWords(meaning).map(literal), ...rest], childContext(running));
}

/** Follows a git alias, and remembers the settings that may define one. */
export function gitAlias(running: Running): Value | undefined {
  const { operands, parsed, context } = running;
  if (parsed.subcommand[0] === 'config') noteGitConfig(running);
  const [name] = operands;
  if (!name || parsed.subcommand.length > 0 || OWN_COMMANDS.has(name.text)) return undefined;
  const key = `alias.${name.text.toLowerCase()}`;
  const { value, source } = gitSettings(running).findLast((setting) => setting.key === key) ?? {};
  const { scope, analysis } = context;
  const { calls } = scope;
  if (value === undefined || calls.includes(key)) return undefined;
  scope.calls = [...calls, key];
  try {
    if (!source) return runAlias(value, name, running);
    const output = inScriptFile({ path: source.path, text: '' }, running, () => {
      analysis.atLine(source.line);
      return runAlias(value, name, running);
    });
    return output ?? UNKNOWN_VALUE;
  } finally {
    scope.calls = calls;
  }
}
