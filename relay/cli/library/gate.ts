// Judges and runs commands for other programs. `holdgate gate`, `run`, `emit` and the library all call this class.
import { randomUUID } from 'node:crypto';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Agent } from '../../agents/agent.ts';
import { claudeCode } from '../../agents/claude-code/index.ts';
import { type GenericAnswer, program } from '../../agents/generic/index.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import { isActive, type Layer } from '../../engine/layer.ts';
import type { HookCall } from '../../hook/call.ts';
import { type Handled, HookHandler } from '../../hook/handler.ts';
import { spawnRelayOnce } from '../../hook/spawn.ts';
import { fileStamp } from '../../host/files.ts';
import { type Home, homeAt } from '../../host/home.ts';
import type { Installation } from '../../host/installation.ts';
import { createLog, type Log } from '../../host/log.ts';
import { callersEnv } from '../../host/node-settings.ts';
import { hasRelay } from '../../host/relay-files.ts';
import { OP_TABLES, OPS } from '../../ops/index.ts';
import { notify } from '../../ops/notify/index.ts';
import type { Layers } from '../../policy/layers.ts';
import { createNameMatcher } from '../../rules/name-matcher.ts';
import { pruneWhenDue, StoreHandle } from '../../store/store-handle.ts';
import { CANNOT_RUN, type ChildOptions, type Ending, notStarted, runChild } from './child.ts';
import { failureReason } from './guard-failure.ts';
import type { Call, Decision, Gate, GateEvent, GateOptions, RunOptions, RunResult, Variables } from './types.ts';

const BUSY_TIMEOUT_MS = 500;

const EMITTED_EVENTS = ['task_complete', 'gear_stage_complete', 'gear_complete', 'reject'] as const;

interface Watchers extends Pick<ChildOptions, 'onStart'> {
  /** Called before the command starts. */
  onAllowed?(decision: Decision): void;
  /** Starts the command in another way, such as in a sandbox. */
  start?(argv: readonly string[], options: ChildOptions, layers: readonly Layer[]): Promise<Ending>;
}

/** Each policy's `remove_env` is matched separately, so that one policy's `!NAME` cannot keep what another removes. */
function withoutCredentials(env: NodeJS.ProcessEnv, layers: readonly Layer[]): NodeJS.ProcessEnv {
  const matchers = layers.filter(isActive).map(({ policy }) => createNameMatcher(policy.run?.remove_env ?? []));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !matchers.some((matches) => matches(name))));
}

/** Refuses every call unless a trusted policy is set. Any clone can bring a policy, so an untrusted one is not enough. */
function needingPolicy(layers: Layers): Layers {
  const { fleet, user, repo, enrolled } = layers;
  if (fleet || user || (repo && (!isActive(repo) || repo.trusted))) return layers;
  const problem = repo
    ? `The only policy is ${repo.path}, which is not trusted. Read it, then run \`holdgate trust\`.`
    : `No policy is set. Run ${enrolled ? '`holdgate sync`' : '`holdgate policy use FILE` or `holdgate join CODE`'}.`;
  return { ...layers, all: [{ name: 'user', problem, onError: 'deny', isAbsent: true }, ...layers.all] };
}

export class ProgramGate implements Gate {
  readonly #home: Home;
  readonly #cwd: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #session: string;
  readonly #installation: Installation;
  readonly #store: StoreHandle;
  readonly #log: Log;
  readonly #calls: HookHandler;
  readonly #events: HookHandler;
  readonly #claudeEvents: HookHandler;

