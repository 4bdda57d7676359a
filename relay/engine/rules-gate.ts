import { messageOf } from '../errors.ts';
import { isGated } from './event.ts';
import { type Finding, failureFinding } from './finding.ts';
import { type ActiveLayer, isActive, type Layer } from './layer.ts';
import { howToAppeal, liftOf } from './lifts.ts';
import type { Situation } from './op.ts';
import type { Hit, Subject } from './rule-set.ts';

type RuleSituation = Pick<
  Situation,
  'event' | 'world' | 'layers' | 'unattended' | 'failsClosed' | 'steps' | 'now' | 'lifts'
>;

/** A variable lifts rules only where the policy itself says so. */
const isSuppressed = ({ policy }: ActiveLayer, unattended: boolean): boolean =>
  policy.mode === 'observe' || (unattended && policy.executor === 'observe');

function subjectOf({ event, world, steps }: RuleSituation): Subject | undefined {
  const { actor } = event;
  if (event.kind === 'unreadable') throw new Error(`The event cannot be read: ${event.problem}`);
  if (event.kind === 'tool_call') return { actor, world, call: event.call, steps: steps() };
  return event.kind === 'prompt' ? { actor, world, prompt: event.prompt } : undefined;
}

function findingOf({ rule, evidence, error }: Hit, layer: ActiveLayer, situation: RuleSituation): Finding {
  const { unattended, failsClosed } = situation;
  const observed = isSuppressed(layer, unattended) || rule.mode === 'observe';
  // For each hit, since a stricter rule may have the same id.
  const lift =
    rule.exceptions && !observed ? liftOf(situation.lifts?.() ?? [], rule, layer.name, situation.now) : undefined;
  const source = {
    op: 'rules',
    rule: rule.id,
    layer,
    suppressed: observed || lift !== undefined,
    lifted: lift && { by: lift.by, id: lift.id },
    appeal: rule.action === 'warn' ? undefined : howToAppeal(rule, layer.name),
  };
  if (error === undefined) {
    const script = rule.script && { argv: rule.script, timeout: rule.timeout, files: layer.policy.files };
    return { ...source, action: rule.action, reason: rule.reason, instead: rule.instead, evidence, script };
  }
  const onError = failsClosed ? 'deny' : (rule.on_error ?? layer.policy.on_error);
  // A rule that fails can do no more than it would have done by matching.
  return { ...failureFinding(source, onError, messageOf(error)), action: rule.action };
}

/** No rule could be judged, so the call passes only if every rule that blocks would let it. */
function layerFailure(layer: ActiveLayer, { unattended, failsClosed }: RuleSituation, error: unknown): Finding {
  const { rules, on_error } = layer.policy;
  const blocking = rules.filter((rule) => rule.action !== 'warn' && rule.mode !== 'observe');
  const denies =
    blocking.length === 0 ? on_error === 'deny' : blocking.some((rule) => (rule.on_error ?? on_error) === 'deny');
  const source = { op: 'rules', layer, suppressed: isSuppressed(layer, unattended) };
  return failureFinding(source, denies || failsClosed ? 'deny' : 'allow', messageOf(error));
}

function judgeLayer(layer: Layer, situation: RuleSituation): Finding[] {
  if (!isActive(layer)) {
    // Nothing that a repository holds may lock its users out: the pipeline reports it instead.
    if (layer.name === 'repo' && !situation.failsClosed) return [];
    const onError = situation.failsClosed ? 'deny' : layer.onError;
    const failure = failureFinding({ op: 'rules', layer, suppressed: false }, onError, layer.problem);
    const reason = layer.isAbsent ? 'Without a policy, nothing is allowed.' : failure.reason;
    return [{ ...failure, reason, instead: undefined }];
  }
  try {
    const subject = subjectOf(situation);
    return subject ? layer.rules.match(subject).map((hit) => findingOf(hit, layer, situation)) : [];
  } catch (error) {
    return [layerFailure(layer, situation, error)];
  }
}

const isFirmRefusal = ({ action, suppressed, script, failure }: Finding): boolean =>
  action === 'deny' && !suppressed && !script && !failure;

/** The first gate: every layer's rules, each under its own `mode`, `on_error` and `executor`. It runs no script. */
export function judgeRules(situation: RuleSituation, { thorough = false } = {}): Finding[] {
  const gated = isGated(situation.event);
  if (!gated && situation.event.kind !== 'prompt') return [];
  const findings: Finding[] = [];
  for (const layer of situation.layers) {
    // Any clone can bring rules slow enough to outlast the agent's patience, which would turn a refusal into a pass.
    if (layer.name === 'repo' && !thorough && findings.some(isFirmRefusal)) continue;
    findings.push(...judgeLayer(layer, situation));
  }
  // A failure never blocks a prompt.
  return gated ? findings : findings.map((finding) => (finding.failure ? { ...finding, suppressed: true } : finding));
}
