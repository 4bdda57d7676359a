// Runs inside pi, and carries its events to Holdgate.
import { type Block, Conversation, isRepeat } from '../in-process/conversation.ts';
import type { Setup } from '../in-process/relay-client.ts';

/** The parts of pi's extension API that are used here. */
export interface Pi {
  on<Event>(name: string, handler: (event: Event, context: Context) => unknown): void;
}

interface Context {
  cwd: string;
  hasUI: boolean;
  sessionManager: { getSessionId(): string };
  ui: { confirm(title: string, message: string): Promise<boolean>; notify(message: string, level: 'warning'): void };
}

interface Call {
  toolName: string;
  toolCallId: string;
  /** Set when a script made the call, and so gets its result in place of the model. */
  parentToolCallId?: string;
  input: unknown;
}

interface Result {
  content: Block[];
  structuredContent?: unknown;
}

const fieldsOf = ({ toolName, toolCallId, input }: Call): object => ({
  tool_name: toolName,
  tool_input: input,
  tool_use_id: toolCallId,
});

const notify = ({ hasUI, ui }: Context, message: string): void =>
  hasUI ? ui.notify(message, 'warning') : console.error(message);

export function piExtension(setup: Setup, pi: Pi): void {
  const conversations = new Map<string, Conversation>();
  let isHeld = false;
  let lastText: string | undefined;

  function on<Event extends object>(
    name: string,
    handler: (event: Event, conversation: Conversation, context: Context) => unknown,
  ): void {
    pi.on<Event>(name, (event, context) => {
      if (isRepeat(event)) return undefined;
      const id = context.sessionManager.getSessionId();
      const conversation =
        conversations.get(id) ??
        new Conversation(setup, 'pi', { session_id: id, cwd: context.cwd }, (notice) => notify(context, notice));
      conversations.set(id, conversation);
      return handler(event, conversation, context);
    });
  }

  on<{ reason: string }>('session_start', async ({ reason }, conversation) => {
    if (reason !== 'reload') await conversation.send('SessionStart', { source: reason === 'new' ? 'clear' : reason });
  });
  on<{ reason: string }>('session_shutdown', async ({ reason }, conversation) => {
    if (reason !== 'reload') await conversation.send('SessionEnd');
  });
  on('session_before_compact', async (_event, conversation) => {
    await conversation.send('PreCompact');
  });
  on('session_compact', async (_event, conversation) => {
    await conversation.send('SessionStart', { source: 'compact' });
  });

  on<{ text: string }>('input', async ({ text }, conversation, context) => {
    isHeld = false;
    const { objection } = await conversation.send('UserPromptSubmit', { prompt: text });
    if (objection === undefined) return undefined;
    notify(context, objection);
    return { action: 'handled' };
  });

  on('before_agent_start', (_event, conversation) => {
    const content = conversation.takeContext();
    return content ? { message: { customType: 'holdgate', content, display: false } } : undefined;
  });

  on<Call>('tool_call', async (call, conversation, { hasUI, ui }) => {
    const { objection, isQuestion } = await conversation.send('PreToolUse', { ...fieldsOf(call), can_ask: hasUI });
    if (objection === undefined) return undefined;
    if (!isQuestion) return { block: true, reason: objection };
    const isAllowed = await ui.confirm(`Allow this call of ${call.toolName}?`, objection);
    return isAllowed ? undefined : { block: true, reason: `The user did not allow this call.\n\n${objection}` };
  });

  on<Call & Result & { isError: boolean }>('tool_result', async (event, conversation) => {
    const sent: Result = { content: event.content, structuredContent: event.structuredContent };
    const fields = { ...fieldsOf(event), tool_response: sent, failed: event.isError };
    const { output } = await conversation.send('PostToolUse', fields);
    const result = (output as Result | undefined) ?? sent;
    const text = event.parentToolCallId ? '' : conversation.takeContext();
    return text ? { ...result, content: [...result.content, { type: 'text', text }] } : output;
  });

  on<{ message: { role: string; content: Block[] } }>('message_end', ({ message: { role, content } }) => {
    if (role === 'assistant') lastText = content.flatMap(({ text }) => text ?? []).join('\n');
  });

  on<{ outcome: string; entries: object[] }>('agent_before_settle', async ({ outcome, entries }, conversation) => {
    if (outcome !== 'completed') return undefined;
    const { objection } = await conversation.send('Stop', {
      stop_hook_active: isHeld,
      last_assistant_message: lastText,
    });
    isHeld = objection !== undefined;
    const hold = { type: 'custom_message', customType: 'holdgate', content: objection, display: true };
    return isHeld ? { entries: [...entries, hold], continue: true } : undefined;
  });
}
