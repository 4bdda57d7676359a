import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** The headers that are part of the protocol. */
const PROTOCOL_HEADERS = /^(authorization|content-type|etag|if-none-match|retry-after|holdgate-.*)$/;

const partsOf = (headers: Iterable<[string, string]>, body: string) => ({
  headers: Object.fromEntries([...headers].filter(([name]) => PROTOCOL_HEADERS.test(name))),
  ...(body && { body: JSON.parse(body) }),
});

/** Requests and answers are plain data here: `{method, path, headers, body}` and `{status, headers, body}`. */
export async function send(url: string, { method, path, headers, body }, transport = fetch) {
  const response = await transport(url + path, { method, headers, body: JSON.stringify(body) });
  return { status: response.status, ...partsOf(response.headers, await response.text()) };
}

/** A server on loopback that answers as the function says. */
export async function serveWith(answerTo: (request) => unknown) {
  const server = createServer(async (incoming, response) => {
    const parts = partsOf(Object.entries(incoming.headers), await text(incoming));
    const { status, headers, body } = await answerTo({ method: incoming.method, path: incoming.url, ...parts });
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
