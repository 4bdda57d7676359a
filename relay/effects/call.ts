/** What a tool is asked to do, in terms that no agent owns. Paths may be relative to the call's folder. */
export type Action =
  | { kind: 'shell'; command: string; shell: 'bash' | 'powershell' }
  | { kind: 'read'; path: string }
  | { kind: 'search'; path: string; glob?: string }
  | { kind: 'write'; path: string; content: string }
  | { kind: 'delete'; path: string }
  | { kind: 'fetch'; url: string };

export interface ToolCall {
  tool: string;
  input: Readonly<Record<string, unknown>>;
  /** Empty for a tool whose effects are not known, such as an MCP server's. */
  actions: readonly Action[];
}
