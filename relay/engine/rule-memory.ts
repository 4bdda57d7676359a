// Judges rules that use `after`, `state` or `limit`, given what a session has done. It stores nothing itself.
import * as v from 'valibot';
import { listed, type Match, partsOf } from '../../schema/match.ts';
import type { CompiledPolicy, CompiledRule } from '../../schema/policy.ts';
import { cached } from '../base/cached.ts';
import { lazy } from '../base/lazy.ts';
import type { Step } from '../effects/step.ts';
import { countTowardsLimit } from '../rules/limit-count.ts';
import { type Memory, movedSteps } from '../rules/memory-tests.ts';
import { createRuleSet, type Hit, type RuleSet, type Subject } from '../rules/rule-set.ts';
import { fileChanges } from './file-changes.ts';
import { completionSettings, EVIDENCE_FOR, Evidence, shownByCall, shownWithinCall } from './indicators.ts';

const traceEntries = {
  /** The names of the `after` matches that have run. */
  ran: v.array(v.string()),
  /** How much of each limit is used, by rule id. */
  counts: v.array(v.tuple([v.string(), v.number()])),
};

/** All that one policy keeps of a session. Its size depends on the policy, and not on the number of calls. */
export const Remembered = v.object({
  ...traceEntries,
  shown: Evidence,
  /** Calls that wait for a person's answer. Until the turn ends, each holds its place under the limits in `holds`. */
  asked: v.array(v.object({ ...traceEntries, call: v.string(), holds: v.array(v.string()) })),
});
export type Remembered = v.InferOutput<typeof Remembered>;

export const NOTHING_REMEMBERED: Remembered = { ran: [], counts: [], shown: {}, asked: [] };

/** What a call adds to the memory if it runs. */
export type Trace = Pick<Remembered, 'ran' | 'counts'>;

export interface Past {
  /** Throws when the memory cannot be read. */
  remembered(): Remembered;
  isTreeClean(): boolean;
}

export const NO_PAST: Past = { remembered: () => NOTHING_REMEMBERED, isTreeClean: () => true };

type Policy = Pick<CompiledPolicy, 'rules'> & Partial<Pick<CompiledPolicy, 'ops'>>;

interface Watch {
  rule: CompiledRule;
  after: Match;
  /** The rule's id and the match's place in it, which a new release of the rule keeps. */
  name: string;
  /** It is not under a `not`, so forgetting it would let calls through. */
  restricts: boolean;
}

interface Plan {
  watches: Watch[];
  /** The watches' matches as rules. Their limit only makes each hit list all of its steps. */
  watchers: Map<Match, RuleSet>;
  usesState: boolean;
  hasLimits: boolean;
}

function* aftersIn(match: Match, restricts = true): Generator<Pick<Watch, 'after' | 'restricts'>> {
  for (const after of listed(match.after)) yield { after, restricts };
  for (const part of [match.after, match.any, match.all].flatMap(listed)) yield* aftersIn(part, restricts);
  for (const part of listed(match.not)) yield* aftersIn(part, !restricts);
}

const setOf = (match: Match): RuleSet => createRuleSet([{ id: '', action: 'warn', reason: '', match, limit: 1 }]);

const plans = new WeakMap<Policy['rules'], Plan>();

export function planOf({ rules }: Policy): Plan {
  return cached(plans, rules, () => {
    const watches = rules.flatMap((rule) =>
      [...aftersIn(rule.match)].map((one, place) => ({ ...one, rule, name: `${rule.id}#${place}` })),
    );
    const matches = [...rules.map(({ match }) => match), ...watches.map(({ after }) => after)];
    return {
      watches,
      watchers: new Map(watches.map(({ after }) => [after, setOf(after)])),
      usesState: matches.flatMap(partsOf).some(({ state }) => state),
      hasLimits: rules.some(({ limit }) => limit),
    };
  });
}

export function usesMemory(policy: Policy): boolean {
  const { watches, usesState, hasLimits } = planOf(policy);
  return usesState || hasLimits || watches.length > 0;
}

const countIn = ({ counts }: Trace, id: string): number => counts.find(([rule]) => rule === id)?.[1] ?? 0;

export const usedOf = (remembered: Remembered, id: string): number =>
  remembered.asked.reduce((sum, one) => sum + (one.holds.includes(id) ? countIn(one, id) : 0), countIn(remembered, id));

export function withTrace(remembered: Remembered, { ran, counts }: Trace): Remembered {
  const sums = counts.map(([id, count]): [string, number] => [id, countIn(remembered, id) + count]);
  return {
    ...remembered,
    ran: [...new Set([...remembered.ran, ...ran])],
    counts: [...new Map([...remembered.counts, ...sums])],
  };
}

