import { partsOf } from '../../schema/match.ts';
import { messageOf } from '../base/errors.ts';
import { analyse } from '../effects/analyse.ts';
import { readingOf } from '../effects/mentions.ts';
import { actionOf } from '../rules/committed-steps.ts';
import type { Hit, Subject } from '../rules/rule-set.ts';
import { isGated } from './event.ts';
import { howToAppeal, weighExemptions } from './exemptions.ts';
import { type ActiveLayer, isActive, type Layer } from './layer.ts';
import { stepsSeenBy } from './layer-steps.ts';
import type { Situation } from './op.ts';
import { type Judged, judgeWithMemory, NO_PAST, type Past } from './rule-memory.ts';
import { failureViolation, type Violation } from './violation.ts';

type RuleSituation = Pick<
  Situation,
  'event' | 'world' | 'layers' | 'unattended' | 'failsClosed' | 'steps' | 'now' | 'exemptions' | 'pastOf'
>;

/** Receives what the event would add to each layer's memory of the session. */
type Traces = Map<ActiveLayer, NonNullable<Judged['trace']>>;

/** A variable lifts rules only where the policy itself says so. */
const isSuppressed = ({ policy }: ActiveLayer, unattended: boolean): boolean =>
  policy.mode === 'observe' || (unattended && policy.executor === 'observe');

const isLenient = ({ ops: { undo } }: ActiveLayer['policy']): boolean =>
  undo?.lenient === true && undo.enabled !== false && undo.mode !== 'observe';

function subjectOf(layer: ActiveLayer, situation: RuleSituation): Subject | undefined {
  const { event, world } = situation;
  const { actor } = event;
  if (event.kind === 'unreadable') throw new Error(`The event cannot be read: ${event.problem}`);
  if (event.kind === 'tool_call') return { actor, world, call: event.call, steps: stepsSeenBy(layer, situation) };
  return event.kind === 'prompt' ? { actor, world, prompt: event.prompt } : undefined;
}

/** A file that a prompt attaches is read. Only rules about reading judge it, since no tool is called. */
function judgeMentions(layer: ActiveLayer, subject: Subject, { event, world }: RuleSituation, past: Past): Judged {
  const call = event.kind === 'prompt' && event.mentions && readingOf(event.mentions, world);
  if (!call) return { hits: [] };
  const { prompt: _, ...caller } = subject as Subject & { prompt: string };
  const reading = { ...caller, call, steps: analyse(call, world) };
  const { hits, trace, subject: judged = reading } = judgeWithMemory(layer.policy, layer.rules, reading, past);
  const isOnReads = ({ match }: Hit['rule']): boolean => partsOf(match).some(({ read }) => read);
  const counts = trace?.counts.filter(([id]) => layer.policy.rules.some((rule) => rule.id === id && isOnReads(rule)));
  return {
    subject: judged,
    hits: hits.filter(({ rule }) => isOnReads(rule)),
    ...(trace && counts && { trace: { ...trace, counts, within: trace.within.filter(isOnReads) } }),
  };
}

function violationOf(
  { rule, evidence, error, isCommitted, steps }: Hit,
  subject: Subject,
  layer: ActiveLayer,
  situation: RuleSituation,
): Violation {
  const { unattended, failsClosed } = situation;
  const observed = isSuppressed(layer, unattended) || rule.mode === 'observe';
  // For each hit, since a stricter rule may have the same id.
  const { exemption, refused } =
    rule.exceptions && !observed
      ? weighExemptions(
          situation.exemptions?.() ?? [],
          rule,
          layer.name,
          situation.now,
          error === undefined ? subject : undefined,
        )
      : {};
  const source = {
    op: 'rules',
    rule: rule.id,
    layer,
    suppressed: observed || exemption !== undefined,
    lifted: exemption && { by: exemption.by, id: exemption.id },
    owner: rule.owner,
    appeal: rule.action === 'warn' ? undefined : howToAppeal(rule, layer.name, refused),
    refused: rule.action === 'warn' ? undefined : refused,
  };
  if (error === undefined) {
    const script = rule.script && { argv: rule.script, timeout: rule.timeout, files: layer.policy.files };
    const action = actionOf({ rule, isCommitted });
    const undoable = rule.undoable && isLenient(layer.policy) ? steps : undefined;
    return { ...source, action, undoable, reason: rule.reason, instead: rule.instead, evidence, script };
  }
  const onError = failsClosed ? 'deny' : (rule.on_error ?? layer.policy.on_error);
  // A rule that fails can do no more than it would have done by matching.
  return { ...failureViolation(source, onError, messageOf(error)), action: rule.action };
}

