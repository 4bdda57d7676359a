// The guards for the OpenAI Agents SDK. They act after the program's own approvals, so they can only refuse.
import * as v from 'valibot';
import { failureReason, inTime } from './guard-failure.ts';
import type { Call, Gate, Guards, OpenAiMcpServer, OpenAiTool } from './types.ts';

/** The shapes below are the parts of the SDK's own types that the guards touch. */
interface Operation {
  type: string;
  path: string;
  diff?: string;
  moveTo?: string;
}
type Editor = Record<(typeof EDITS)[number], (operation: Operation, context: unknown) => unknown>;
type OnApproval = (context: unknown, item: { rawItem: unknown }) => Promise<{ approve: boolean; reason?: string }>;
interface HostedMcp {
  type: string;
  server_label?: string;
  require_approval?: unknown;
  on_approval?: OnApproval;
}
interface Tool extends OpenAiTool {
  inputGuardrails?: { name: string }[];
  shell?: { run(action: { commands: string[] }): unknown };
  editor?: Editor;
  providerData?: HostedMcp;
}

/** Resolves to the reason for refusing the first of the calls that is not allowed. It never rejects. */
type Judge = (calls: () => Call[]) => Promise<string | undefined>;

const EDITS = ['createFile', 'updateFile', 'deleteFile'] as const;
const DENIED = 126;
const GUARDRAIL = 'holdgate';

const Requested = v.object({ name: v.string(), arguments: v.string() });
const ApprovalRequest = v.object({ providerData: Requested });

const callOf = ({ name, arguments: text }: v.InferOutput<typeof Requested>, prefix = ''): Call => ({
  tool: prefix + name,
  input: JSON.parse(text || '{}'),
});

function callsOfPatch({ type, path, diff = '', moveTo }: Operation): Call[] {
  const deletion = { tool: 'Delete', input: { file_path: path } };
  if (type === 'delete_file') return [deletion];
  const lines = diff.split(/\r?\n/).filter((line) => line.startsWith('+'));
  const added = lines.map((line) => line.slice(1)).join('\n');
  if (type === 'create_file') return [{ tool: 'Write', input: { file_path: path, content: added } }];
  if (moveTo) return [deletion, { tool: 'Write', input: { file_path: moveTo, content: added } }];
  return [{ tool: 'Edit', input: { file_path: path, new_string: added } }];
}

function guardrail(judge: Judge): object {
  async function run({ toolCall }: { toolCall: unknown }): Promise<object> {
    const message = await judge(() => [callOf(v.parse(Requested, toolCall))]);
    return { behavior: message === undefined ? { type: 'allow' } : { type: 'rejectContent', message } };
  }
  return { type: 'tool_input', name: GUARDRAIL, run };
}

const guardedShell = (shell: NonNullable<Tool['shell']>, judge: Judge): Tool['shell'] => ({
  async run(action) {
    const stderr = await judge(() => action.commands.filter(Boolean).map((command) => ({ command })));
    if (stderr === undefined) return shell.run(action);
    return { output: action.commands.map(() => ({ stdout: '', stderr, outcome: { type: 'exit', exitCode: DENIED } })) };
  },
});

function guardedEditor(editor: Editor, judge: Judge): object {
  const guarded = (method: keyof Editor) => async (operation: Operation, context: unknown) => {
    const output = await judge(() => callsOfPatch(operation));
    return output === undefined ? editor[method](operation, context) : { status: 'failed', output };
  };
  return Object.fromEntries(EDITS.map((method) => [method, guarded(method)]));
}

/** OpenAI makes these calls itself, and tells the program first only when it must ask for approval. */
function guardedHostedMcp(server: HostedMcp, judge: Judge): HostedMcp {
  const { server_label, require_approval, on_approval: own } = server;
  if (require_approval !== 'never' && !(require_approval === 'always' && own)) {
    throw new TypeError(
      `Holdgate can guard the hosted MCP server "${server_label}" only if its requireApproval is "never", or "always" with an onApproval.`,
    );
  }
  const on_approval: OnApproval = async (context, item) => {
    const prefix = `mcp__${server_label}__`;
    const reason = await judge(() => [callOf(v.parse(ApprovalRequest, item.rawItem).providerData, prefix)]);
    if (reason !== undefined) return { approve: false, reason };
    return require_approval === 'always' && own ? own(context, item) : { approve: true };
  };
  return { ...server, require_approval: 'always', on_approval };
}

function changesTo(tool: Tool, judge: Judge): object {
  const { type, name, shell, editor, providerData } = tool;
  if (type === 'function') return { inputGuardrails: [...(tool.inputGuardrails ?? []), guardrail(judge)] };
  if (type === 'shell' && shell) return { shell: guardedShell(shell, judge) };
  if (type === 'apply_patch' && editor) return { editor: guardedEditor(editor, judge) };
  if (providerData?.type === 'mcp') return { providerData: guardedHostedMcp(providerData, judge) };
  throw new TypeError(
    `Holdgate cannot judge the calls of "${name}", a hosted or computer tool. To use it unguarded, list it outside guardTools.`,
  );
}

/** The SDK keeps some of a tool's parts in properties that a spread would drop. */
const copyWith = <Original extends object>(original: Original, changes: object): Original =>
  Object.create(Object.getPrototypeOf(original), {
    ...Object.getOwnPropertyDescriptors(original),
    ...Object.getOwnPropertyDescriptors(changes),
  });

function guardedTool<Given extends Tool>(tool: Given, judge: Judge): Given {
  if (!('on' in tool)) return copyWith(tool, changesTo(tool, judge));
  // The SDK finds the agent behind `asTool` by the tool's identity, so a run with a copy could not be resumed.
  const inputGuardrails = tool.inputGuardrails?.filter(({ name }) => name !== GUARDRAIL) ?? [];
  return Object.assign(tool, changesTo({ ...tool, inputGuardrails }, judge));
}

/** A guardrail would see only the name that the SDK made up for a tool, so the server's own methods are wrapped. */
function guardedServer<Server extends OpenAiMcpServer>(name: string, server: Server, judge: Judge): Server {
  return new Proxy(server, {
    get(target, key) {
      const member: unknown = Reflect.get(target, key);
      if (typeof member !== 'function') return member;
      if (key !== 'callTool' && key !== 'callToolResult') return member.bind(target);
      return async (tool: string, input: Record<string, unknown> | null, ...rest: unknown[]) => {
        const text = await judge(() => [{ tool: `mcp__${name}__${tool}`, input: input ?? {} }]);
        if (text === undefined) return member.call(target, tool, input, ...rest);
        const content = [{ type: 'text', text }];
        return key === 'callTool' ? content : { content, isError: true };
      };
    },
  });
}

export function openAiGuards(gate: Pick<Gate, 'check'>, timeoutMs: number): Omit<Guards, 'guardClaude'> {
  const judge: Judge = async (calls) => {
    try {
      for (const call of calls()) {
        const { allowed, reason } = await inTime(gate.check(call), timeoutMs);
        if (!allowed) return reason;
      }
      return undefined;
    } catch (error) {
      return failureReason(error);
    }
  };
  return {
    guardTools: (tools) => tools.map((tool) => guardedTool(tool, judge)),
    guardMcpServer: (name, server) => guardedServer(name, server, judge),
  };
}
