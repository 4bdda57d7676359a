// The library's public types. This file imports nothing, because it is also shipped as the package's declarations.

export type Variables = Record<string, string | undefined>;

export interface GateOptions {
  /** Holdgate's home. The default is `HOLDGATE_HOME`, or else `~/.holdgate`. */
  home?: string | undefined;
  /** Where calls are judged and commands run. The default is the process's folder. */
  cwd?: string | undefined;
  /** The environment variables. The default is the process's own. */
  env?: Variables | undefined;
  /** Groups this gate's records. The default is a new id. */
  session?: string | undefined;
  /** How long a guard for an SDK waits for a verdict before it denies the call. The default is two minutes. */
  guardTimeoutMs?: number | undefined;
}

/** Where in an orchestrator's work a call is made. Scripts and handlers are told. */
export interface Within {
  gear?: string | undefined;
  stage?: string | undefined;
}

export type Call = Within &
  (
    | {
        /** Text is judged as a shell line, and a list as exactly those words. */
        command: string | readonly string[];
      }
    | { tool: string; input?: Record<string, unknown> | undefined }
  );

export interface Decision {
  allowed: boolean;
  /** Why the call was refused. Empty when it is allowed. */
  reason: string;
  /** The ids of the rules that refused or warned. */
  rules: string[];
  /** The warnings of rules, for a model. */
  context: string;
  /** A message to show to a person. */
  notice: string;
}

export interface RunOptions extends Within {
  /** By default the command shares this process's streams. `capture` gives it no input and keeps its output. */
  stdio?: 'inherit' | 'capture' | 'ignore' | undefined;
  /** Aborting it sends the command SIGTERM. */
  signal?: AbortSignal | undefined;
}

export interface RunResult extends Decision {
  /** As a shell gives it: 126 when denied or not executable, 127 when not found, 128 + N after signal N. */
  exitCode: number;
  /** The name of the signal that ended the command. */
  signal: string | null;
  /** Why an allowed command did not start. */
  error: string | null;
  /** With `stdio: 'capture'`, the last 16 million characters of each. */
  stdout: string;
  stderr: string;
}

export type GateEvent =
  | ({ event: 'task_complete'; task: string } & Within)
  | { event: 'gear_stage_complete'; gear: string; stage: string; exit_code?: number; summary?: string }
  | {
      event: 'gear_complete';
      gear: string;
      reason: 'condition_met' | 'iteration_cap';
      iterations?: number;
      summary?: string;
    }
  | ({ event: 'reject'; reason: string } & Within);

export interface Gate {
  /** Judges a call and logs any refusal. It never rejects: with no policy, or on any error, the call is not allowed. */
  check(call: Call): Promise<Decision>;
  /** Judges a program with its arguments, and runs it without a shell if it is allowed. */
  run(argv: readonly string[], options?: RunOptions): Promise<RunResult>;
  /** Tells the policy's ops, and starts its handlers without waiting for them. Rejects a malformed event. */
  emit(event: GateEvent): Promise<void>;
  /** Closes the store. An open gate does not keep a process alive. */
  close(): void;
}

/** Any `Tool` of the OpenAI Agents SDK. */
export interface OpenAiTool {
  type: string;
  name: string;
}

/** Any `MCPServer` of the OpenAI Agents SDK. */
export interface OpenAiMcpServer {
  callTool(toolName: string, args: Record<string, unknown> | null): Promise<unknown>;
}

/** Each returns a guarded copy. A call is denied when there is no policy, or when judging it fails or takes too long. */
export interface Guards {
  /** For the Claude Agent SDK: the options for `query`, with Holdgate's hooks beside the program's own. */
  guardClaude<Options extends object>(options: Options): Options;
  /** For the OpenAI Agents SDK: an agent's `tools`. Throws on one whose calls cannot be judged. */
  guardTools<Tools extends readonly OpenAiTool[]>(tools: Tools): Tools[number][];
  /** For the OpenAI Agents SDK: one of an agent's `mcpServers`. Rules know its tools as `mcp__NAME__TOOL`. */
  guardMcpServer<Server extends OpenAiMcpServer>(name: string, server: Server): Server;
}

export type CreateGate = (options?: GateOptions) => Gate & Guards;
