// Runs ops in-process on recorded payloads: a real handler, store and git project, and a clock that the test moves.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { claudeCode } from '../../relay/agents/claude-code/index.ts';
import { AGENTS } from '../../relay/agents/index.ts';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { worldOf } from '../../relay/hook/call.ts';
import { HookHandler } from '../../relay/hook/handler.ts';
import { homeAt } from '../../relay/host/home.ts';
import { OPS } from '../../relay/ops/index.ts';
import { writeUserPolicy } from '../../relay/policy/user-policy.ts';
import { StoreHandle } from '../../relay/store/store-handle.ts';
import { DIST, projectTools, scratchFolder } from './machine.ts';

const RECORDED = join(import.meta.dirname, '../fixtures/events');

/** Fields that make any payload a subagent's. */
export const SUBAGENT = { agent_id: 'a1', agent_type: 'general-purpose' };

/** `ops` are the policy's, `policy` its other keys, and `registry` the ops that exist. All ends with the test. */
export function useOps(ops = {}, { policy = {}, registry = OPS, root = scratchFolder() } = {}) {
  const userHome = join(root, 'dev');
  const project = join(userHome, 'project');
  const home = homeAt(join(userHome, '.holdgate'));
  const store = new StoreHandle(home, 1000);
  const clock = { now: Date.now() };
  const logged: string[] = [];
  const env = { HOME: userHome, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, CLAUDE_PROJECT_DIR: project };
  const device = { home, store, now: () => clock.now };
  const installation = { node: process.execPath, cli: join(DIST, 'holdgate.js') };
  const handler = new HookHandler({ ...device, installation, ops: registry, log: (line) => logged.push(line) });
  onTestFinished(() => {
    store.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  });

  const { write, git } = projectTools(project, env);

  function use(ops, more = {}) {
    const text = JSON.stringify({ version: 1, mode: 'enforce', ops, ...more });
    writeUserPolicy(home, 'test', compilePolicy(text, 'test').policy);
  }

  /** Sends a recorded payload, such as `Stop.background-running`, in session `s1` unless `fields` say otherwise. */
  async function send(
    recorded: string,
    fields = {},
    { callId = randomUUID(), env: more = {}, agent = 'claude-code' } = {},
  ) {
    const text = readFileSync(join(RECORDED, agent, `${recorded}.json`), 'utf8').replaceAll('/home/dev', userHome);
    const payload = Buffer.from(JSON.stringify({ ...JSON.parse(text), session_id: 's1', cwd: project, ...fields }));
    const caller = { ...env, PWD: project, GEMINI_PROJECT_DIR: project, ...more };
    const call = { adapter: AGENTS.get(agent), wiredFor: undefined, callId, cwd: project, env: caller, payload };
    const answer = JSON.parse((await handler.handle(call)).answer);
    const specific = answer.hookSpecificOutput ?? {};
    return {
      answer,
      verdict: specific.permissionDecision ?? answer.decision ?? 'none',
      reason: specific.permissionDecisionReason ?? answer.reason,
      context: specific.additionalContext,
      notice: answer.systemMessage,
    };
  }

  const before = (tool_name: string, tool_input: object, fields = {}, options = {}) =>
    send('PreToolUse.Bash', { tool_name, tool_input, ...fields }, options);
  const after = (tool_name: string, tool_input: object, fields = {}, options = {}) =>
    send('PostToolUse.Bash', { tool_name, tool_input, ...fields }, options);

  write('README.md', '# shop\n');
  git('init', '-q', '-b', 'main');
  git('add', '.');
  git('commit', '-qm', 'Start');
  use(ops, policy);

  return {
    ...{ root, userHome, project, home, store, device, clock, env, logged },
    ...{ write, git, use, send, before, after },
    world: () => worldOf({ adapter: claudeCode, env, cwd: project }, home),
    read: (path: string) => readFileSync(resolve(project, path), 'utf8'),
    has: (path: string) => existsSync(resolve(project, path)),
    /** Asks about a command, or reports that it ran. Nothing runs it. */
    shell: (command: string, fields = {}, options = {}) => before('Bash', { command }, fields, options),
    ran: (command: string, fields = {}, options = {}) => after('Bash', { command }, fields, options),
    /** Changes a file and reports that the Write tool did. */
    edit: (path: string, fields = {}, options = {}) =>
      after('Write', { file_path: write(path, randomUUID()), content: '' }, fields, options),
    prompt: (prompt: string, fields = {}, options = {}) => send('UserPromptSubmit', { prompt, ...fields }, options),
    stop: (fields = {}, options = {}) => send('Stop', fields, options),
    records: (kind: string) =>
      store
        .get()
        .records.list({ kind, limit: 10_000 })
        .map(({ record }) => record),
  };
}
