import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { textIn } from '../../effects/mcp/fields.ts';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import { OPENINGS } from '../../engine/violation.ts';
import type { Adapter, Delivery, Identity } from '../agent.ts';
import { inputFrom, localPath, pathsNamedIn } from '../formats/named-fields.ts';
import { listIn, readerOf, requiredText, textsIn } from '../formats/payload.ts';
import { isObject, type Settings } from '../formats/settings-file.ts';
import type { Place } from '../wiring.ts';
import { hasMcpHook, serverOf } from './mcp.ts';
import { isMcpTool, mcpCall, outcomeOf, toolCallOf } from './tools.ts';

/** Cursor states no limit, so this is the one that other agents get. */
const CONTEXT_LIMIT = 10_000;

/** The generic event is not sent for every call by every version, so the particular ones are gates too. */
export const GATES = ['preToolUse', 'beforeShellExecution', 'beforeMCPExecution', 'beforeReadFile'] as const;

const isGate = (name: string): boolean => GATES.some((gate) => gate === name);

const fieldsOf = (payload: unknown): Settings => (isObject(payload) ? payload : {});

/** The folder in which a call is made, and the root of the workspace that it concerns. */
function foldersOf(payload: unknown): { cwd: string | undefined; root: string | undefined } {
  const roots = listIn(payload, 'workspace_roots').flatMap((root) => (typeof root === 'string' ? localPath(root) : []));
  const fields = fieldsOf(payload);
  const input = inputFrom(fields.tool_input);
  const rootOf = (path: string | undefined): string | undefined =>
    roots.find((root) => `${path}/`.startsWith(join(root, '/')));
  const own = fields.tool_name === 'Shell' ? textIn(input, 'working_directory cwd') : undefined;
  const given = textIn(fields, 'cwd');
  const root = rootOf(own ?? given) ?? rootOf(textIn(fields, 'file_path') ?? pathsNamedIn(input)[0]) ?? roots[0];
  const base = given ?? root;
  return { cwd: own && base ? resolve(base, own) : (own ?? base), root };
}

function placeOf(payload: unknown, { env = {} }: Delivery): Place {
  const userHome = env.HOME || homedir();
  return { userHome, project: foldersOf(payload).root ?? userHome, env };
}

function toolDetailOf(name: string, payload: unknown, delivery: Delivery): EventDetail {
  const fields = fieldsOf(payload);
  const [tool, input] = [requiredText(payload, 'tool_name'), inputFrom(fields.tool_input)];
  if (name === 'beforeMCPExecution')
    return { kind: 'tool_call', call: mcpCall(tool, input, serverOf(payload, placeOf(payload, delivery))) };
  const call = toolCallOf(tool, input);
  if (name === 'postToolUse') return { kind: 'tool_result', call, ...outcomeOf(call, fields.tool_output) };
  if (name === 'postToolUseFailure') {
    // A call that was refused never ran.
    if (fields.failure_type === 'permission_denied') return { kind: 'other' };
    return { kind: 'tool_result', call, failed: true, output: textIn(fields, 'error_message') };
  }
  return isMcpTool(tool) && hasMcpHook(placeOf(payload, delivery)) ? { kind: 'other' } : { kind: 'tool_call', call };
}

function detailOf(name: string, payload: unknown, delivery: Delivery): EventDetail {
  const fields = fieldsOf(payload);
  switch (name) {
    case 'preToolUse':
    case 'beforeMCPExecution':
    case 'postToolUse':
    case 'postToolUseFailure':
      return toolDetailOf(name, payload, delivery);
    case 'beforeShellExecution':
      return { kind: 'tool_call', call: toolCallOf('Shell', { command: fields.command }) };
    case 'beforeReadFile':
      return { kind: 'tool_call', call: toolCallOf('Read', { file_path: textIn(fields, 'file_path path') }) };
    case 'beforeSubmitPrompt': {
      const prompt = requiredText(payload, 'prompt');
      // The reason for a hold comes back as a prompt, which no person typed.
      if (prompt.startsWith(`${OPENINGS.hold} (`)) return { kind: 'other' };
      const mentions = listIn(payload, 'attachments').filter(isObject).flatMap(pathsNamedIn);
      return { kind: 'prompt', prompt, ...(mentions.length > 0 && { mentions }) };
    }
    case 'sessionStart':
      return { kind: 'session_start', source: 'startup' };
    case 'sessionEnd':
      return { kind: 'session_end' };
    case 'preCompact':
      return { kind: 'pre_compact' };
    case 'subagentStop': {
      const {
        subagent_type: type,
        description,
        task,
        summary,
      } = textsIn(payload, 'subagent_type', 'description', 'task', 'summary');
      const id = textIn(fields, 'subagent_id');
      return { kind: 'subagent_stop', subagent: { id, type, task: description ?? task, result: summary } };
    }
    case 'stop':
      // A turn that the user ended, or that failed, is not held.
      if (fields.status === 'aborted' || fields.status === 'error') return { kind: 'other' };
      return { kind: 'stop', continued: Number(fields.loop_count) > 0 };
    default:
      return { kind: 'other' };
  }
}

