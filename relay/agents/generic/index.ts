import { join } from 'node:path';
import * as v from 'valibot';
import { truncate } from '../../base/text.ts';
import type { Event, EventDetail, Outcome } from '../../engine/event.ts';
import type { Violation } from '../../engine/violation.ts';
import type { Agent, Delivery } from '../agent.ts';
import { detailOf, eventNamed, OptionalText } from './events.ts';

const CONTEXT_LIMIT = 10_000;
const TAKES_CONTEXT = new Set(['session_start', 'prompt', 'tool_call', 'tool_result', 'subagent_start']);

const Common = v.pipe(
  v.unknown(),
  v.check((payload) => !Array.isArray(payload)),
  v.object({
    event: OptionalText,
    workspace_root: OptionalText,
    cwd: OptionalText,
    session_id: OptionalText,
    agent_id: OptionalText,
    agent_type: OptionalText,
    permission_mode: OptionalText,
    gear: OptionalText,
    stage: OptionalText,
    tool_name: v.optional(v.unknown()),
    tool_input: v.optional(v.unknown()),
    prompt: v.optional(v.unknown()),
  }),
);
type Common = Partial<v.InferOutput<typeof Common>>;

export interface GenericAnswer {
  decision: 'block' | 'none';
  reason: string;
  context: string;
  meta: {
    event: string;
    session_id: string;
    /** What a block means. */
    action: 'deny' | 'hold' | 'answer' | null;
    /** The rules that refused or warned. */
    rules: string[];
    notice: string;
  };
}

function spellingOf({ event, tool_name, tool_input, prompt }: Common, { wiredFor }: Delivery): string {
  return event ?? wiredFor ?? (tool_name || tool_input ? 'tool_call' : prompt ? 'prompt' : 'session_start');
}

function answer(outcome: Outcome, event: Event, violations: readonly Violation[] = []): GenericAnswer {
  const { verdict, context = '', notice } = outcome;
  const reason = verdict?.reason ?? outcome.answer;
  const refusal = verdict?.action === 'hold' ? 'hold' : 'deny';
  const problem = event.kind === 'unreadable' ? `Holdgate: the event cannot be read: ${event.problem}` : '';
  return {
    decision: reason === undefined ? 'none' : 'block',
    reason: reason ?? '',
    context,
    meta: {
      event: event.name,
      session_id: event.session,
      action: reason === undefined ? null : verdict ? refusal : 'answer',
      rules: violations.flatMap(({ rule, suppressed }) => (rule && !suppressed ? [rule] : [])),
      notice: notice ?? problem,
    },
  };
}

function agentNamed(agent: string, { alwaysWithin }: { alwaysWithin: boolean }): Agent {
  function eventOf(name: string, common: Common, detail: EventDetail): Event {
    const { gear = '', stage = '' } = common;
    return {
      ...detail,
      agent,
      name,
      session: common.session_id ?? 'default',
      cwd: common.cwd ?? common.workspace_root,
      projectDir: common.workspace_root,
      ...((alwaysWithin || gear || stage) && { within: { gear, stage } }),
      actor: { id: common.agent_id, type: common.agent_type, agent, permissionMode: common.permission_mode },
      abilities: { ask: false, context: TAKES_CONTEXT.has(name) ? CONTEXT_LIMIT : 0, subagents: !alwaysWithin },
    };
  }

  return {
    name: agent,
    gates: ['tool_call'],
    exitsTwoOnlyWith: [],
    variables: {},
    read(payload, delivery) {
      const common = v.parse(Common, payload);
      const spelling = spellingOf(common, delivery);
      const name = eventNamed(spelling);
      if (!name) throw new Error(`no event is called ${JSON.stringify(truncate(spelling, 50))}`);
      return eventOf(name, common, detailOf(name, payload));
    },
    unreadable(problem, payload, delivery) {
      const parsed = v.safeParse(Common, payload);
      const common: Common = parsed.success ? parsed.output : {};
      const spelling = parsed.success ? spellingOf(common, delivery) : (delivery.wiredFor ?? 'tool_call');
      // A misspelt event must not let a call through.
      const name = eventNamed(spelling) ?? (common.tool_name || common.tool_input ? 'tool_call' : 'unknown');
      return eventOf(name, common, { kind: 'unreadable', problem, gated: name === 'tool_call' });
    },
    answer,
    projectDir: () => undefined,
    // No folder is this agent's own, and rules still guard those of the others.
    agentHome: (_, userHome) => join(userHome, '.claude'),
  };
}

/** For a home-made harness. */
export const generic: Agent = agentNamed('generic', { alwaysWithin: false });

/** For `run`, `gate`, `emit` and the library, where there is no agent and nobody to ask. */
export const program: Agent = { ...agentNamed('program', { alwaysWithin: true }), failsClosed: true };
