// Carries tool events to the relay over its Unix socket, and failing that through the launcher.
// The client reads a module's calls off its source, so `$` cannot leave this file and variables are named one by one.
import type { ClassicEventOf, ClassicResultOf, EngineInterface, On } from 'claude-code';
import { type Answer, answerOfFailure, answerOfLauncher, withContext, withOutput, withVerdict } from './answers.ts';
import {
  type Claim,
  claimFrom,
  LEFT_TO_LAUNCHER,
  launcherIn,
  NO_CLAIM,
  socketIn,
  wiredHome,
  withoutLauncher,
} from './ownership.ts';

/** After this the launcher is asked, which can tell a slow check from a frozen relay. The check is not run again. */
const PATIENCE_MS = 2000;
const LAUNCHER_TIMEOUT_MS = 600_000;

type Payload = { hook_event_name: string; cwd: string };
type Caller = Record<string, string | undefined>;

/** Undefined until the settings are read, and again after the client has restarted its plugins. */
let claim: Claim | undefined;
let announced: Claim | undefined;
/** Asked for once a turn, since each question to the client takes time from a call. */
let caller: Caller | undefined;
let session: string | undefined;
/** By agent id, with the lead's under ''. */
const agentTypes = new Map<string, string | undefined>();
/** The subagent behind each call that is under way. */
const actors = new Map<string, string>();

/** After a restart the launcher may still be hidden. HOLDGATE_MOD_EVENTS survives, and says for which events. */
async function recoverClaim($: EngineInterface): Promise<Claim> {
  const events = (await $.env.get('HOLDGATE_MOD_EVENTS'))?.split(' ');
  if (!events) return NO_CLAIM;
  const home =
    wiredHome(await $.settings.read({ source: 'user' })) ?? wiredHome(await $.settings.read({ source: 'local' }));
  return home ? { home, events } : NO_CLAIM;
}

/** The relay knows the announced events by their tool call's id, so one that the launcher also delivers counts once. */
async function announce($: EngineInterface): Promise<void> {
  const current = claim;
  if (!current || current === announced) return;
  // The library's guard for the SDK sets the variable too, so it is never cleared.
  if (current.events.length > 0) await $.env.set('HOLDGATE_MOD_EVENTS', current.events.join(' '));
  announced = current;
}

/** The client takes the launcher out a little after it is told to, so for a while both may deliver an event. */
async function owns($: EngineInterface, event: string, tool: string): Promise<boolean> {
  if (!claim) {
    const recovered = await recoverClaim($);
    claim ??= recovered;
  }
  await announce($);
  return claim.events.includes(event) && !LEFT_TO_LAUNCHER.test(tool);
}

/** What the launcher would find in its environment. */
async function describeCaller($: EngineInterface): Promise<Caller> {
  const { CLAUDE_PROJECT_DIR } = await $.process.hookEnv();
  return {
    CLAUDE_PROJECT_DIR,
    HOME: await $.env.get('HOME'),
    PATH: await $.env.get('PATH'),
    TMPDIR: await $.env.get('TMPDIR'),
    CLAUDE_CONFIG_DIR: await $.env.get('CLAUDE_CONFIG_DIR'),
    HOLDGATE_EXECUTOR: await $.env.get('HOLDGATE_EXECUTOR'),
    PILOT_EXECUTOR: await $.env.get('PILOT_EXECUTOR'),
    HOLDGATE_INSIDE: await $.env.get('HOLDGATE_INSIDE'),
    HOLDGATE_TASK_GUARD_MODE: await $.env.get('HOLDGATE_TASK_GUARD_MODE'),
    HOLDGATE_FILE_GUARD_MODE: await $.env.get('HOLDGATE_FILE_GUARD_MODE'),
  };
}

async function startTurn(
  $: EngineInterface,
  { session_id, agent_id, agent_type }: ClassicEventOf['classic.SessionStart' | 'classic.UserPromptSubmit'],
): Promise<void> {
  agentTypes.set(agent_id ?? '', agent_type);
  session = session_id;
  caller = undefined;
  await announce($);
}

function shown($: EngineInterface, answer: Answer): Answer {
  if (answer.systemMessage) $.ui.log(answer.systemMessage);
  return answer;
}

async function askLauncher($: EngineInterface, payload: Payload): Promise<Answer> {
  const event = payload.hook_event_name;
  const running = $.process.run([launcherIn(claim?.home ?? ''), 'claude-code', event], {
    stdin: JSON.stringify(payload),
    env: { CLAUDE_PROJECT_DIR: caller?.CLAUDE_PROJECT_DIR ?? (await $.session.root()), HOLDGATE_MOD_EVENTS: event },
    cwd: '/',
    timeoutMs: LAUNCHER_TIMEOUT_MS,
  });
  return shown($, await running.then(answerOfLauncher).catch((error) => answerOfFailure(event, error)));
}

