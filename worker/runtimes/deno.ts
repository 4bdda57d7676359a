import type { Handler } from './drainable.ts';
import { runServerCommand } from './server-command.ts';

declare const Deno: {
  serve(
    options: { hostname: string; port: number; onListen(): void },
    handler: (request: Request, info: { remoteAddr: { hostname: string } }) => ReturnType<Handler>,
  ): { addr: { port: number }; shutdown(): Promise<void> };
};

await runServerCommand(async (fetch, { host, port }) => {
  // The command prints the address itself.
  const server = Deno.serve({ hostname: host, port, onListen() {} }, (request, { remoteAddr }) =>
    fetch(request, remoteAddr.hostname),
  );
  return { port: server.addr.port, close: () => server.shutdown() };
});
