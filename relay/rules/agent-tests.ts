// Which agent calls, and in which of its permission modes.
import { listed } from '../../schema/match.ts';
import { isLiteral } from './dead-patterns.ts';
import type { KeyTest, Patterns } from './key-tests.ts';
import { createNameMatcher } from './name-matcher.ts';

export function agentTest(globs: Patterns): KeyTest {
  const matches = createNameMatcher(listed(globs), { ignoreCase: true });
  return ({ subject: { actor } }) => matches(actor.agent);
}

/** Other agents' words for Claude Code's modes, so that one rule holds for all. */
const SAME_MODES = new Map([
  ['yolo', 'bypassPermissions'],
  ['autoedit', 'acceptEdits'],
]);

const folded = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');
export const usualName = (mode: string): string => SAME_MODES.get(folded(mode)) ?? mode;

export function permissionModeTest(globs: Patterns): KeyTest {
  const matches = createNameMatcher(listed(globs), { ignoreCase: true });
  return ({ subject: { actor } }) => {
    const mode = actor.permissionMode && usualName(actor.permissionMode);
    return matches(mode) && `the permission mode is ${mode ?? 'unknown'}`;
  };
}

/** A new agent or mode may have any name, so only other spellings of the known ones are mistakes. */
const spellingAdvice =
  (names: readonly string[]) =>
  (glob: string): string | undefined => {
    if (!isLiteral(glob) || names.some((name) => name.toLowerCase() === glob.toLowerCase())) return undefined;
    const written = folded(usualName(glob));
    const meant = names.find((name) => folded(name).startsWith(written) || written.startsWith(folded(name)));
    return meant && `Did you mean "${meant}"?`;
  };

export const agentAdvice = spellingAdvice([
  'claude-code',
  'codex',
  'gemini',
  'copilot',
  'vscode',
  'cursor',
  'qwen',
  'opencode',
  'cline',
  'generic',
  'program',
]);
export const modeAdvice = spellingAdvice(['default', 'plan', 'acceptEdits', 'auto', 'dontAsk', 'bypassPermissions']);
