// Exceptions and overrides. Neither is signed, so each counts only as far as the rule that was hit allows.
import { durationMs } from '../../schema/common.ts';
import { MAX_TARGETS, type Target } from '../../schema/exception.ts';
import type { CompiledRule } from '../../schema/policy.ts';
import type { LayerName } from '../../schema/record.ts';
import { attempt } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import { shellQuote } from '../base/shell-quote.ts';
import { type HitTarget, needsOf } from '../rules/hit-targets.ts';
import type { Subject } from '../rules/rule-set.ts';

export interface Exemption {
  by: 'exception' | 'override';
  id: string;
  rule: string;
  from: number;
  until: number;
  /** Both are set for a narrow one. */
  only?: readonly Target[];
  covers?: (target: HitTarget) => boolean;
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

/** What a refusal was about, for a later request. Without targets, only the whole rule can be lifted. */
export interface RefusedTargets {
  id: string;
  targets: HitTarget[];
}

/**
 * The exemption that lets a call pass a rule, or else what the call still lacks one for. Narrow ones add up, and
 * must together cover all that the rule objects to. Without a subject, only a whole one counts.
 */
export function weighExemptions(
  exemptions: readonly Exemption[],
  rule: CompiledRule,
  layer: LayerName,
  now: number,
  subject: Subject | undefined,
): { exemption?: Exemption | undefined; refused?: RefusedTargets } {
  const running = exemptions.filter((exemption) => exemption.from <= now && now < endOf(exemption, rule, layer));
  const whole = running.find(({ only }) => !only);
  if (whole) return { exemption: whole };
  if (!allows(rule, layer, 'exception') && !allows(rule, layer, 'override')) return {};
  const needs = (subject && attempt(() => needsOf(rule, subject))) ?? [];
  const covering = needs.map((need) => running.find(({ covers }) => covers && need.some(covers)));
  const lacking = needs.filter((_, index) => !covering[index]).map(([target]) => target);
  if (needs.length > 0 && lacking.length === 0) return { exemption: covering[0] };
  const targets = lacking.length <= MAX_TARGETS ? lacking : [];
  return { refused: { id: sha256(JSON.stringify([rule.id, targets])).slice(0, 8), targets } };
}

/** For a refusal: how to get the rule lifted. */
export function howToAppeal(rule: CompiledRule, layer: LayerName, refused?: RefusedTargets): string | undefined {
  const max = rule.exceptions?.max;
  const isNarrow = refused !== undefined && refused.targets.length > 0;
  const extent = isNarrow ? ` --refusal ${refused.id}` : refused ? ' --whole-rule' : '';
  const words = `${shellQuote(rule.id)} --reason "WHY"${extent}`;
  const lift = `${isNarrow ? 'allow just this' : 'lift this rule'} for up to ${max}`;
  if (allows(rule, layer, 'override')) {
    return `The user can ${lift}, in a terminal of their own: holdgate override ${words}`;
  }
  if (!allows(rule, layer, 'exception')) return undefined;
  return `An approver can ${lift}. To ask: holdgate exception request ${words}`;
}
