// Settings of ops and of a team's pack rules that are well formed, and yet are not allowed or have no effect.

import { isDeepStrictEqual } from 'node:util';
import { CALL_SETTINGS } from '../../schema/ops/completion.ts';
import { SCORER } from '../../schema/ops/prompts.ts';
import type { Ops } from '../../schema/ops.ts';
import type { CompiledRule, Section } from '../../schema/policy.ts';
import { quoted } from '../base/text.ts';
import { type Fault, matchFaults } from './match-faults.ts';
import type { KeyPath } from './read-document.ts';

type Settings = Record<string, unknown>;

/** Settings that are well formed and yet would have no effect. */
export function* opFaults({ completion, prompt_gate, intent_brief, knowledge }: Ops, at: KeyPath): Generator<Fault> {
  if (knowledge?.share_between && !knowledge.share) {
    yield { path: [...at, 'knowledge', 'share_between'], message: 'It has no effect without "share: repo".' };
  }
  for (const key of CALL_SETTINGS) if (completion) yield* matchFaults(completion[key], [...at, 'completion', key]);
  for (const key of Object.keys(SCORER) as (keyof typeof SCORER)[]) {
    if (!prompt_gate?.[key] || !intent_brief?.[key] || isDeepStrictEqual(prompt_gate[key], intent_brief[key])) continue;
    const message = `"prompt_gate" sets ${quoted(key)} too, and the two share one scorer. Set it in one of them.`;
    yield { path: [...at, 'intent_brief', key], message };
  }
}

function isNoLooser(key: string, shared: unknown, team: unknown): boolean {
  if (key === 'enabled') return team !== false;
  if (key === 'mode') return team !== 'observe' || shared === 'observe';
  if (key === 'strict') return team === true || shared !== true;
  return isDeepStrictEqual(shared, team);
}

/** A team's settings replace those that everybody has, so they must be the same or stricter. */
export function* teamOpFaults(everybody: Ops, team: Ops, at: KeyPath): Generator<Fault> {
  for (const [name, own = {}] of Object.entries(team) as [string, Settings | undefined][]) {
    const shared = (everybody as Record<string, Settings | undefined>)[name];
    if (!shared || shared.enabled === false) continue;
    const differing = Object.keys({ ...shared, ...own }).filter((key) => !isNoLooser(key, shared[key], own[key]));
    if (differing.length === 0) continue;
    yield {
      path: [...at, name],
      message:
        `Everybody has ${quoted(name)}, and a team can only tighten it, with "mode: enforce" or "strict: true". ` +
        `Give ${differing.map((key) => quoted(key)).join(', ')} as everybody has it.`,
    };
  }
}

type RuleSettings = Pick<CompiledRule, 'action' | 'mode' | 'on_error' | 'exceptions' | 'except_teams'>;

/** How strict a rule is in each setting. A higher number is stricter. */
const STRICTNESS: Record<keyof RuleSettings, (rule: RuleSettings) => number> = {
  action: ({ action }) => ['warn', 'ask', 'deny'].indexOf(action),
  mode: ({ mode }) => Number(mode !== 'observe'),
  on_error: ({ on_error }) => ['allow', undefined, 'deny'].indexOf(on_error),
  exceptions: ({ exceptions }) => ['user', 'approver', undefined].indexOf(exceptions?.by),
  except_teams: ({ except_teams = [] }) => -except_teams.length,
};

const looserIn = (rule: RuleSettings, other: RuleSettings): string[] =>
  Object.entries(STRICTNESS).flatMap(([key, strictness]) => (strictness(rule) < strictness(other) ? [key] : []));

/** A team's copy of a pack rule is judged beside everybody's, so a change that only loosens it has no effect. */
export function* teamPackFaults(
  { pack_rules: changes = {} }: Section,
  shipped: readonly CompiledRule[],
  everybody: readonly CompiledRule[],
  at: KeyPath,
): Generator<Fault> {
  for (const [id, { enabled = true, ...settings }] of Object.entries(changes)) {
    const [original, shared] = [shipped, everybody].map((rules) => rules.find((rule) => rule.id === id));
    if (!original || !shared) continue;
    const own = { ...original, ...(enabled && settings) } as RuleSettings;
    // Switching the team's copy off is how a team keeps a rule as it was softened for everybody.
    if (looserIn(shared, own).length > 0) continue;
    const loosened = enabled ? looserIn(own, shared).filter((key) => key in settings) : ['enabled'];
    if (loosened.length === 0) continue;
    yield {
      path: [...at, 'pack_rules', id],
      message:
        `Everybody has ${quoted(id)}, and a team can only tighten it, so ${loosened.map(quoted).join(', ')} would have no effect. ` +
        'Loosen it for everybody, and name its pack in the teams that keep it.',
    };
  }
}
