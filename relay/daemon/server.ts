import { timingSafeEqual } from 'node:crypto';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import * as v from 'valibot';
import { Id } from '../../schema/common.ts';
import { AGENTS } from '../agents/index.ts';
import { messageOf } from '../base/errors.ts';
import type { HookCall } from '../hook/call.ts';
import type { Log } from '../host/log.ts';
import type { Address } from '../host/relay-address.ts';
import type { RelayInfo } from './control.ts';
import { END_OF_EVENT, OPEN_LENGTH } from './framing.ts';

/** The launcher gives up after two silent seconds, so a slow check says that it is still at work. */
const HEARTBEAT_MS = 500;

export interface Service {
  secrets: Pick<Address, 'token' | 'proof'>;
  info: RelayInfo;
  /** False once the package has changed under the relay: the launcher then falls back to the new one. */
  isCurrent(): boolean;
  answer(call: HookCall): Promise<string>;
  stop(): void;
  log: Log;
}

/** The launcher and the plugin send `NAME=value` fields, each ended by a NUL, and then the event. */
export function parseCall(body: Buffer): HookCall | undefined {
  const end = body.lastIndexOf(0);
  const fields = body.toString('utf8', 0, Math.max(end, 0)).split('\0');
  const { agent, wired_for, call_id, cwd, ...env } = Object.fromEntries(
    fields.map((field) => [field.slice(0, field.indexOf('=')), field.slice(field.indexOf('=') + 1)]),
  );
  const adapter = AGENTS.get(agent ?? '');
  if (!adapter || !v.is(Id, call_id)) return undefined;
  return {
    adapter,
    wiredFor: wired_for || undefined,
    callId: call_id,
    cwd: cwd || '/',
    env,
    payload: body.subarray(end + 1),
  };
}

/**
 * Bash writes 4 kB at a time and cannot turn Nagle's algorithm off, so it holds the rest back until the first part is
 * acknowledged, which the kernel delays by 40 ms. An interim answer carries the acknowledgement at once.
 */
function readBody({ incoming, outgoing }: HttpBindings): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let missing = Number(incoming.headers['content-length']);
  const isOpen = missing === OPEN_LENGTH;
  return new Promise((resolve, reject) => {
    incoming.on('error', reject).on('end', () => resolve(Buffer.concat(chunks)));
    incoming.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      missing -= chunk.length;
      if (isOpen && chunk.at(-1) === END_OF_EVENT) resolve(Buffer.concat(chunks).subarray(0, -1));
      else if (missing > 0) outgoing.writeProcessing();
    });
  });
}

/** Answers only callers that send the token from the address file. */
export function createRelayServer(service: Service): Server {
  const expected = Buffer.from(`Bearer ${service.secrets.token}`);
  const hasToken = ({ headers }: IncomingMessage): boolean => {
    const shown = Buffer.from(headers.authorization ?? '');
    return shown.length === expected.length && timingSafeEqual(shown, expected);
  };

  const app = new Hono<{ Bindings: HttpBindings }>()
    .get('/status', (c) => c.json(service.info))
    .post('/stop', (c) => {
      service.stop();
      return c.json(service.info);
    })
    .post('/hook', async (c) => {
      const call = parseCall(await readBody(c.env));
      if (!call) return c.body(null, 400);
      const heartbeat = setInterval(() => c.env.outgoing.writeProcessing(), HEARTBEAT_MS);
      const { socket } = c.env.incoming;
      // The launcher reads a byte at a time, so the answer has no headers, and ends with the connection.
      const send = (answer: string): unknown =>
        socket.writableEnded || socket.end(`HTTP/1.1 200 OK\r\n\r\n${answer}\n`);
      try {
        send(await service.answer({ ...call, answerEarly: send }));
        return RESPONSE_ALREADY_SENT;
      } finally {
        clearInterval(heartbeat);
      }
    })
    .onError((error, c) => {
      service.log(`A hook failed: ${messageOf(error)}`);
      return c.body(null, 500);
    });

  const route = getRequestListener(app.fetch, { hostname: 'relay' });
  const server = createServer({ requireHostHeader: false }, (request, response) => {
    if (hasToken(request)) void route(request, response);
    else response.writeHead(401, { connection: 'close' }).end();
  });

  return server.on('checkContinue', (request, response) => {
    const fits = Number(request.headers['content-length']) <= OPEN_LENGTH;
    if (!hasToken(request) || !fits || !service.isCurrent()) {
      response.writeHead(417, { connection: 'close' }).end();
      return;
    }
    request.socket.write(`HTTP/1.1 100 ${service.secrets.proof}\r\n\r\n`);
    void route(request, response);
  });
}
