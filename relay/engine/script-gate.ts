import { durationMs } from '../../schema/common.ts';
import { DEFAULT_SCRIPT_TIMEOUT } from '../../schema/script.ts';
import { redact } from '../effects/redaction/redact.ts';
import type { ScriptJob, ScriptResult } from '../host/scripts.ts';
import type { Event } from './event.ts';
import type { Situation } from './op.ts';
import type { Violation } from './violation.ts';

const MAX_SHOWN_OUTPUT = 1000;
const MAX_SHOWN_LINES = 20;

function argumentsOf(event: Event): string[] {
  const call = 'call' in event ? event.call : undefined;
  const command = call?.actions.find((action) => action.kind === 'shell')?.command ?? '';
  return event.within ? [event.within.gear, event.within.stage, command] : [event.agent, call?.tool ?? '', command];
}

/** The same for every agent, and a valid event for `hook --agent generic`. */
const inputOf = ({ event, world }: Situation, rule: string | undefined): string =>
  `${JSON.stringify({
    event: event.kind,
    agent: event.agent,
    session_id: event.session,
    agent_id: event.actor.id,
    agent_type: event.actor.type,
    permission_mode: event.actor.permissionMode,
    workspace_root: world.roots[0],
    cwd: world.cwd,
    rule,
    ...event.within,
    ...('call' in event && { tool_name: event.call.tool, tool_input: event.call.input }),
    ...(event.kind === 'prompt' && { prompt: event.prompt }),
  })}\n`;

/** An event is judged again when its commit meets a conflict. A script may be slow or have effects, so it runs once. */
const RUNS = new WeakMap<Event, Map<string, Promise<ScriptResult>>>();

function runOnce({ event, services }: Situation, job: ScriptJob): Promise<ScriptResult> {
  const runs = RUNS.get(event) ?? new Map<string, Promise<ScriptResult>>();
  const key = JSON.stringify(job);
  const run = runs.get(key) ?? services.runScript(job);
  RUNS.set(event, runs.set(key, run));
  return run;
}

async function settle({ script, ...violation }: Violation, situation: Situation): Promise<Violation | undefined> {
  if (!script) return violation;
  const { event } = situation;
  const { status, ending, output } = await runOnce(situation, {
    argv: script.argv,
    args: argumentsOf(event),
    files: script.files,
    input: inputOf(situation, violation.rule),
    timeoutMs: durationMs(script.timeout ?? DEFAULT_SCRIPT_TIMEOUT),
  });
  if (status === 'passed') return undefined;
  const lastLines = redact(output).trim().split('\n').slice(-MAX_SHOWN_LINES).join('\n');
  const refusal = { ...violation, output: lastLines.slice(-MAX_SHOWN_OUTPUT).toWellFormed() };
  if (status === 'refused') return refusal;
  return {
    ...refusal,
    evidence: `The script ${script.argv[0]} ${ending}. It was checking: ${violation.evidence}`,
    failure: true,
    // A failure never blocks a prompt. On a call it applies the action, whatever `on_error` says.
    suppressed: violation.suppressed || event.kind === 'prompt',
  };
}

/** Runs, side by side, the script of each rule that matched, and drops the violations whose script passes. */
export async function settleScripts(violations: Violation[], situation: Situation): Promise<Violation[]> {
  if (!violations.some(({ script }) => script)) return violations;
  const settled = await Promise.all(violations.map((violation) => settle(violation, situation)));
  return settled.filter((violation) => violation !== undefined);
}
