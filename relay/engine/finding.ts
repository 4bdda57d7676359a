import type { CompiledPolicy, OnError } from '../../schema/policy.ts';
import type { Abilities, Verdict } from './event.ts';
import { isActive, type Layer } from './layer.ts';
import type { Lift } from './lifts.ts';
import type { Objection } from './op.ts';
import { excerpt } from './redact.ts';

/** An objection, with who made it and whether it takes effect. */
export interface Finding extends Objection {
  /** `rules`, or an op's name. */
  op: string;
  rule?: string | undefined;
  layer: Layer;
  suppressed: boolean;
  /** What suppressed it, if that was an exception or an override. */
  lifted?: Pick<Lift, 'by' | 'id'> | undefined;
  /** How to get it lifted. */
  appeal?: string | undefined;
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
export function failureFinding(source: Omit<Finding, keyof Objection>, onError: OnError, problem: string): Finding {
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
export function describeFinding(finding: Finding): string {
  const { action, op, rule, layer, reason, evidence, instead, failure, output } = finding;
  const source = rule ? `rule ${rule}, ` : op === 'rules' ? '' : `${op}, `;
  const origin = !isActive(layer) && layer.isAbsent ? '' : ` (${source}${layer.name} policy)`;
  const contact = isActive(layer) && layer.policy.contact;
  return [
    `${OPENINGS[action]}${origin}: ${reason}`,
    evidence && `${failure ? 'Cause' : 'Matched'}: ${excerpt(evidence, MAX_SHOWN_EVIDENCE)}`,
    finding.detail,
    output && `The script said: ${output}`,
    instead && `Instead: ${instead}`,
    finding.appeal && `Exception: ${finding.appeal}`,
    contact && `Contact: ${contact}`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** With nobody to ask, the answer is no. */
export function withoutAsking(finding: Finding, abilities: Abilities, unattended: boolean): Finding {
  if (finding.action !== 'ask' || (abilities.ask && !unattended)) return finding;
  return {
    ...finding,
    action: 'deny',
    reason: `${finding.reason} This needs a person's approval, and none can be asked.`,
  };
}

/** The strictest action wins, and gives all of its reasons, so that the agent need not find them one by one. */
export function verdictOf(findings: readonly Finding[]): Verdict | undefined {
  for (const action of ['deny', 'hold', 'ask'] as const) {
    const winners = findings.filter((finding) => finding.action === action && !finding.suppressed);
    if (winners.length > 0) return { action, reason: winners.slice(0, MAX_REASONS).map(describeFinding).join('\n\n') };
  }
  return undefined;
}