function memoryOf(policy: Policy, subject: Subject, past: Past): Memory & { firstStep(after: Match): number } {
  const { watches, watchers } = planOf(policy);
  const steps = 'call' in subject ? subject.steps : [];
  const within = lazy(() => ('call' in subject ? shownWithinCall(subject, completionSettings(policy)) : undefined));
  const firsts = new Map<Match, number>();

  function hitOf(after: Match, changed: Partial<Subject> = {}): Hit | undefined {
    const [hit] = watchers.get(after)?.match({ ...subject, memory, ...changed } as Subject) ?? [];
    if (hit?.error !== undefined) throw hit.error;
    return hit;
  }

  /** A step reads before it does anything else, so `curl -d @FILE URL` sends after it has read. */
  function matchesByReading(after: Match, index: number): boolean {
    const step = steps[index];
    if (!step?.paths.some(({ access }) => access === 'read')) return false;
    const paths = step.paths.filter(({ access }) => access !== 'read');
    const doesMore = step.run !== undefined || step.hosts.length > 0 || paths.length > 0;
    const isUpload = 'call' in subject && /upload|send/i.test(subject.call.tool);
    return (
      (doesMore || isUpload) && !hitOf(after, { steps: [{ ...step, paths }], memory: movedSteps(memory, () => index) })
    );
  }

  const memory: ReturnType<typeof memoryOf> = {
    firstStep(after) {
      if (!firsts.has(after)) {
        const hit = hitOf(after);
        firsts.set(after, hit ? Math.max(0, steps.indexOf(hit.steps?.[0] as Step)) : Number.POSITIVE_INFINITY);
      }
      return firsts.get(after) as number;
    },
    hasRun(after, index) {
      const first = memory.firstStep(after);
      if (first < index || (first === index && matchesByReading(after, index))) return true;
      return watches.some((watch) => watch.after === after && past.remembered().ran.includes(watch.name));
    },
    holds(indicator, index) {
      if (indicator === 'tree_clean') return fileChanges(steps.slice(0, index)).length === 0 && past.isTreeClean();
      const key = EVIDENCE_FOR[indicator];
      return within()?.(index)[key] ?? past.remembered().shown[key] === true;
    },
  };
  return memory;
}

const counters = new WeakMap<CompiledRule, RuleSet>();

function countOf({ rule, steps = [] }: Hit, subject: Subject, memory: Memory, most: number): number {
  if (!('call' in subject)) return 1;
  const counter = cached(counters, rule, () => setOf(rule.match));
  return countTowardsLimit(rule.match, steps, {
    disk: subject.world.disk,
    most,
    matches(step, effect) {
      const pinned = movedSteps(memory, () => subject.steps.indexOf(step));
      return counter.match({ ...subject, memory: pinned, steps: [{ ...step, paths: [effect] }] }).length > 0;
    },
  });
}

export interface Judged {
  /** As it was judged, with the session's memory. */
  subject?: Subject;
  hits: Hit[];
  /** Absent when the call adds nothing to the memory. */
  trace?: Trace & {
    /** The rules whose limit the call was found to be within. */
    within: CompiledRule[];
  };
}

/** `rules` is the policy's own set. A rule with a limit gives no hit while the call is within it. */
export function judgeWithMemory(policy: Policy, rules: RuleSet, subject: Subject, past: Past): Judged {
  if (!usesMemory(policy)) return { hits: rules.match(subject) };
  const memory = memoryOf(policy, subject, past);
  const hits: Hit[] = [];
  const [ran, counts, within] = [[] as string[], new Map<string, number>(), [] as CompiledRule[]];

  for (const hit of rules.match({ ...subject, memory })) {
    const { rule } = hit;
    if (rule.limit === undefined || hit.error !== undefined) {
      hits.push(hit);
      continue;
    }
    try {
      const used = usedOf(past.remembered(), rule.id);
      const count = countOf(hit, subject, memory, rule.limit);
      counts.set(rule.id, Math.max(count, counts.get(rule.id) ?? 0));
      if (used + count <= rule.limit) within.push(rule);
      else hits.push({ ...hit, evidence: `${hit.evidence}; ${used} of the session's ${rule.limit} are used` });
    } catch (error) {
      hits.push({ rule, evidence: '', error });
    }
  }

  for (const { rule, after, name, restricts } of planOf(policy).watches) {
    try {
      if (Number.isFinite(memory.firstStep(after)) && !past.remembered().ran.includes(name)) ran.push(name);
    } catch (error) {
      // A call that cannot be remembered would turn the rule off for the rest of the session.
      if (restricts && !hits.some((hit) => hit.rule === rule)) hits.push({ rule, evidence: '', error });
    }
  }
  const trace = { ran, counts: [...counts], within };
  return { subject: { ...subject, memory }, hits, ...(ran.length + counts.size > 0 && { trace }) };
}

/** A session that is only imagined, for examples, `explain` and backtests. It keeps its memory to itself. */
export class ImaginedSession implements Past {
  readonly #policy: Policy;
  readonly #rules: RuleSet;
  #remembered = NOTHING_REMEMBERED;
  #isTreeClean = true;

  constructor(policy: Policy, rules: RuleSet) {
    this.#policy = policy;
    this.#rules = rules;
  }

  remembered = (): Remembered => this.#remembered;
  isTreeClean = (): boolean => this.#isTreeClean;

  /** Judges a call, and takes it to run unless a rule denies it. Unless it `failed`, its tests pass. */
  play(subject: Subject, failed = false): Hit[] {
    const { hits, trace } = judgeWithMemory(this.#policy, this.#rules, subject, this);
    if (hits.some(({ rule }) => rule.action === 'deny' && rule.mode !== 'observe')) return hits;
    if (trace) this.#remembered = withTrace(this.#remembered, trace);
    if (!('call' in subject) || !planOf(this.#policy).usesState) return hits;
    const shown = shownByCall(subject, completionSettings(this.#policy), failed ? { failed } : undefined);
    this.#remembered = { ...this.#remembered, shown: { ...this.#remembered.shown, ...shown } };
    for (const step of subject.steps) {
      if (step.run?.program === 'git' && step.run.operands[0] === 'commit') this.#isTreeClean = true;
      else if (fileChanges([step]).length > 0) this.#isTreeClean = false;
    }
    return hits;
  }
}
