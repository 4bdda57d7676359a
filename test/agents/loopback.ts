// What the scripted models of Codex and Gemini share: a server that answers each request with the script's next turn.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { say } from './mock-model.ts';

/**
 * `laneOf` names the queue that a request draws from, or nothing for a route that the mock lacks.
 * `encode` turns a turn's blocks into the events of one stream.
 */
export async function startScriptedServer({ lead = [], subagents = {} }, { laneOf, encode }) {
  const queues = new Map(Object.entries({ ...subagents, lead }).map(([lane, turns]) => [lane, [...turns]]));
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    const lane = body && laneOf(request.url, body, Object.keys(subagents));
    if (!lane) return response.writeHead(404).end('{}');
    requests.push({ lane, at: performance.now(), body });
    const next = queues.get(lane)?.shift() ?? say('done');
    const turn = typeof next === 'function' ? await next(body) : next;
    const events = encode([turn].flat(), requests.length);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
