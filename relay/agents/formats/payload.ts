// Reading hook payloads, whose common fields every agent names alike.

import * as v from 'valibot';
import type { Action } from '../../effects/call.ts';
import { withMcpEffects } from '../../effects/mcp/index.ts';
import { changesInPatch } from '../../effects/special/apply-patch.ts';
import type { Abilities, AgentTask, Event, EventDetail } from '../../engine/event.ts';
import type { Adapter, Delivery } from '../agent.ts';

export const OptionalText = v.fallback(v.optional(v.string()), undefined);

export const lenient = <E extends v.ObjectEntries>(
  entries: E,
  value: unknown,
): Partial<v.InferOutput<v.ObjectSchema<E, undefined>>> => {
  const parsed = v.safeParse(v.object(entries), value);
  return parsed.success ? parsed.output : {};
};

/** The named fields of a value that are text. */
export function textsIn<Name extends string>(value: unknown, ...names: Name[]): { [Key in Name]?: string } {
  return lenient(Object.fromEntries(names.map((name) => [name, OptionalText])), value) as { [Key in Name]?: string };
}

/** Throws when the field is missing. */
export const requiredText = (value: unknown, name: string): string =>
  v.parse(v.object({ [name]: v.string() }), value)[name] as string;

export const listIn = (value: unknown, name: string): unknown[] =>
  lenient({ [name]: v.array(v.unknown()) }, value)[name] ?? [];

export const responseIn = (payload: unknown): unknown => lenient({ tool_response: v.unknown() }, payload).tool_response;

export const isContinued = (payload: unknown): boolean =>
  v.is(v.object({ stop_hook_active: v.literal(true) }), payload);

/** A response is text, a list of blocks, or an object that holds either. */
export function textOf(response: unknown): string {
  if (typeof response === 'string') return response;
  if (Array.isArray(response)) return response.flatMap((block) => textsIn(block, 'text').text ?? []).join('\n');
  const { stdout, stderr, content, result } = textsIn(response, 'stdout', 'stderr', 'content', 'result');
  return [stdout, stderr, content, result].filter(Boolean).join('\n') || textOf(listIn(response, 'content'));
}

const STATUSES = ['pending', 'in_progress', 'completed', 'deleted'] as const;

export const statusOf = (status: string | undefined): AgentTask['status'] =>
  status === 'cancelled' ? 'deleted' : STATUSES.find((known) => known === status);

/** A todo list that is sent whole each time. `titleKey` is the agent's name for an item's text. */
export function todoList(todos: readonly unknown[], titleKey: string): { whole: true; items: AgentTask[] } {
  const items = todos.flatMap((todo) => {
    const { [titleKey]: title, status } = textsIn(todo, titleKey, 'status');
    return title ? [{ id: title, title, status: statusOf(status) }] : [];
  });
  return { whole: true, items };
}

export function patchActions(patch: string): Action[] {
  return changesInPatch(patch).map(({ path, isDeleted, added }) =>
    isDeleted ? { kind: 'delete', path } : { kind: 'write', path, content: added.join('\n') },
  );
}

export const ToolPayload = v.object({ tool_name: v.string(), tool_input: v.nullish(v.looseObject({}), {}) });

const COMMON = {
  hook_event_name: OptionalText,
  session_id: OptionalText,
  cwd: OptionalText,
  agent_id: OptionalText,
  agent_type: OptionalText,
  permission_mode: v.fallback(OptionalText, undefined),
  tool_use_id: OptionalText,
};

interface Dialect extends Pick<Adapter, 'name' | 'gates'> {
  abilities(event: string): Abilities;
  detailOf(event: string, payload: unknown, delivery: Delivery): EventDetail;
}

export function readerOf(dialect: Dialect): Pick<Adapter, 'name' | 'gates' | 'read' | 'unreadable'> {
  function eventOf(name: string, common: { [Key in keyof typeof COMMON]?: string }, detail: EventDetail): Event {
    return {
      ...('call' in detail ? { ...detail, call: withMcpEffects(detail.call) } : detail),
      agent: dialect.name,
      name,
      session: common.session_id || 'unknown',
      cwd: common.cwd || undefined,
      // A lead started with --agent has a type too, so only the id marks a subagent.
      actor: {
        id: common.agent_id || undefined,
        type: common.agent_type || undefined,
        agent: dialect.name,
        permissionMode: common.permission_mode || undefined,
      },
      toolUseId: common.tool_use_id,
      abilities: dialect.abilities(name),
    };
  }
  const Common = v.object(COMMON);
  return {
    name: dialect.name,
    gates: dialect.gates,
    read(payload, delivery) {
      const common = v.parse(Common, payload);
      const name = common.hook_event_name ?? delivery.wiredFor;
      if (!name) throw new Error('it has no hook_event_name');
      return eventOf(name, common, dialect.detailOf(name, payload, delivery));
    },
    unreadable(problem, payload, { wiredFor }) {
      const common = lenient(COMMON, payload);
      // An installed hook always says what it was wired for, so the guess is only for other callers.
      const name = common.hook_event_name ?? wiredFor ?? dialect.gates[0];
      return eventOf(name, common, { kind: 'unreadable', problem, gated: dialect.gates.includes(name) });
    },
  };
}
