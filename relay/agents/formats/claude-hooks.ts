import type { EventDetail } from '../../engine/event.ts';
import { stoppedSubagent, stoppingOf } from '../claude-code/results.ts';
import { textsIn } from './payload.ts';

/** The starts and ends of sessions, turns and subagents, which Codex sends in the same form. */
export function lifecycleDetailOf(name: string, payload: unknown): EventDetail {
  switch (name) {
    case 'SessionStart':
      return { kind: 'session_start', source: textsIn(payload, 'source').source ?? 'startup' };
    case 'SessionEnd':
      return { kind: 'session_end' };
    case 'Stop':
      return { kind: 'stop', ...stoppingOf(payload) };
    case 'SubagentStart':
      return { kind: 'subagent_start' };
    case 'SubagentStop':
      return { kind: 'subagent_stop', subagent: stoppedSubagent(payload) };
    default:
      return { kind: 'other' };
  }
}
