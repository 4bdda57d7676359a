import type { CompiledPolicy, OnError } from '../../schema/policy.ts';
import { excerpt } from '../effects/redaction/redact.ts';
import type { Step } from '../effects/step.ts';
import type { Abilities, Verdict } from './event.ts';
import type { Exemption, RefusedTargets } from './exemptions.ts';
import { isActive, type Layer } from './layer.ts';
import type { Objection } from './op.ts';

/** An objection, with who made it and whether it takes effect. */
export interface Violation extends Objection {
  /** `rules`, or an op's name. */
  op: string;
  layer: Layer;
  suppressed: boolean;
  /** What suppressed it, if that was an exception, an override or a copy for undo. */
  lifted?: { by: Exemption['by'] | 'undo'; id: string } | undefined;
  /** Set when the rule lets these steps pass once all that they destroy is saved. */
  undoable?: readonly Step[] | undefined;
  /** How to get it lifted. */
  appeal?: string | undefined;
  refused?: RefusedTargets | undefined;
  /** Who answers for the rule. */
  owner?: string | undefined;
  /** The call could not be judged. */
  failure?: boolean;
  /** The objection stands only if this does not pass. Only the pipeline runs it. */
  script?: { argv: readonly string[]; timeout: string | undefined; files: CompiledPolicy['files'] };
  /** What the script printed. It is shown, and never logged. */
  output?: string;
}

const MAX_REASONS = 5;
const MAX_SHOWN_EVIDENCE = 300;

/** A tool call that could not be judged. It is logged whichever way `on_error` goes. */
export function failureViolation(
  source: Omit<Violation, keyof Objection>,
  onError: OnError,
  problem: string,
): Violation {
  return {
    ...source,
    action: 'deny',
    reason: 'It could not be checked, and the policy refuses what it cannot check.',
    evidence: problem,
    instead: 'If the call is large or deeply nested, split it. Otherwise the user can run `holdgate doctor`.',
    suppressed: source.suppressed || onError === 'allow',
    failure: true,
  };
}

export const OPENINGS = {
  deny: 'Refused by Holdgate',
  ask: 'Holdgate asks for confirmation',
  hold: 'Held by Holdgate',
  warn: 'Warning from Holdgate',
} as const;

/** Names the rule, the offending part and the way forward. */
export function describeViolation(violation: Violation): string {
  const { action, op, rule, layer, reason, evidence, instead, failure, output } = violation;
  const source = rule ? `rule ${rule}, ` : op === 'rules' ? '' : `${op}, `;
  const origin = !isActive(layer) && layer.isAbsent ? '' : ` (${source}${layer.name} policy)`;
  const contact = isActive(layer) && layer.policy.contact;
  return [
    `${OPENINGS[action]}${origin}: ${reason}`,
    evidence && `${failure ? 'Cause' : 'Matched'}: ${excerpt(evidence, MAX_SHOWN_EVIDENCE)}`,
    violation.detail,
    output && `The script said: ${output}`,
    instead && `Instead: ${instead}`,
    violation.appeal && `Exception: ${violation.appeal}`,
    violation.owner && `Rule owner: ${violation.owner}`,
    contact && `Contact: ${contact}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** With nobody to ask, the answer is no. */
export function withoutAsking(violation: Violation, abilities: Abilities, unattended: boolean): Violation {
  if (violation.action !== 'ask' || (abilities.ask && !unattended)) return violation;
  return {
    ...violation,
    action: 'deny',
    reason: `${violation.reason} This needs a person's approval, and none can be asked.`,
  };
}

/** The strictest action wins, and gives all of its reasons, so that the agent need not find them one by one. */
export function verdictOf(violations: readonly Violation[]): Verdict | undefined {
  for (const action of ['deny', 'hold', 'ask'] as const) {
    const winners = violations.filter((violation) => violation.action === action && !violation.suppressed);
    if (winners.length > 0)
      return { action, reason: winners.slice(0, MAX_REASONS).map(describeViolation).join('\n\n') };
  }
  return undefined;
}
