// Sends an agent's recorded payloads under a small policy, and says which rules refuse.
import { useOps } from './ops.ts';

const rule = (id, match, action = 'deny') => ({ id, action, reason: `Not ${id}.`, match });
const RULES = [
  rule('frozen', { write: ['frozen/**'] }),
  rule('kept', { delete: ['kept/**'] }),
  rule('private', { read: ['**/*.pem'] }),
  rule('pastebin', { fetch: ['paste.example.com'] }),
  rule('mcp', { tool: 'mcp__db__drop' }),
  rule('warned', { run: { program: 'slow' } }, 'warn'),
  rule('codename', { prompt: 'codename' }),
];

const RECORDED = { codex: 'PreToolUse.Bash', gemini: 'BeforeTool.run_shell_command' };
const SHELL = { codex: 'Bash', gemini: 'run_shell_command' };

export function useAgent(agent, policy: object = { rules: RULES }, options = {}) {
  const ops = useOps({}, { policy, ...options });
  const send = (recorded, fields = {}) => ops.send(recorded, fields, { agent });
  const call = (tool_name, tool_input, fields = {}) => send(RECORDED[agent], { tool_name, tool_input, ...fields });
  const refusers = async (...args) => (await call(...args)).reason?.match(/(?<=\(rule )[\w-]+/g) ?? [];
  return {
    ...ops,
    send,
    call,
    refusers,
    shell: (command, fields) => call(SHELL[agent], { command }, fields),
  };
}

/** The events that an op gets for what is sent. */
export function useListener(agent) {
  const events = [];
  const registry = [{ name: 'journal', record: ({ event }) => void events.push(event) }];
  const used = useAgent(agent, {}, { registry });
  used.use({ journal: {} });
  return { ...used, heard: async (...args) => (await used.send(...args)) && events.at(-1) };
}
