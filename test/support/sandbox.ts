// What the tests of confinement share.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { needsLinux } from './system.ts';

/** Skips a test where the kernel refuses bubblewrap. On a Linux where it is not installed, the test fails. */
export function needsSandbox({ skip }) {
  needsLinux({ skip }, 'bubblewrap');
  const { error, status, stderr } = spawnSync('bwrap', ['--unshare-net', '--dev-bind', '/', '/', 'true']);
  if (error) throw new Error('Install bubblewrap and socat, as .ci/run does.');
  skip(status !== 0, `The kernel refuses bubblewrap: ${stderr}`);
}

/** A policy with one deny rule for each match, under its key as the id. */
export const denying = (matches: object, rest: object = {}) =>
  JSON.stringify({
    version: 1,
    mode: 'enforce',
    rules: Object.entries(matches).map(([id, match]) => ({ id, action: 'deny', reason: 'It is kept.', match })),
    ops: { confine: {} },
    ...rest,
  });

/** A server on loopback that notes the host in each request. */
export async function usePong() {
  const hosts: string[] = [];
  const server = createServer((request, response) => {
    hosts.push(request.headers.host.split(':')[0]);
    response.end('pong\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { hosts, port: server.address().port };
}
