// Runs inside OpenCode, and carries its hooks to Holdgate.
import { fileURLToPath } from 'node:url';
import { type Block, Conversation, isRepeat } from '../in-process/conversation.ts';
import type { Setup } from '../in-process/relay-client.ts';

/** The parts of OpenCode's plugin API that are used here. */
export interface OpenCode {
  directory: string;
  client: {
    session: {
      get(request: object): Promise<{ data?: { parentID?: string; agent?: string } }>;
      promptAsync(request: object): Promise<unknown>;
    };
    tui: { showToast(request: object): Promise<unknown> };
  };
}

interface Part extends Block {
  id: string;
  url?: string;
  synthetic?: boolean;
}

interface Message {
  id: string;
  agent?: string;
  model?: object;
}

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
  args?: unknown;
}

/** OpenCode's own tools have `output`, and an MCP server's have `content`. */
interface Result {
  output?: string;
  content?: Block[];
  structuredContent?: unknown;
  isError?: boolean;
  metadata?: { exit?: number | null };
}

interface Session {
  conversation: Conversation;
  rootId: string;
  isLead: boolean;
  /** The prompt that began the turn under way. */
  prompt?: Message | undefined;
  lastText?: string;
  /** The reason with which the turn was last held. It comes back as a prompt. */
  hold?: string | undefined;
}

export function openCodePlugin(setup: Setup, { client, directory: cwd }: OpenCode): object {
  const sessions = new Map<string, Promise<Session>>();
  const created = new Set<string>();
  let servers: string[] = [];
  let stopping: Promise<unknown> | undefined;
  // `opencode run` exits as soon as the session is idle.
  const isOneShot = process.argv.includes('run');

  function notify(message: string): void {
    if (isOneShot) console.error(message);
    else client.tui.showToast({ body: { message, variant: 'warning' } }).catch(() => {});
  }

  async function open(id: string): Promise<Session> {
    const { parentID, agent } = (await client.session.get({ path: { id } }).catch(() => undefined))?.data ?? {};
    const rootId = parentID ? (await sessionOf(parentID)).rootId : id;
    const speaker = { session_id: rootId, cwd, ...(parentID && { agent_id: id, agent_type: agent }) };
    const conversation = new Conversation(setup, 'opencode', speaker, notify);
    await conversation.send(parentID ? 'SubagentStart' : 'SessionStart', {
      source: created.has(id) ? 'startup' : 'resume',
    });
    return { conversation, rootId, isLead: !parentID };
  }

  function sessionOf(id: string): Promise<Session> {
    const session = sessions.get(id) ?? open(id);
    sessions.set(id, session);
    return session;
  }

  const fieldsOf = ({ tool, callID }: Call, args: unknown): object => ({
    tool_name: tool,
    tool_input: args,
    tool_use_id: callID,
    mcp_servers: servers,
  });

  async function judgePrompt(session: Session, parts: Part[]): Promise<void> {
    const prompt = parts.flatMap(({ type, text, synthetic }) => (type === 'text' && !synthetic ? text : [])).join('\n');
    if (!session.isLead || prompt === session.hold) return;
    session.hold = undefined;
    const attached = parts.flatMap(({ url }) => (url?.startsWith('file:') ? fileURLToPath(url) : []));
    const { objection } = await session.conversation.send('UserPromptSubmit', { prompt, attached });
    if (objection === undefined) return;
    // OpenCode shows only that the prompt failed.
    notify(objection);
    throw new Error(objection);
  }

  async function stop(id: string): Promise<void> {
    const session = await sessions.get(id);
    if (!session?.isLead || !session.prompt) return;
    const { agent, model } = session.prompt;
    session.prompt = undefined;
    const { objection } = await session.conversation.send('Stop', {
      stop_hook_active: session.hold !== undefined,
      last_assistant_message: session.lastText,
      can_hold: !isOneShot,
    });
    session.hold = objection;
    if (objection === undefined) return;
    await client.session.promptAsync({
      path: { id },
      body: { agent, model, parts: [{ type: 'text', text: objection }] },
    });
  }

  async function observe(type: string, id: string): Promise<void> {
    if (type === 'session.created') created.add(id);
    if (type === 'session.idle') return stop(id);
    const session = await sessions.get(id);
    if (!session?.isLead) return;
    // A turn that the user has interrupted, or that has failed, is not held.
    if (type === 'session.error') session.prompt = undefined;
    if (type === 'session.compacted') await session.conversation.send('SessionStart', { source: 'compact' });
  }

  return {
    async config({ mcp = {} }: { mcp?: object }) {
      servers = Object.keys(mcp);
    },

    async 'chat.message'({ sessionID }: { sessionID: string }, sent: { message: Message; parts: Part[] }) {
      if (isRepeat(sent)) return;
      const { message, parts } = sent;
      const session = await sessionOf(sessionID);
      await judgePrompt(session, parts);
      session.prompt = message;
      const text = session.conversation.takeContext();
      // Parts are sorted by their ids.
      const place = { id: `${parts.at(-1)?.id ?? `prt_${message.id}`}h`, sessionID, messageID: message.id };
      if (text) parts.push({ ...place, type: 'text', text, synthetic: true });
    },

    async 'tool.execute.before'(call: Call, asked: { args: unknown }) {
      if (isRepeat(asked)) return;
      const { conversation } = await sessionOf(call.sessionID);
      const { objection } = await conversation.send('PreToolUse', fieldsOf(call, asked.args));
      if (objection !== undefined) throw new Error(objection);
    },

    async 'tool.execute.after'(call: Call, result: Result | undefined) {
      if (!result || isRepeat(result)) return;
      const { conversation } = await sessionOf(call.sessionID);
      const { output, content, structuredContent, isError, metadata } = result;
      const reply = await conversation.send('PostToolUse', {
        ...fieldsOf(call, call.args),
        tool_response: content ? { content, structuredContent } : output,
        failed: isError,
        exit_code: metadata?.exit,
      });
      if (reply.output !== undefined) Object.assign(result, content ? reply.output : { output: reply.output });
      const text = conversation.takeContext();
      if (text && result.content) result.content.push({ type: 'text', text });
      else if (text) result.output += `\n\n${text}`;
    },

    async 'experimental.text.complete'({ sessionID }: { sessionID: string }, { text }: { text: string }) {
      const session = await sessions.get(sessionID);
      if (session) session.lastText = text;
    },

    async 'experimental.session.compacting'(compaction: { sessionID: string }) {
      if (isRepeat(compaction)) return;
      const { conversation, isLead } = await sessionOf(compaction.sessionID);
      if (isLead) await conversation.send('PreCompact');
    },

    async event({ event: { type, properties } }: { event: { type: string; properties: { sessionID?: string } } }) {
      if (!type.startsWith('session.') || !properties.sessionID) return;
      const observed = observe(type, properties.sessionID).catch((error) => notify(`Holdgate: ${error}`));
      if (type === 'session.idle') stopping = observed;
    },

    async dispose() {
      await stopping;
      for (const { conversation, isLead } of await Promise.all(sessions.values())) {
        if (isLead) await conversation.send('SessionEnd');
      }
    },
  };
}
