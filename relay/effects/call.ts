/** What a tool is asked to do, in terms that no agent owns. Paths may be relative to the call's folder. */
export type Action =
  /** `folder` is where the command starts, if not in the call's. */
  | { kind: 'shell'; command: string; shell: 'bash' | 'powershell'; folder?: string | undefined }
  | { kind: 'read'; path: string }
  | { kind: 'search'; path: string; glob?: string }
  | { kind: 'write'; path: string; content: string }
  | { kind: 'delete'; path: string }
  | { kind: 'fetch'; url: string };

export interface ToolCall {
  tool: string;
  /** Its other names, such as Claude Code's for another agent's tool, so that one rule holds for both. */
  aliases?: readonly string[] | undefined;
  input: Readonly<Record<string, unknown>>;
  /** Empty for a tool whose effects are not known, such as an MCP server's. */
  actions: readonly Action[];
}

export const namesOf = ({ tool, aliases = [] }: ToolCall): string[] => [tool, ...aliases];
