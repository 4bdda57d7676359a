// A scripted, loopback-only stand-in for the Messages API.
// A turn is say(text), tool(name, input), a list of those, or a function of the request's body.
// A request belongs to a subagent when its first user message holds that subagent's key.
import { createServer } from 'node:http';

export const say = (text) => ({ type: 'text', text });
export const tool = (name, input) => ({ type: 'tool_use', name, input });

/** Plain text of a message's content, tool results included. */
export function textOf(content) {
  if (typeof content === 'string') return content;
  return (content ?? []).map((block) => block.text ?? textOf(block.content)).join('\n');
}

function laneOf(body, subagents) {
  const prompts = body.messages.filter((m) => m.role === 'user');
  if (/create a detailed summary of/i.test(textOf(prompts.at(-1)?.content))) return 'compact';
  if (!body.tools?.length) return 'side';
  const first = textOf(prompts[0]?.content);
  return Object.keys(subagents).find((key) => first.includes(key)) ?? 'lead';
}

function stream(res, message) {
  const send = (type, data) => res.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  res.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', { message: { ...message, content: [], stop_reason: null } });
  message.content.forEach((block, index) => {
    const isText = block.type === 'text';
    send('content_block_start', { index, content_block: isText ? { ...block, text: '' } : { ...block, input: {} } });
    send('content_block_delta', {
      index,
      delta: isText
        ? { type: 'text_delta', text: block.text }
        : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
    });
    send('content_block_stop', { index });
  });
  send('message_delta', { delta: { stop_reason: message.stop_reason, stop_sequence: null }, usage: message.usage });
  send('message_stop', {});
  res.end();
}

function json(res, status, value) {
  res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
}

/** Starts the mock on 127.0.0.1. A lane that has run out of turns answers with `fallback`. */
export async function startMockModel({ lead = [], subagents = {}, side = [], compact, fallback = say('done') } = {}) {
  const queues = new Map(
    Object.entries({ ...subagents, lead, side, compact: compact ?? [say('<summary>scripted summary</summary>')] }).map(
      ([lane, turns]) => [lane, [...turns]],
    ),
  );
  const requests = [];
  const salt = Math.random().toString(36).slice(2, 8); // ids must stay unique across --resume
  let serial = 0;
  const nextId = (prefix) => `${prefix}_${salt}${String(++serial).padStart(4, '0')}`;

  async function answer(req, res) {
    const chunks = [];
    for await (const chunk of req) chunks.push(chunk);
    const path = req.url.split('?')[0];
    if (path === '/v1/messages/count_tokens') return json(res, 200, { input_tokens: 100 });
    if (req.method !== 'POST' || path !== '/v1/messages') return json(res, 404, {});

    const at = performance.now();
    const body = JSON.parse(Buffer.concat(chunks).toString());
    const lane = laneOf(body, subagents);
    requests.push({ lane, at, headers: req.headers, body });

    let turn = queues.get(lane).shift() ?? fallback;
    if (typeof turn === 'function') turn = await turn(body);

    const content = [turn]
      .flat()
      .map((block) => (block.type === 'tool_use' ? { id: nextId('toolu'), ...block } : block));
    const message = {
      id: nextId('msg'),
      type: 'message',
      role: 'assistant',
      model: body.model,
      content,
      stop_reason: content.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn',
      stop_sequence: null,
      usage: { input_tokens: 100, output_tokens: 10 },
    };
    return body.stream ? stream(res, message) : json(res, 200, message);
  }

  const server = createServer((req, res) =>
    answer(req, res).catch((error) =>
      json(res, 400, { type: 'error', error: { type: 'invalid_request_error', message: `mock: ${error}` } }),
    ),
  );
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(resolve);
        server.closeAllConnections();
      }),
  };
}

export function toolResultsOf(requests) {
  const seen = new Map();
  for (const { lane, body } of requests) {
    for (const block of body.messages.flatMap((m) => m.content)) {
      if (block.type !== 'tool_result' || seen.has(block.tool_use_id)) continue;
      seen.set(block.tool_use_id, {
        lane,
        id: block.tool_use_id,
        isError: Boolean(block.is_error),
        text: textOf(block.content),
      });
    }
  }
  return [...seen.values()];
}
