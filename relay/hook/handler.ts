import { appendFileSync, readFileSync } from 'node:fs';
import type { FleetRecord } from '../../schema/record.ts';
import { createLayerLoader } from '../agents/policy.ts';
import { attempt, Conflict, isDamage, messageOf } from '../base/errors.ts';
import type { Step } from '../effects/step.ts';
import { StepCache } from '../effects/step-cache.ts';
import type { World } from '../effects/world.ts';
import type { Changes } from '../engine/changes.ts';
import type { Event } from '../engine/event.ts';
import type { Op, Situation } from '../engine/op.ts';
import { runPipeline } from '../engine/pipeline.ts';
import { replaceFile } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import type { Installation } from '../host/installation.ts';
import type { Log } from '../host/log.ts';
import { readExemptions } from '../policy/exemption-files.ts';
import type { LayerLoader, Layers } from '../policy/layers.ts';
import { rememberRefused } from '../policy/refused-targets.ts';
import type { Placed } from '../store/deliveries.ts';
import type { Commit } from '../store/store.ts';
import type { StoreHandle } from '../store/store-handle.ts';
import { callIdOf, type HookCall, readCall, worldOf } from './call.ts';
import { traceOf } from './call-trace.ts';
import { commitOf } from './commit.ts';
import { echoOf, placeDelivery } from './echoes.ts';
import { countRefusal } from './refusals.ts';
import { putCommandOnPath, servicesFor } from './services.ts';

const MAX_LINES = 500;
/** Trimming well below the limit makes rewrites rare. Each one makes `tail -F` print the file again. */
const KEPT_LINES = 400;

/** A copy of the newest rejects as JSON Lines, for tail and jq. The store has them all. */
function appendRejects(path: string, rejects: readonly FleetRecord[]): void {
  appendFileSync(path, rejects.map((reject) => `${JSON.stringify(reject)}\n`).join(''), { mode: 0o600 });
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  if (lines.length > MAX_LINES) replaceFile(path, `${lines.slice(-KEPT_LINES).join('\n')}\n`);
}

/** A tool that no agent has. `doctor` calls it to see a refusal come back, whatever the policy. */
export const PROBE_TOOL = 'HoldgateProbe';

/** A conflict means that another event committed first, so the event is judged again. Two in a row are rare. */
const MAX_RETRIES = 5;

export interface Handled {
  /** One line of JSON. */
  answer: string;
  event: Event;
  /** There is something new in the outbox. */
  queued: boolean;
  /** The policies that judged it. */
  layers: Layers['all'];
  isRefused?: boolean;
}

export interface HookParts {
  home: Home;
  store: StoreHandle;
  ops: readonly Op[];
  now(): number;
  log: Log;
  /** Needed where the running program is not Holdgate's own command. */
  installation?: Installation;
  /** The store's file is damaged. */
  onDamage?(cause: string): void;
  /** Changes which policies judge. */
  adjust?(layers: Layers, world: World): Layers;
}

/** Reads an event, runs the pipeline, commits the result and answers. The relay and the fallback both use it. */
export class HookHandler {
  readonly #parts: HookParts;
  readonly layers: LayerLoader;
  readonly #steps = new StepCache();
  /** Keyed by call id, so that a caller that times out and asks again does not run a slow check twice. */
  readonly #underWay = new Map<string, Promise<Handled>>();

  constructor(parts: HookParts) {
    this.#parts = parts;
    this.layers = createLayerLoader(parts.home);
  }

  handle(sent: HookCall): Promise<Handled> {
    const { home, store, now } = this.#parts;
    const { call, event, identity } = readCall(sent, { wiredFor: sent.wiredFor, home, env: sent.env });
    if (!identity) return this.#decideOnce(call, event, callIdOf(call, event));
    return this.#handleShared(call, event, placeDelivery(sent, event, identity, store, now()));
  }

