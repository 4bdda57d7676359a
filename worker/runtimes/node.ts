import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { runServerCommand } from './server-command.ts';

await runServerCommand(async (fetch, { host, port }) => {
  const server = serve({
    fetch: (request, { incoming }) => fetch(request, incoming.socket.remoteAddress),
    hostname: host,
    port,
  });
  await once(server, 'listening');
  return {
    port: (server.address() as AddressInfo).port,
    close: () => new Promise((closed) => server.close(() => closed())),
  };
});
