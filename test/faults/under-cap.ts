// Run by limits.test.ts under a cap on memory: `node under-cap.ts commands|events|policies SIZE NAME...`.
// For each input it prints a line of JSON with the processor time and the reason of any refusal.
import { createHandler } from './handler.ts';
import { HEAVY_COMMANDS, HEAVY_EVENTS, HEAVY_POLICIES } from './heavy-inputs.ts';

const [kind, size, ...names] = process.argv.slice(2);
const { machine, logged, send, close } = createHandler();
const SESSION_START = Buffer.from(JSON.stringify({ hook_event_name: 'SessionStart' }));
const SUBAGENT = { agent_id: 'a' };
const shell = (command) =>
  JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command }, ...SUBAGENT });

const payloads = {
  commands: (name) => shell(HEAVY_COMMANDS[name](Number(size))),
  events: (name) => HEAVY_EVENTS[name](Number(size)),
  // A repository's policy is the one that the relay itself compiles.
  policies(name) {
    machine.write('.holdgate.yaml', HEAVY_POLICIES[name](Number(size)));
    return shell('cat a/b > c');
  },
};

try {
  for (const name of names) {
    const payload = Buffer.from(payloads[kind](name));
    const before = process.threadCpuUsage();
    const answer = await send(payload, 'claude-code', 'PreToolUse');
    const { user, system } = process.threadCpuUsage(before);
    const start = kind === 'policies' && (await send(SESSION_START));
    const reason = start
      ? /policy is skipped.*/s.exec(start.systemMessage)?.[0]
      : answer.hookSpecificOutput?.permissionDecisionReason;
    console.log(JSON.stringify({ name, ms: Math.round((user + system) / 1000), reason, logged: logged.splice(0) }));
  }
} finally {
  close();
}
