// Turns an agent's own tools into actions, from a table of them.
import type { Action, ToolCall } from '../../effects/call.ts';
import { requiredText, textsIn } from './payload.ts';

export type Input = Record<string, unknown>;

export interface Tool {
  /** Claude Code's names for it, which a rule may use. */
  aliases: readonly string[];
  /** Throws when the input lacks the field that says what the tool touches. */
  actions?(input: Input): Action[];
}

export function callOf(tools: Readonly<Record<string, Tool>>, tool: string, input: Input): ToolCall {
  const known = Object.hasOwn(tools, tool) ? tools[tool] : undefined;
  return { tool, aliases: known?.aliases, input, actions: known?.actions?.(input) ?? [] };
}

/** Models and versions differ in what they call a field, so every name that is given counts. One must be. */
export function textsNamed(input: unknown, ...names: [string, ...string[]]): string[] {
  const given = Object.values(textsIn(input, ...names)).filter((text) => text !== undefined);
  return given.length > 0 ? [...new Set(given)] : [requiredText(input, names[0])];
}

export const pathsIn = (input: unknown): string[] => textsNamed(input, 'path', 'filePath', 'file_path');

const NEW_TEXT = ['content', 'newString', 'new_string', 'newText', 'new_text'];

/** The text that a call adds to a file, in its own fields and in each of its `edits`. */
export const newTextIn = (input: Input): string =>
  [input, input.edits]
    .flat()
    .flatMap((edit) => Object.values(textsIn(edit, ...NEW_TEXT)))
    .filter(Boolean)
    .join('\n');
