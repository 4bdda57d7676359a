import type { Package } from './packages/names.ts';

/** What a tool is asked to do, in terms that no agent owns. Paths may be relative to the call's folder. */
export type Action =
  /** `folder` is where the command starts, if not in the call's. */
  | { kind: 'shell'; command: string; shell: 'bash' | 'powershell'; folder?: string | undefined }
  /** A program with its arguments, which no shell reads. With `elsewhere`, its paths are not this machine's. */
  | { kind: 'run'; words: readonly string[]; folder?: string | undefined; elsewhere?: true }
  /** Text that is typed into a running program, which may or may not be a shell. */
  | { kind: 'typed'; text: string }
  | { kind: 'sql'; text: string }
  | { kind: 'read'; path: string }
  | { kind: 'search'; path: string; glob?: string }
  /** Without `keepsRest`, the tool's name says whether it replaces the whole file. The history keeps `packages` in place of a manifest's content. */
  | { kind: 'write'; path: string; content: string; keepsRest?: boolean; packages?: readonly Package[] }
  | { kind: 'delete'; path: string }
  | { kind: 'fetch'; url: string };

export interface ToolCall {
  tool: string;
  /** Its other names, such as Claude Code's for another agent's tool, so that one rule holds for both. */
  aliases?: readonly string[] | undefined;
  input: Readonly<Record<string, unknown>>;
  /** Empty for a tool whose effects are not known. */
  actions: readonly Action[];
}

export const namesOf = ({ tool, aliases = [] }: ToolCall): string[] => [tool, ...aliases];