  /** An echo that overtakes the first is judged too, but under the same id, so only one of them is stored. */
  async #handleShared(call: HookCall, event: Event, { judgedAs, isEcho }: Placed): Promise<Handled> {
    const { store } = this.#parts;
    if (!isEcho) {
      const handled = await this.#decideOnce(call, event, judgedAs);
      if (handled.isRefused) attempt(() => store.get().deliveries.markRefused(call.callId));
      return handled;
    }
    const answer = attempt(() => store.get().deliveries.answerTo(judgedAs));
    const first = answer
      ? { answer, event, queued: false, layers: [] }
      : await this.#decideOnce({ ...call, answerEarly: undefined }, event, judgedAs);
    return { ...first, answer: echoOf(first.answer) };
  }

  #decideOnce(call: HookCall, event: Event, callId: string): Promise<Handled> {
    const { ops } = this.#parts;
    const handled =
      this.#underWay.get(callId) ??
      this.#decide({ ...call, callId }, event, ops, MAX_RETRIES).finally(() => this.#underWay.delete(callId));
    this.#underWay.set(callId, handled);
    return handled;
  }

  async #decide(
    call: HookCall,
    event: Event,
    ops: readonly Op[],
    retries: number,
    cannotRemember = false,
  ): Promise<Handled> {
    const { home, store, installation, adjust } = this.#parts;
    const { adapter, env } = call;
    if (event.kind === 'tool_call' && event.call.tool === PROBE_TOOL) {
      const verdict = {
        action: 'deny',
        reason: `${PROBE_TOOL} answered by process ${process.pid} for ${home.root}`,
      } as const;
      return { answer: JSON.stringify(adapter.answer({ verdict }, event)), event, queued: false, layers: [] };
    }

    const world = worldOf({ adapter, env, cwd: event.cwd ?? call.cwd, projectDir: event.projectDir }, home);
    const loaded = await this.layers.load(world.roots);
    const layers = adjust?.(loaded, world) ?? loaded;
    const now = this.#parts.now();
    const services = servicesFor({ home, store, env, world, session: event.session, installation });
    let steps: readonly Step[] | undefined;
    const findSteps = 'call' in event ? this.#steps.lazySteps(event.call, world) : (): Step[] => [];
    const situation: Situation = {
      event,
      world,
      now,
      services,
      layers: layers.all,
      unattended: Boolean(env.HOLDGATE_EXECUTOR || env.PILOT_EXECUTOR),
      failsClosed: adapter.failsClosed,
      exemptions: () => readExemptions(home, now),
      steps: () => (steps ??= findSteps()),
      cannotRemember,
      recall: (key) => services.store().recall(event.session, key),
    };
    const result = await runPipeline(situation, ops);

    if (event.kind === 'session_start') putCommandOnPath(services, result.changes);
    countRefusal(result);

    const commit = commitOf(call, event, world, layers, result, now, steps ?? []);
    const rejects = commit.records.map(({ record }) => record).filter(({ kind }) => kind === 'reject');
    if (rejects.length > 0) result.changes.afterCommit(() => appendRejects(home.rejects, rejects));
    for (const { rule, refused, suppressed } of result.violations) {
      if (!rule || !refused || suppressed) continue;
      const shared = commit.records.some(({ record, upload }) => upload && record.kind === 'reject' && record.evidence);
      result.changes.afterCommit(() => rememberRefused(home, { ...refused, rule, at: now, shared }));
    }
    const { records, writes, effects, isBinding } = result.changes;
    // Nothing in the commit can change such an answer, so the agent need not wait for the disk.
    if (!result.outcome.verdict && !isBinding && records.length + writes.length + effects.length === 0)
      call.answerEarly?.(commit.answer);
    Object.assign(commit, traceOf(call, situation, layers, result));
    const committed = this.#commit(commit);
    if (committed === 'conflict' && retries > 0) return this.#decide(call, event, ops, retries - 1, cannotRemember);
    const isStored = typeof committed === 'object';
    // A call that is not remembered would slip past a limit or an `after`, so `on_error` decides it.
    if (!isStored && isBinding) return this.#decide(call, event, ops, 0, true);
    // A hold that is not counted would never reach its cap.
    if (!isStored && result.outcome.verdict?.action === 'hold') return this.#decide(call, event, [], 0);
    const { answer, first } = isStored
      ? committed
      : {
          answer: commit.answer,
          first: (commit.records.length === 0 && !commit.activity) || store.keepForLater(commit),
        };
    if (first) this.#runEffects(result.changes);
    const { outcome, violations } = result;
    // The stored answer has no tool's output in it, so one that replaces the output is made afresh.
    const given = outcome.output === undefined ? answer : JSON.stringify(adapter.answer(outcome, event, violations));
    const queued = commit.records.some(({ upload }) => upload);
    return { answer: given, event, queued, layers: layers.all, isRefused: outcome.verdict?.action === 'deny' };
  }

  #commit(commit: Commit): { answer: string; first: boolean } | 'conflict' | 'failed' {
    const { store, log } = this.#parts;
    for (const { op, problem } of commit.opFailures ?? []) log(`${op} failed: ${problem}`);
    try {
      return store.get().commit(commit);
    } catch (error) {
      if (error instanceof Conflict) return 'conflict';
      log(`The store cannot be written: ${messageOf(error)}`);
      if (isDamage(error)) this.#parts.onDamage?.(messageOf(error));
      return 'failed';
    }
  }

  #runEffects({ effects }: Changes): void {
    const { store, log } = this.#parts;
    for (const { op, effect } of effects) {
      try {
        effect();
      } catch (error) {
        log(`${op} failed: ${messageOf(error)}`);
        // If the store fails too, the log has the failure.
        attempt(() => store.get().noteFailure(op, messageOf(error)));
      }
    }
  }
}
