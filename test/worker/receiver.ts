import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A webhook or collector on loopback. When `answer` gives nothing, the connection is cut. */
export async function useReceiver() {
  const receiver = { url: '', requests: [], accepted: [], answer: (_request) => ({ status: 200 }) };
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming);
    const request = { path: incoming.url, headers: incoming.headers, raw, body: JSON.parse(raw) };
    receiver.requests.push(request);
    const answer = await receiver.answer(request);
    if (!answer) return response.destroy();
    if (answer.status < 300) receiver.accepted.push(request);
    response.writeHead(answer.status, answer.headers).end(JSON.stringify(answer.body ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(receiver, { url: `http://127.0.0.1:${server.address().port}` });
}
