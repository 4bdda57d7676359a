// For an agent that takes no context before a call: what is said then waits in the session for the next result.
import * as v from 'valibot';
import type { Requests, Situation } from './op.ts';

const KEY = 'late_context';
const MAX_WAITING = 10;

const waitingIn = (stored: unknown): string[] => v.parse(v.fallback(v.array(v.string()), []), stored);

/** The texts that go out with this event. */
export function textsDue(
  texts: readonly string[],
  { event, recall }: Situation,
  requests: Requests,
): readonly string[] {
  if (!event.abilities.lateContext) return texts;
  if (event.kind === 'tool_call' || event.abilities.isUnheard) {
    if (texts.length > 0) requests.remember(KEY, (stored) => [...waitingIn(stored), ...texts].slice(-MAX_WAITING));
    return [];
  }
  try {
    const waiting = event.kind === 'tool_result' ? waitingIn(recall(KEY)) : [];
    if (waiting.length > 0)
      requests.remember(KEY, (stored) => waitingIn(stored).filter((text) => !waiting.includes(text)));
    return [...waiting, ...texts];
  } catch {
    // They stay where they are until the store can be read.
    return texts;
  }
}
