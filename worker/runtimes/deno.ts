import type { Handler } from './drainable.ts';
import { runServerCommand } from './server-command.ts';

declare const Deno: {
  permissions: { querySync(permission: { name: 'sys'; kind: 'statfs' }): { state: string } };
  serve(
    options: { hostname: string; port: number; onListen(): void },
    handler: (request: Request, info: { remoteAddr: { hostname: string } }) => ReturnType<Handler>,
  ): { addr: { port: number }; shutdown(): Promise<void> };
};

// Without the permission, Deno would stop the server to ask for it.
const mayMeasureDisk = Deno.permissions.querySync({ name: 'sys', kind: 'statfs' }).state === 'granted';

await runServerCommand(
  async (fetch, { host, port }) => {
    // The command prints the address itself.
    const server = Deno.serve({ hostname: host, port, onListen() {} }, (request, { remoteAddr }) =>
      fetch(request, remoteAddr.hostname),
    );
    return { port: server.addr.port, close: () => server.shutdown() };
  },
  { mayMeasureDisk },
);