async function askRelay($: EngineInterface, payload: Payload): Promise<Answer> {
  caller ??= await describeCaller($);
  const { hook_event_name: event, cwd } = payload;
  const call = { agent: 'claude-code', wired_for: event, call_id: crypto.randomUUID(), cwd };
  const fields = Object.entries({ ...call, ...caller, HOLDGATE_MOD_EVENTS: event });
  const { ok, status, text } = await $.http.fetch('http://relay/hook', {
    method: 'POST',
    body: fields.map(([name, value = '']) => `${name}=${value}\0`).join('') + JSON.stringify(payload),
    socketPath: socketIn(claim?.home ?? ''),
    timeoutMs: PATIENCE_MS,
  });
  if (!ok) throw new Error(`The relay answered ${status}.`);
  return shown($, JSON.parse(text));
}

const ask = ($: EngineInterface, payload: Payload): Promise<Answer> =>
  askRelay($, payload).catch(() => askLauncher($, payload));

/** Only this event comes to a plugin without the payload that a command hook gets. */
async function payloadOf($: EngineInterface, call: ClassicEventOf['classic.PreToolUse']): Promise<Payload> {
  const { tool: tool_name, tool_use_id, ...tool_input } = call;
  const agent_id = actors.get(tool_use_id);
  const [session_id, cwd] = await Promise.all([session ?? $.session.id(), $.session.cwd()]);
  if (agent_id && !agentTypes.has(agent_id)) {
    const agent = (await $.agent.list()).find(({ id }) => id === agent_id);
    agentTypes.set(agent_id, agent?.teammateId ? agent.name : agent?.type);
  }
  const actor = { agent_id, agent_type: agentTypes.get(agent_id ?? '') };
  const event = { hook_event_name: 'PreToolUse', session_id, cwd, ...actor, tool_name, tool_input, tool_use_id };
  return event;
}

async function afterTool<Result extends ClassicResultOf['classic.PostToolUseFailure']>(
  $: EngineInterface,
  event: ClassicEventOf['classic.PostToolUse' | 'classic.PostToolUseFailure'],
  otherHooks: () => Promise<Result>,
): Promise<Result> {
  if (!(await owns($, event.hook_event_name, event.tool_name))) return otherHooks();
  const [others, answer] = await Promise.all([otherHooks(), ask($, event)]);
  return withContext(
    answer.decision === 'block' ? { ...others, block: answer.reason } : withOutput(others, answer),
    answer,
  );
}

export function registerGate(on: On): void {
  on('settings.read', async (_$, e, next) => {
    const read = await next(e);
    // An older client never asks on its own behalf, and so keeps the launcher.
    if (next.origin.plugin !== 'engine' || e.source || !read.value) return read;
    // Under managed settings a user's plugin is not told of hook events.
    claim = e.layers.some(({ source }) => source === 'policy') ? NO_CLAIM : claimFrom(read.value);
    caller = undefined;
    return { value: withoutLauncher(read.value, claim) };
  });

  on('classic.SessionStart', async ($, e, next) => {
    await startTurn($, e);
    return next(e);
  });
  on('classic.UserPromptSubmit', async ($, e, next) => {
    await startTurn($, e);
    return next(e);
  });
  on('classic.SubagentStart', (_$, e, next) => {
    agentTypes.set(e.agent_id, e.agent_type);
    return next(e);
  });

  on('tool.call', { agentId: /./ }, async (_$, e, next) => {
    actors.set(e.tool_use_id, e.agentId ?? '');
    try {
      return await next(e);
    } finally {
      actors.delete(e.tool_use_id);
    }
  });

  // The other hooks run meanwhile, as they would beside the launcher.
  on('classic.PreToolUse', async ($, e, next) => {
    if (!(await owns($, 'PreToolUse', e.tool))) return next(e);
    const [others, answer] = await Promise.all([next(e), payloadOf($, e).then((payload) => ask($, payload))]);
    return withVerdict(others, answer);
  }).catch(async ($, e, next) => {
    // The client also comes here, in a fresh copy of the module, when the thread that runs plugins has died.
    if (!(await owns($, 'PreToolUse', e.tool))) return next(e);
    return withVerdict(await next(e), await askLauncher($, await payloadOf($, e)));
  });

  on('classic.PostToolUse', ($, e, next) => afterTool($, e, () => next(e))).catch(($, e, next) =>
    afterTool($, e, () => next(e)),
  );
  on('classic.PostToolUseFailure', ($, e, next) => afterTool($, e, () => next(e))).catch(($, e, next) =>
    afterTool($, e, () => next(e)),
  );
}
