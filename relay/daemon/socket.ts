// The socket that the Claude Code plugin calls. Only the user can open the socket or put another in its place, so it needs no secret.
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import * as v from 'valibot';
import { messageOf } from '../base/errors.ts';
import { removeFile } from '../host/files.ts';
import { parseCall, type Service } from './server.ts';
import { type Segment, StatusLineQuery } from './status-line.ts';

/** This is the limit on macOS. A longer path would be cut short, so the plugin does not try one. */
const MAX_PATH_BYTES = 103;

export interface SocketService extends Pick<Service, 'answer' | 'isCurrent' | 'log'> {
  statusLine(query: StatusLineQuery): Promise<Segment[]>;
}

/** Returns undefined if the socket cannot be made. The plugin then asks the launcher. */
export async function serveSocket(path: string, service: SocketService): Promise<Server | undefined> {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return undefined;
  const app = new Hono<{ Bindings: HttpBindings }>()
    .post('/hook', async (c) => {
      if (!service.isCurrent()) return c.body(null, 503);
      const call = parseCall(Buffer.concat(await c.env.incoming.toArray()));
      if (!call) return c.body(null, 400);
      const { outgoing } = c.env;
      const send = (answer: string): unknown => outgoing.writableEnded || outgoing.end(answer);
      send(await service.answer({ ...call, answerEarly: send }));
      return RESPONSE_ALREADY_SENT;
    })
    .post('/band', async (c) => c.json(await service.statusLine(v.parse(StatusLineQuery, await c.req.json()))))
    .onError((error, c) => {
      service.log(`A request of the plugin failed: ${messageOf(error)}`);
      return c.body(null, 500);
    });
  const server = createServer(getRequestListener(app.fetch));
  try {
    // The caller holds the relay's lock, so a socket that is there is a dead relay's.
    removeFile(path);
    await once(server.listen(path), 'listening');
    chmodSync(path, 0o600);
    return server;
  } catch (error) {
    service.log(`${path} cannot be served: ${messageOf(error)}`);
    server.close();
    return undefined;
  }
}
