// What is kept of a tool call once it has its answer: its row in the history, and its entry in the fleet's activity.
import { type CallVerdict, type Effects, MAX_ENTRY_RULES } from '../../schema/activity.ts';
import { timestamp } from '../../schema/common.ts';
import { MAX_NAME_LENGTH } from '../../schema/record.ts';
import { attempt } from '../base/errors.ts';
import { truncate } from '../base/text.ts';
import { withAddedPackages } from '../effects/packages/edits.ts';
import { excerpt } from '../effects/redaction/redact.ts';
import { isGated } from '../engine/event.ts';
import { isActive } from '../engine/layer.ts';
import { stepsSeenBy } from '../engine/layer-steps.ts';
import type { Situation } from '../engine/op.ts';
import type { PipelineResult } from '../engine/pipeline.ts';
import { sendsActivity } from '../policy/activity.ts';
import type { Layers } from '../policy/layers.ts';
import type { Actor } from '../rules/rule-set.ts';
import { leavesScope } from '../rules/scope.ts';
import type { Commit } from '../store/store.ts';
import type { HookCall } from './call.ts';
import { effectsOf } from './call-effects.ts';
import { rootOf } from './call-paths.ts';
import { uploadsFrom } from './commit.ts';

/** Stands for a call whose event could not be read. */
const UNREADABLE = { tool: 'unknown', input: {}, actions: [] };

export const actorName = ({ id, type }: Actor): string =>
  id === undefined ? 'lead' : excerpt(type || 'subagent', MAX_NAME_LENGTH);

function verdictOf({ outcome: { verdict }, violations }: PipelineResult): CallVerdict {
  if (verdict) return verdict.action === 'ask' ? 'asked' : 'denied';
  return violations.some(({ action, suppressed }) => action === 'warn' && !suppressed) ? 'warned' : 'allowed';
}

function rulesOf({ violations }: PipelineResult): string[] | undefined {
  const enforcedFirst = violations.toSorted((a, b) => Number(a.suppressed) - Number(b.suppressed));
  const names = new Set(enforcedFirst.map(({ rule, op }) => truncate(rule ?? op, MAX_NAME_LENGTH)));
  return names.size > 0 ? [...names].slice(0, MAX_ENTRY_RULES) : undefined;
}

/** What may go up is decided now, so that a later, looser release cannot upload more of this call. */
export function traceOf(
  { adapter, env }: HookCall,
  situation: Situation,
  layers: Layers,
  result: PipelineResult,
): Pick<Commit, 'past' | 'activity'> {
  const { event, world, now } = situation;
  if (!isGated(event)) return {};
  const { agent, session, actor } = event;
  const call = event.kind === 'tool_call' ? event.call : undefined;
  // A call past a limit has no steps. It has its verdict already, and must still be kept.
  const steps = call && attempt(() => stepsSeenBy(undefined, situation));
  const effects: Effects = (call && steps && attempt(() => effectsOf(call, steps, world))) || { unknown: true };
  const name = world.repository(world.roots[0])?.name;
  const judged = { repo: name && truncate(name, MAX_NAME_LENGTH), verdict: verdictOf(result), rules: rulesOf(result) };
  const inScope = uploadsFrom(layers, world);
  const past = {
    agent,
    session,
    cwd: world.cwd,
    projectDir: event.projectDir ?? adapter.projectDir(env),
    actor,
    call: call ? withAddedPackages(call, world) : UNREADABLE,
    inScope,
    isPartial: call ? undefined : true,
    trace: { ...judged, root: rootOf(world), effects },
  };

  const { fleet } = layers;
  if (!inScope || !fleet || !isActive(fleet) || !sendsActivity(fleet.policy)) return { past };
  const staysInScope = (): boolean | undefined => attempt(() => !leavesScope(fleet.policy, world, steps ?? [], []));
  const withheld = fleet.policy.privacy?.evidence === false ? 'privacy' : staysInScope() ? undefined : 'scope';
  return {
    past,
    activity: {
      ts: timestamp(now),
      session: truncate(session, MAX_NAME_LENGTH),
      agent,
      actor: actorName(actor),
      tool: excerpt(past.call.tool, MAX_NAME_LENGTH),
      ...judged,
      ...(withheld ? { withheld } : effects),
    },
  };
}