const reader = readerOf({
  name: 'cursor',
  gates: GATES,
  // `preToolUse` comes first, and lets a call run when it is answered with a question.
  abilities: (name) => ({
    ask: false,
    context: name === 'sessionStart' || name === 'postToolUse' || isGate(name) ? CONTEXT_LIMIT : 0,
    lateContext: name !== 'postToolUseFailure',
  }),
  detailOf,
});

/** Gives an event the conversation and the folders, which Cursor names in its own way. */
function located(event: Event, payload: unknown): Event {
  const { cwd, root } = foldersOf(payload);
  const isMcpResult = event.name === 'postToolUse' && 'call' in event && event.call.tool.startsWith('mcp__');
  return {
    ...event,
    session: textsIn(payload, 'conversation_id').conversation_id || event.session,
    cwd,
    projectDir: root,
    abilities: { ...event.abilities, ...(isMcpResult && { replaces: 'response' }) },
  };
}

/** Cursor runs each file's hooks in a folder of that file's own, so the folder tells them apart. */
function identityOf(payload: unknown, event: Event): Identity {
  const { generation_id: turn, loop_count: loop, prompt } = fieldsOf(payload);
  const routeIn: Identity['routeIn'] = (env) => env.PWD;
  if (!('call' in event)) {
    const isOnceInTurn = typeof turn === 'string' && ['prompt', 'stop'].includes(event.kind);
    const subagent = 'subagent' in event && event.subagent;
    return { content: [turn, loop, prompt, subagent], id: isOnceInTurn ? turn : undefined, routeIn };
  }
  // The particular gates repeat what a call does, but neither its id nor the rest of its input.
  const { tool, input, actions } = event.call;
  const isRepeated = actions.length > 0 && actions.every(({ kind }) => kind === 'shell' || kind === 'read');
  return { content: [turn, isRepeated ? actions : [tool, input]], id: event.toolUseId || undefined, routeIn };
}

function answer({ verdict, answer: reply, context, output }: Outcome, { name }: Event): object {
  const reason = verdict?.reason ?? reply;
  if (reason === undefined) {
    return {
      ...(context && { additional_context: context }),
      ...(output !== undefined && { updated_mcp_tool_output: output }),
    };
  }
  if (name === 'stop') return { followup_message: reason };
  if (name === 'beforeSubmitPrompt') return { continue: false, user_message: reason };
  return isGate(name)
    ? { permission: 'deny', user_message: reason, agent_message: reason }
    : { additional_context: reason };
}

/** Through Claude Code's hooks, an event may come under the name for which its hook was wired. */
function withOwnName(payload: unknown, { wiredFor }: Delivery): unknown {
  const { hook_event_name: name = wiredFor } = textsIn(payload, 'hook_event_name');
  if (!name || !isObject(payload)) return payload;
  const own = name === 'UserPromptSubmit' ? 'beforeSubmitPrompt' : name.charAt(0).toLowerCase() + name.slice(1);
  return { ...payload, hook_event_name: own };
}

export const adapter: Adapter = {
  ...reader,
  read: (payload, delivery) => located(reader.read(withOwnName(payload, delivery), delivery), payload),
  unreadable: (problem, payload, delivery) =>
    located(reader.unreadable(problem, withOwnName(payload, delivery), delivery), payload),
  identityOf,
  answer,
  projectDir: () => undefined,
  agentHome: (_env, userHome) => join(userHome, '.cursor'),
};