  constructor({ home, cwd = '.', env = process.env, session }: GateOptions, installation: Installation) {
    this.#home = homeAt(resolve(home || env.HOLDGATE_HOME || join(env.HOME || homedir(), '.holdgate')));
    this.#cwd = resolve(cwd);
    this.#env = env;
    this.#session = session ?? randomUUID();
    this.#installation = installation;
    this.#store = new StoreHandle(this.#home, BUSY_TIMEOUT_MS);
    this.#log = createLog(this.#home.log);
    const parts = { home: this.#home, store: this.#store, log: this.#log, now: Date.now, installation };
    // Calls run only the notify op, because the other ops need an agent's session.
    this.#calls = new HookHandler({ ...parts, ops: [notify], adjust: needingPolicy });
    this.#events = new HookHandler({ ...parts, ops: OPS });
    // Every op runs, since a settings hook that delivers the same event may be given this handler's stored answer.
    this.#claudeEvents = new HookHandler({ ...parts, ops: OPS, adjust: needingPolicy });
  }

  async check(call: Call): Promise<Decision> {
    return (await this.#judge(call)).decision;
  }

  async run(words: readonly string[], options: RunOptions & Watchers = {}): Promise<RunResult> {
    if (!Array.isArray(words)) throw new TypeError('run takes a list of words, such as ["npm", "test"].');
    // The list is copied, so that the caller cannot change the command after it has been judged.
    const argv = [...words];
    const { gear, stage } = options;
    const { decision, layers } = await this.#judge({ command: argv, gear, stage });
    if (!decision.allowed) return { ...decision, ...notStarted(CANNOT_RUN, null) };

    options.onAllowed?.(decision);
    const childOptions = {
      ...options,
      cwd: this.#cwd,
      env: withoutCredentials(callersEnv(this.#env), layers),
    };
    const ending = await (options.start?.(argv, childOptions, layers) ?? runChild(argv, childOptions));
    if (gear && stage) {
      await this.emit({ event: 'gear_stage_complete', gear, stage, exit_code: ending.exitCode }).catch((error) =>
        this.#log(`The end of a stage cannot be reported: ${messageOf(error)}`),
      );
    }
    return { ...decision, ...ending };
  }

  async emit(given: GateEvent): Promise<void> {
    if (!EMITTED_EVENTS.includes(given.event)) throw new UserError(`An event is one of ${EMITTED_EVENTS.join(', ')}.`);
    const { event } = await this.#send(this.#events, given);
    if (event.kind === 'unreadable') throw new UserError(`${given.event} was not emitted: ${event.problem}.`);
  }

  /** Answers a hook event of the Claude Agent SDK as the relay would, except that any failure denies the call. */
  async answerClaude(event: string, payload: unknown, env: Variables): Promise<object> {
    let failed: object | undefined;
    const adapter: Agent = {
      ...claudeCode,
      failsClosed: true,
      answer(outcome, answered, violations = []) {
        const answer = claudeCode.answer(outcome, answered, violations);
        failed = violations.some(({ failure, suppressed }) => failure && !suppressed) ? answer : undefined;
        return answer;
      },
    };
    const { answer } = await this.#deliver(this.#claudeEvents, { adapter, wiredFor: event, env }, payload);
    // If a settings hook was first, the stored answer is that hook's, which may have let a failure pass.
    return failed ?? JSON.parse(answer);
  }

  close(): void {
    this.#store.close();
  }

  async #judge(call: Call): Promise<{ decision: Decision; layers: readonly Layer[] }> {
    try {
      const { gear, stage } = call;
      if ('command' in call && call.command === '') throw new Error('the command is empty');
      const tool =
        'command' in call
          ? { tool_name: 'Bash', tool_input: { command: call.command, gear, stage } }
          : { tool_name: call.tool, tool_input: call.input };
      const { answer, layers } = await this.#send(this.#calls, { event: 'tool_call', gear, stage, ...tool });
      const { decision, reason, context, meta }: GenericAnswer = JSON.parse(answer);
      const allowed = decision === 'none';
      const caveats = layers.filter(isActive).map(({ caveat }) => caveat);
      const notice = [...caveats, meta.notice].filter(Boolean).join('\n');
      return { decision: { allowed, reason, rules: meta.rules, context, notice }, layers };
    } catch (error) {
      const reason = failureReason(error);
      return { decision: { allowed: false, reason, rules: [], context: '', notice: '' }, layers: [] };
    }
  }

  #send(handler: HookHandler, fields: object): Promise<Handled> {
    const caller = { adapter: program, wiredFor: undefined, env: this.#env };
    return this.#deliver(handler, caller, { session_id: this.#session, ...fields });
  }

  async #deliver(
    handler: HookHandler,
    caller: Pick<HookCall, 'adapter' | 'wiredFor' | 'env'>,
    payload: unknown,
  ): Promise<Handled> {
    const handled = await handler.handle({
      ...caller,
      callId: randomUUID(),
      cwd: this.#cwd,
      payload: Buffer.from(JSON.stringify(payload)),
    });
    pruneWhenDue(this.#store, this.#log, OP_TABLES);
    this.#keepInSync();
    // Notify handlers start on the next turn of the event loop, so wait for it: the caller may exit right after this.
    await nextTurn();
    return handled;
  }

  /** On a machine that no agent uses, nothing else would fetch releases or send records. */
  #keepInSync(): void {
    const home = this.#home;
    try {
      if (this.#env.HOLDGATE_NO_RELAY || !fileStamp(home.enrolment) || hasRelay(home)) return;
      spawnRelayOnce(home, this.#installation);
    } catch (error) {
      this.#log(`The relay cannot be started: ${messageOf(error)}`);
    }
  }
}