/** No rule could be judged, so the call passes only if every rule that blocks would let it. */
function layerFailure(layer: ActiveLayer, { unattended, failsClosed }: RuleSituation, error: unknown): Violation {
  const { rules, on_error } = layer.policy;
  const blocking = rules.filter((rule) => rule.action !== 'warn' && rule.mode !== 'observe');
  const denies =
    blocking.length === 0 ? on_error === 'deny' : blocking.some((rule) => (rule.on_error ?? on_error) === 'deny');
  const source = { op: 'rules', layer, suppressed: isSuppressed(layer, unattended) };
  return failureViolation(source, denies || failsClosed ? 'deny' : 'allow', messageOf(error));
}

function judgeLayer(layer: Layer, situation: RuleSituation, traces: Traces | undefined): Violation[] {
  if (!isActive(layer)) {
    // Nothing that a repository holds may lock its users out: the pipeline reports it instead.
    if (layer.name === 'repo' && !situation.failsClosed) return [];
    const onError = situation.failsClosed ? 'deny' : layer.onError;
    const failure = failureViolation({ op: 'rules', layer, suppressed: false }, onError, layer.problem);
    const reason = layer.isAbsent ? 'Without a policy, nothing is allowed.' : failure.reason;
    return [{ ...failure, reason, instead: undefined }];
  }
  try {
    const given = subjectOf(layer, situation);
    if (!given) return [];
    const past = situation.pastOf?.(layer) ?? NO_PAST;
    const judged = [
      judgeWithMemory(layer.policy, layer.rules, given, past),
      judgeMentions(layer, given, situation, past),
    ];
    const left = judged.flatMap(({ trace }) => trace ?? []);
    if (left.length > 0) {
      traces?.set(layer, {
        ran: left.flatMap(({ ran }) => ran),
        counts: left.flatMap(({ counts }) => counts),
        within: left.flatMap(({ within }) => within),
      });
    }
    return judged.flatMap(({ hits, subject = given }) =>
      hits.map((hit) => violationOf(hit, subject, layer, situation)),
    );
  } catch (error) {
    return [layerFailure(layer, situation, error)];
  }
}

const isFirmRefusal = ({ action, suppressed, script, failure, undoable }: Violation): boolean =>
  action === 'deny' && !suppressed && !script && !failure && !undoable;

/** The first gate: every layer's rules, each under its own `mode`, `on_error` and `executor`. It runs no script. */
export function judgeRules(
  situation: RuleSituation,
  { thorough = false, traces }: { thorough?: boolean; traces?: Traces } = {},
): Violation[] {
  const gated = isGated(situation.event);
  if (!gated && situation.event.kind !== 'prompt') return [];
  const violations: Violation[] = [];
  for (const layer of situation.layers) {
    // Any clone can bring rules slow enough to outlast the agent's patience, which would turn a refusal into a pass.
    if (layer.name === 'repo' && !thorough && violations.some(isFirmRefusal)) continue;
    violations.push(...judgeLayer(layer, situation, traces));
  }
  // A failure never blocks a prompt.
  return gated
    ? violations
    : violations.map((violation) => (violation.failure ? { ...violation, suppressed: true } : violation));
}
