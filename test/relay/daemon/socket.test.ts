import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { serveSocket } from '../../../relay/daemon/socket.ts';
import { scratchFolder } from '../../support/machine.ts';

/** Serves `answer` on a socket, and returns a way to post an event as the plugin does. */
async function useSocket(answer) {
  const folder = scratchFolder();
  const socketPath = join(folder, 'relay.sock');
  const server = await serveSocket(socketPath, { answer, isCurrent: () => true, log() {} });
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  return async () => {
    const posted = request({ socketPath, method: 'POST', path: '/hook', agent: false });
    const [response] = await once(posted.end(`agent=claude-code\0call_id=${crypto.randomUUID()}\0{}`), 'response');
    return [response.statusCode, await text(response)];
  };
}

test('the plugin has an early answer while the event is still being stored', async () => {
  const stored = Promise.withResolvers();
  const post = await useSocket((call) => {
    call.answerEarly('{"early":"é"}');
    return stored.promise;
  });
  expect(await post()).toEqual([200, '{"early":"é"}']);
  stored.resolve('{"late":true}');
});

test('any other answer waits for the store, and a failure is no answer', async () => {
  expect(await (await useSocket(async () => '{"late":true}'))()).toEqual([200, '{"late":true}']);
  expect(await (await useSocket(() => Promise.reject(new Error('broken'))))()).toEqual([500, '']);
});
