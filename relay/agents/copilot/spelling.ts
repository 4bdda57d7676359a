// Copilot spells a payload in camelCase when the hook's event is named so, and SubagentStart always. Both are read.
import { isObject, type Settings } from '../formats/settings-file.ts';

const EVENTS: Readonly<Record<string, string>> = { agentStop: 'Stop', userPromptSubmitted: 'UserPromptSubmit' };

const eventNamed = (name: string): string => EVENTS[name] ?? name.charAt(0).toUpperCase() + name.slice(1);

const FIELDS: Readonly<Record<string, string>> = { toolArgs: 'tool_input', response: 'last_assistant_message' };

export const inSnakeCase = (fields: Settings): Settings =>
  Object.fromEntries(
    Object.entries(fields).map(([name, value]) => [
      FIELDS[name] ?? name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      name === 'toolResult' && isObject(value) ? inSnakeCase(value) : value,
    ]),
  );

/** A camelCase payload does not name its event. The first of these fields that it has tells. */
const TELLING_FIELDS = [
  ['tool_result', 'PostToolUse'],
  ['tool_name', 'PreToolUse'],
  ['last_assistant_message', 'SubagentStop'],
  ['stop_reason', 'Stop'],
  ['agent_name', 'SubagentStart'],
  ['prompt', 'UserPromptSubmit'],
  ['source', 'SessionStart'],
  ['trigger', 'PreCompact'],
  ['reason', 'SessionEnd'],
] as const;

function guessedEvent(fields: Settings): string | undefined {
  if ('tool_name' in fields && 'error' in fields) return 'PostToolUseFailure';
  return TELLING_FIELDS.find(([field]) => field in fields)?.[1];
}

/** The payload in snake case, with its event's name. A subagent has a session id of its own, and gets its lead's. */
export function inOneSpelling(payload: unknown, wiredFor: string | undefined): unknown {
  if (!isObject(payload)) return payload;
  const fields = inSnakeCase(payload);
  const name = fields.hook_event_name ?? wiredFor ?? guessedEvent(fields);
  return {
    ...fields,
    hook_event_name: typeof name === 'string' ? eventNamed(name) : undefined,
    session_id: fields.parent_agent_id ?? fields.session_id,
  };
}
