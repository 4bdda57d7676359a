// What the plugins of OpenCode and pi share. It runs inside the agent.
import { askHoldgate, type Payload, type Setup } from './relay-client.ts';

export interface Reply {
  /** Why a call or a prompt is refused, or a stop is held. */
  objection: string | undefined;
  /** The user may overrule the objection. */
  isQuestion: boolean;
  /** Takes the place of the `tool_response` that was sent. */
  output: unknown;
}

export interface Block {
  type: string;
  text?: string;
}

type Speaker = Pick<Payload, 'session_id' | 'cwd'> & { agent_id?: string; agent_type?: string };

/** One session or subagent, as Holdgate hears of it. */
export class Conversation {
  readonly #ask: (event: string, fields: object) => ReturnType<typeof askHoldgate>;
  readonly #context: string[] = [];

  constructor(setup: Setup, agent: string, speaker: Speaker, notify: (notice: string) => void) {
    this.#ask = async (event, fields) => {
      const answer = await askHoldgate(setup, agent, { hook_event_name: event, ...speaker, ...fields });
      if (answer.systemMessage) notify(answer.systemMessage);
      return answer;
    };
  }

  async send(event: string, fields: object = {}): Promise<Reply> {
    const { reason, hookSpecificOutput: specific = {} } = await this.#ask(event, fields);
    if (specific.additionalContext) this.#context.push(specific.additionalContext);
    return {
      objection: specific.permissionDecisionReason ?? reason,
      isQuestion: specific.permissionDecision === 'ask',
      output: specific.updatedToolOutput,
    };
  }

  /** These agents take context only with a prompt or a result, so it waits here for the next one. */
  takeContext(): string {
    return this.#context.splice(0).join('\n\n');
  }
}

const SEEN = Symbol.for('holdgate.seen');

/** With the plugin installed at two scopes, the agent hands one event object to both, and only the first acts. */
export function isRepeat(event: object): boolean {
  const shared = globalThis as { [SEEN]?: WeakSet<object> };
  shared[SEEN] ??= new WeakSet();
  if (shared[SEEN].has(event)) return true;
  shared[SEEN].add(event);
  return false;
}
