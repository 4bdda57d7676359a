// A scripted, loopback-only stand-in for OpenAI's chat-completions API, which most clients can be pointed at.
import { startScriptedServer } from './loopback.ts';

const COMPLETIONS = {
  laneOf(path, { messages, tools }, keys) {
    if (!path.includes('/chat/completions')) return undefined;
    if (!tools?.length) return 'side';
    const told = JSON.stringify(messages.filter(({ role }) => role === 'user').slice(0, 2));
    return keys.find((key) => told.includes(key)) ?? 'lead';
  },
  encode(blocks, serial) {
    const content = blocks.find(({ type }) => type === 'text')?.text;
    const calls = blocks
      .filter(({ type }) => type === 'tool_use')
      .map(({ name, input }, index) => ({
        index,
        id: `call_${serial}_${index}`,
        type: 'function',
        function: { name, arguments: JSON.stringify(input) },
      }));
    const delta = { role: 'assistant', content, ...(calls.length > 0 && { tool_calls: calls }) };
    const chunk = (choice) => ({
      id: `chat_${serial}`,
      object: 'chat.completion.chunk',
      choices: [{ index: 0, ...choice }],
    });
    return [chunk({ delta }), chunk({ delta: {}, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' })];
  },
};

/** Serves `script` at `${url}/v1`. A request without tools, such as one for a title, draws from no queue. */
export const startChatModel = (script) => startScriptedServer(script, COMPLETIONS);
