// Codex runs a hook only while config.toml holds the hash of its definition, which the user grants in /hooks.
import { sha256 } from '../../base/hash.ts';
import type { Entry } from '../formats/hook-entries.ts';

const snakeCase = (event: string): string => event.replace(/(?<=.)(?=[A-Z])/g, '_').toLowerCase();

/** The hook's name under `hooks.state`. It counts positions, so adding a hook above another takes its trust away. */
export const stateKey = (path: string, { event, groupIndex, handlerIndex }: Entry): string =>
  `${path}:${snakeCase(event)}:${groupIndex}:${handlerIndex}`;

/** Over the definition with its defaults filled in and its keys sorted. */
export function definitionHash({ event, group, handler }: Entry): string {
  const { command, onFailure, statusMessage, timeout = event === 'SessionEnd' ? 1 : 600 } = handler;
  const definition = {
    event_name: snakeCase(event),
    hooks: [{ async: handler.async === true, command, onFailure, statusMessage, timeout, type: 'command' }],
    matcher: group.matcher,
  };
  return `sha256:${sha256(JSON.stringify(definition))}`;
}
