// Exceptions and overrides. Neither is signed, so each counts only as far as the rule that was hit allows.
import { durationMs } from '../../schema/common.ts';
import type { CompiledRule } from '../../schema/policy.ts';
import type { LayerName } from '../../schema/record.ts';
import { shellQuote } from '../base/shell-quote.ts';

export interface Exemption {
  by: 'exception' | 'override';
  id: string;
  rule: string;
  from: number;
  until: number;
}

/** An approver speaks for the fleet alone, and a user only where the rule says so. */
export function allows({ exceptions }: CompiledRule, layer: LayerName, by: Exemption['by']): boolean {
  return by === 'override' ? exceptions?.by === 'user' : exceptions !== undefined && layer === 'fleet';
}

/** When the lift stops applying to this rule. For one that it never applies to, when it began. */
export function endOf(exemption: Exemption, rule: CompiledRule, layer: LayerName): number {
  if (!rule.exceptions || exemption.rule !== rule.id || !allows(rule, layer, exemption.by)) return exemption.from;
  return Math.min(exemption.until, exemption.from + durationMs(rule.exceptions.max));
}

export const exemptionFor = (
  exemptions: readonly Exemption[],
  rule: CompiledRule,
  layer: LayerName,
  now: number,
): Exemption | undefined =>
  exemptions.find((exemption) => exemption.from <= now && now < endOf(exemption, rule, layer));

/** For a refusal: how to get the rule lifted. */
export function howToAppeal(rule: CompiledRule, layer: LayerName): string | undefined {
  const max = rule.exceptions?.max;
  const words = `${shellQuote(rule.id)} --reason "WHY"`;
  if (allows(rule, layer, 'override')) {
    return `The user can lift this rule for up to ${max}, in a terminal of their own: holdgate override ${words}`;
  }
  if (!allows(rule, layer, 'exception')) return undefined;
  return `An approver can lift this rule for up to ${max}. To ask: holdgate exception request ${words}`;
}
