import * as v from 'valibot';
import { attempt, messageOf } from '../base/errors.ts';
import { LimitError } from '../effects/limits.ts';
import { excerpt } from '../effects/redaction/redact.ts';
import { Changes } from './changes.ts';
import type { OpContext, Situation } from './op.ts';
import type { SelectedOp } from './op-selection.ts';
import { failureViolation, type Violation } from './violation.ts';

const FAILURES_KEY = 'pipeline.failures';
const MAX_FAILURES = 3;
const Failures = v.fallback(v.record(v.string(), v.number()), {});

/** What every op sees of one event. */
type Shared = Situation & Pick<OpContext<unknown>, 'ops' | 'outcome' | 'violations'>;

type Phase<T> = (context: OpContext<unknown>) => T | Promise<T>;

function withDeadline<T>(work: Promise<T>, ms: number): Promise<T> {
  const { promise: expiry, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new Error(`no answer in ${ms} ms`)), ms);
  return Promise.race([work, expiry]).finally(() => clearTimeout(timer));
}

/** Runs ops for one event under the failure rules. */
export class OpRunner {
  readonly #situation: Shared;
  readonly #changes: Changes;
  readonly #timeoutMs: number;
  readonly #failed = new Set<string>();
  #earlierFailures: Record<string, number> | undefined;

  constructor(situation: Shared, changes: Changes, timeoutMs: number) {
    this.#situation = situation;
    this.#changes = changes;
    this.#timeoutMs = timeoutMs;
  }

  async gate(selected: SelectedOp): Promise<Violation | undefined> {
    const { op, layer } = selected;
    if (!op.gate) return undefined;
    const source = { op: op.name, layer, suppressed: !this.#enforces(selected) };
    if (!op.failsClosed || this.#situation.event.kind !== 'tool_call') {
      const objection = await this.failingOpen(selected, op.gate);
      if (objection?.action === 'hold' && this.#situation.event.abilities.holds === false) return undefined;
      return objection && { ...objection, ...source };
    }
    try {
      const objection = await this.#run(selected, op.gate);
      return objection && { ...objection, ...source };
    } catch (error) {
      return failureViolation(source, layer.policy.on_error, messageOf(error));
    }
  }

  /** A failing op is skipped and reported, and after three failures is off for the session. */
  async failingOpen<T>(selected: SelectedOp, phase: Phase<T> | undefined): Promise<T | undefined> {
    const { name } = selected.op;
    if (!phase || this.#failed.has(name) || this.#failureCount(name) >= MAX_FAILURES) return undefined;
    try {
      return await this.#run(selected, phase);
    } catch (error) {
      // A call past a limit is no fault of the op's, and must not count towards switching it off.
      if (!(error instanceof LimitError)) this.#report(name, excerpt(messageOf(error), 300));
      return undefined;
    }
  }

  /** An op's requested changes are kept only if the phase finishes. */
  async #run<T>(selected: SelectedOp, phase: Phase<T>): Promise<T> {
    const { op, settings, layer } = selected;
    const asked = new Changes(op.name);
    const { remember, record, write, afterCommit, notify } = asked;
    const own = { settings, layer, enforced: this.#enforces(selected) };
    const pending = phase({ ...this.#situation, ...own, remember, record, write, afterCommit, notify });
    const result = pending instanceof Promise ? await withDeadline(pending, this.#timeoutMs) : pending;
    this.#changes.absorb(asked);
    return result;
  }

  #enforces({ enforced }: SelectedOp): boolean {
    return enforced && !this.#situation.unattended;
  }

  #failureCount(name: string): number {
    // Ops that keep no state still work without the store.
    this.#earlierFailures ??= attempt(() => v.parse(Failures, this.#situation.recall(FAILURES_KEY))) ?? {};
    return this.#earlierFailures[name] ?? 0;
  }

  #report(name: string, problem: string): void {
    this.#failed.add(name);
    this.#changes.opFailures.push({ op: name, problem });
    this.#changes.remember(FAILURES_KEY, (stored) => {
      const counts = v.parse(Failures, stored);
      return { ...counts, [name]: (counts[name] ?? 0) + 1 };
    });
    const fate = this.#failureCount(name) + 1 >= MAX_FAILURES ? 'is now off for this session' : 'was skipped';
    this.#changes.notify(`Holdgate: ${name} failed and ${fate}: ${problem}`);
  }
}
