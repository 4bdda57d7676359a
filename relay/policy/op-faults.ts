import { isDeepStrictEqual } from 'node:util';
import { CALL_SETTINGS } from '../../schema/ops/completion.ts';
import { SCORER } from '../../schema/ops/prompts.ts';
import type { Ops } from '../../schema/ops.ts';
import { type Fault, matchFaults } from './match-faults.ts';
import { quoted } from './problems.ts';
import type { KeyPath } from './read-document.ts';

type Settings = Record<string, unknown>;

/** Settings that are well formed and yet would have no effect. */
export function* opFaults({ completion, prompt_gate, intent_brief }: Ops, at: KeyPath): Generator<Fault> {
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
