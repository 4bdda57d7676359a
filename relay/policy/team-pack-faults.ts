import type { CompiledRule, Section } from '../../schema/policy.ts';
import type { Fault } from './match-faults.ts';
import { quoted } from './problems.ts';
import type { KeyPath } from './read-document.ts';

type Settings = Pick<CompiledRule, 'action' | 'mode' | 'on_error' | 'exceptions'>;

/** How strict a rule is in each setting. A higher number is stricter. */
const STRICTNESS: Record<keyof Settings, (rule: Settings) => number> = {
  action: ({ action }) => ['warn', 'ask', 'deny'].indexOf(action),
  mode: ({ mode }) => Number(mode !== 'observe'),
  on_error: ({ on_error }) => ['allow', undefined, 'deny'].indexOf(on_error),
  exceptions: ({ exceptions }) => ['user', 'approver', undefined].indexOf(exceptions?.by),
};

const looserIn = (rule: Settings, other: Settings): string[] =>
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
    const own = { ...original, ...(enabled && settings) } as Settings;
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
