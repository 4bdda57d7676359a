// The relay's requests without `fetch`, which would cost the simulator more than each request costs the server.
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import * as v from 'valibot';
import { API_PREFIX } from '../../../schema/api.ts';

/** The relay's own, and waiting for a connection counts. */
const TIMEOUT_MS = 20_000;

/** Shared, as a proxy in front of a server shares its connections. An idle one is let go before the server drops it. */
const agent = new Agent({ keepAlive: true, maxSockets: 64, timeout: 3000 });

/** One device's request. */
export type Send = (
  method: string,
  path: string,
  request: { body?: object; headers?: object },
) => ReturnType<typeof callLightly>;

export async function callLightly({ url, token }, method: string, path: string, { body, headers }) {
  const sent = request(url + API_PREFIX + path, {
    agent,
    method,
    headers: { authorization: `Bearer ${token}`, ...headers },
  });
  const timer = setTimeout(() => sent.destroy(new Error('no answer in time')), TIMEOUT_MS);
  try {
    const [response] = await once(sent.end(body && JSON.stringify(body)), 'response');
    const text = Buffer.concat(await response.toArray()).toString();
    if (response.statusCode >= 400) throw new Error(`the server answered ${response.statusCode}`);
    return {
      status: response.statusCode,
      headers: new Map(Object.entries(response.headers)),
      parse: (schema) => v.parse(schema, JSON.parse(text)),
    };
  } finally {
    clearTimeout(timer);
  }
}
