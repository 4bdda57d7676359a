// The only way out of a sandbox that has no network. It connects to the name that it judged, and never looks inside TLS.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import type { HostFence } from './fences.ts';

const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

/** Returns the function that stops it. */
export async function startProxy(socketPath: string, fences: readonly HostFence[]): Promise<() => void> {
  function refusalOf(url: URL): string | undefined {
    const fence = fences.find(({ refuses }) => refuses(hostOf(url)));
    return fence && `Refused by Holdgate (rule ${fence.rule}): ${url.hostname} may not be contacted.\n`;
  }
  const tunnels = new Set<Duplex>();

  const server = createServer({ requestTimeout: 0 }, (incoming, outgoing) => {
    const url = URL.parse(incoming.url ?? '');
    if (url?.protocol !== 'http:') return void outgoing.writeHead(400).end('This is a proxy for http: addresses.\n');
    const refusal = refusalOf(url);
    if (refusal) return void outgoing.writeHead(403).end(refusal);
    const headers = { ...incoming.headers, host: url.host };
    const onward = request(url, { method: incoming.method, headers, agent: false }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders);
      pipeline(answer, outgoing, () => {});
    });
    onward.on('error', (error) =>
      outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end(error.message),
    );
    outgoing.on('close', () => onward.destroy());
    incoming.pipe(onward);
  });

  server.on('connect', (incoming, client: Duplex, head: Buffer) => {
    tunnels.add(client);
    client.on('error', () => {}).on('close', () => tunnels.delete(client));
    const url = URL.parse(`http://${incoming.url}`);
    const refusal = url ? refusalOf(url) : 'That is not a host and a port.\n';
    if (!url || refusal) return void client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${refusal}`);
    const onward = connect({ host: hostOf(url), port: Number(url.port || 80), allowHalfOpen: true });
    const fail = (): void => void client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
    client.on('close', () => onward.destroy());
    onward.once('error', fail).once('connect', () => {
      onward.off('error', fail);
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      onward.write(head);
      pipeline(client, onward, client, () => {});
    });
  });

  await once(server.listen(socketPath), 'listening');
  return () => {
    server.close();
    server.closeAllConnections();
    for (const tunnel of tunnels) tunnel.destroy();
  };
}
