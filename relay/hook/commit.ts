import { timePrefixedId } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import { MAX_NAME_LENGTH, RECORD_FORMAT, type RecordHeader } from '../../schema/record.ts';
import { truncate } from '../base/text.ts';
import type { Step } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { type Event, isGated } from '../engine/event.ts';
import { isActive } from '../engine/layer.ts';
import type { PipelineResult } from '../engine/pipeline.ts';
import type { Violation } from '../engine/violation.ts';
import type { Layers } from '../policy/layers.ts';
import { isInScope, leavesScope } from '../rules/scope.ts';
import type { CallCount } from '../store/records.ts';
import type { Commit } from '../store/store.ts';

import type { HookCall } from './call.ts';

/** Without a readable release the fleet's scope is unknown, and so nothing leaves. */
export const uploadsFrom = ({ enrolled, fleet }: Layers, world: World): boolean =>
  enrolled && fleet !== undefined && isActive(fleet) && isInScope(fleet.policy, world);

/** This is decided when the record is written, so that a later, looser release cannot upload the evidence. */
function withholdsEvidence(
  { fleet }: Layers,
  world: World,
  steps: readonly Step[],
  evidence: readonly string[],
): boolean {
  if (!fleet || !isActive(fleet)) return false;
  return fleet.policy.privacy?.evidence === false || leavesScope(fleet.policy, world, steps, evidence);
}

/** Suppressed refusals count too, so that a policy is measured alike in either mode. */
function resultOf(violations: readonly Violation[]): CallCount['result'] {
  const fleet = violations.filter(
    ({ layer, action, lifted }) => layer.name === 'fleet' && action !== 'warn' && lifted?.by !== 'undo',
  );
  if (fleet.some(({ failure }) => failure)) return 'errors';
  return fleet.length > 0 ? 'refused' : 'allowed';
}

const releaseOf = ({ fleet }: Layers): Pick<CallCount, 'serial' | 'variant'> =>
  fleet && isActive(fleet) ? fleet : { serial: undefined, variant: undefined };

export function headerOf(
  { session, agent }: Pick<RecordHeader, 'session' | 'agent'>,
  world: World,
  layers: Layers,
  now: number,
): Omit<RecordHeader, 'id'> {
  const { serial, variant } = releaseOf(layers);
  const repo = world.repository(world.roots[0])?.name;
  return {
    format: RECORD_FORMAT,
    ts: timestamp(now),
    session: session && truncate(session, MAX_NAME_LENGTH),
    agent,
    repo: repo && truncate(repo, MAX_NAME_LENGTH),
    serial,
    variant,
  };
}

/** What an event leaves in the store, apart from its trace. */
export function commitOf(
  call: HookCall,
  event: Event,
  world: World,
  layers: Layers,
  result: PipelineResult,
  now: number,
  steps: readonly Step[],
): Commit {
  const { agent, session } = event;
  const { records, updates, writes, opFailures } = result.changes;
  const gated = isGated(event);
  const uploads = (gated || records.length > 0) && uploadsFrom(layers, world);
  const evidence = records.flatMap(({ body }) => ('evidence' in body && body.evidence) || []);
  const withheld = uploads && evidence.length > 0 && withholdsEvidence(layers, world, steps, evidence);
  const { serial, variant } = releaseOf(layers);
  return {
    callId: call.callId,
    at: now,
    agent,
    session,
    answer: JSON.stringify(call.adapter.answer({ ...result.outcome, output: undefined }, event, result.violations)),
    records: records.map(({ body, upload, of = event }) => ({
      record: {
        id: timePrefixedId(now),
        ...headerOf(of, world, layers, now),
        ...body,
        ...(withheld && 'evidence' in body && { evidence: '' }),
      },
      upload: upload && uploads,
    })),
    updates,
    writes,
    opFailures,
    count: gated && uploads ? { serial, variant, result: resultOf(result.violations) } : undefined,
  };
}
