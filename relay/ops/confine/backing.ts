// What `policy check` says of each rule: whether the kernel backs it, and if not, why.
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { globsForAgents, type Part, partsOfRule } from './fences.ts';

type Extent = 'yes' | 'partly' | 'no';

export interface Backing {
  rule: string;
  /** In the agent's own sandbox. */
  agent: Extent;
  /** Under `holdgate run --confine`. */
  run: Extent;
  why?: string | undefined;
}

function backingOfPart(part: Part): Omit<Backing, 'rule'> {
  if (typeof part === 'string') return { agent: 'no', run: 'no', why: part };
  const plainOnly = "an agent's settings take only plain names, without exclusions";
  if (part.kind === 'fetch') {
    const [agent, run] = [part.domains ? 'yes' : 'no', part.isAllowList ? 'yes' : 'no'] as const;
    if (run === 'no') return { agent, run, why: '`run --confine` keeps only lists of the hosts that are allowed' };
    return { agent, run, why: part.domains ? undefined : plainOnly };
  }
  if (part.isCredential) return { agent: 'no', run: 'yes', why: "the agent's tools may use a credential unseen" };
  const count = globsForAgents(part).length;
  if (count === part.globs.length) return { agent: 'yes', run: 'yes' };
  return { agent: count > 0 ? 'partly' : 'no', run: 'yes', why: plainOnly };
}

const together = (extents: Extent[]): Extent => (new Set(extents).size === 1 && extents[0]) || 'partly';

/** The rules of every team are included. */
export function backingOf(policy: CompiledPolicy): Backing[] {
  return [policy, ...Object.values(policy.teams)]
    .flatMap(({ rules }) => rules)
    .map((rule) => {
      const parts = partsOfRule(rule, policy).map(backingOfPart);
      const [agent, run] = [together(parts.map((part) => part.agent)), together(parts.map((part) => part.run))];
      return { rule: rule.id, agent, run, why: parts.find(({ why }) => why)?.why };
    });
}

export const namesConfine = (policy: CompiledPolicy): boolean =>
  [policy, ...Object.values(policy.teams)].some(({ ops }) => ops.confine && ops.confine.enabled !== false);

export function describeBacking(backings: readonly Backing[]): string[] {
  const [backed, others] = [backings.filter(isBacked), backings.filter((one) => !isBacked(one))];
  return [
    backed.length > 0 ? 'The kernel backs:' : 'The kernel backs no rule.',
    ...backed.map(
      ({ rule, agent, run, why }) =>
        `  ${rule}: agent's sandbox ${agent}, run --confine ${run}${why ? ` (${why})` : ''}`,
    ),
    ...(others.length > 0 ? ['It cannot back:'] : []),
    ...[...Map.groupBy(others, ({ why }) => why)].map(
      ([why, rules]) => `  ${[...new Set(rules.map(({ rule }) => rule))].join(', ')} (${why})`,
    ),
  ];
}

const isBacked = ({ agent, run }: Backing): boolean => agent !== 'no' || run !== 'no';
