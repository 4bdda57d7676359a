import { durationMs } from '../../schema/common.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { DEFAULT_SCRIPT_TIMEOUT } from '../../schema/script.ts';
import type { Event } from './event.ts';
import type { Finding } from './finding.ts';
import type { Situation } from './op.ts';
import { redact } from './redact.ts';

const MAX_SHOWN_OUTPUT = 1000;
const MAX_SHOWN_LINES = 20;

export interface ScriptJob {
  argv: readonly string[];
  /** Added after `argv`, and never taken for files of the policy. */
  args: readonly string[];
  files: CompiledPolicy['files'];
  input: string;
  timeoutMs: number;
}

export interface ScriptResult {
  /** `failed` is a script that gave no answer: it did not start, crashed or ran out of time. */
  status: 'passed' | 'refused' | 'failed';
  /** Such as "exited with 1". */
  ending: string;
  /** The last of what it printed. */
  output: string;
}

/** Never rejects. */
export type RunScript = (job: ScriptJob) => Promise<ScriptResult>;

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

async function settle({ script, ...finding }: Finding, situation: Situation): Promise<Finding | undefined> {
  if (!script) return finding;
  const { event } = situation;
  const { status, ending, output } = await runOnce(situation, {
    argv: script.argv,
    args: argumentsOf(event),
    files: script.files,
    input: inputOf(situation, finding.rule),
    timeoutMs: durationMs(script.timeout ?? DEFAULT_SCRIPT_TIMEOUT),
  });
  if (status === 'passed') return undefined;
  const lastLines = redact(output).trim().split('\n').slice(-MAX_SHOWN_LINES).join('\n');
  const refusal = { ...finding, output: lastLines.slice(-MAX_SHOWN_OUTPUT).toWellFormed() };
  if (status === 'refused') return refusal;
  return {
    ...refusal,
    evidence: `The script ${script.argv[0]} ${ending}. It was checking: ${finding.evidence}`,
    failure: true,
    // A failure never blocks a prompt. On a call it applies the action, whatever `on_error` says.
    suppressed: finding.suppressed || event.kind === 'prompt',
  };
}

/** Runs, side by side, the script of each rule that matched, and drops the findings whose script passes. */
export async function settleScripts(findings: Finding[], situation: Situation): Promise<Finding[]> {
  if (!findings.some(({ script }) => script)) return findings;
  const settled = await Promise.all(findings.map((finding) => settle(finding, situation)));
  return settled.filter((finding) => finding !== undefined);
}
