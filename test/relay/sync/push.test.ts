import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { homeAt } from '../../../relay/host/home.ts';
import { StoreHandle } from '../../../relay/store/store-handle.ts';
import { push } from '../../../relay/sync/push.ts';
import { record, scratchDir, times } from '../../worker/client.ts';

/** The server fails in the given way on a batch of more than 100 records. */
async function uploadThrough(fail) {
  const [sizes, stored] = [[], []];
  const server = createServer(async (request, response) => {
    const { records } = await json(request);
    sizes.push(records.length);
    if (records.length > 100) return fail(response);
    stored.push(...records);
    response.end(JSON.stringify({ stored: records.length, duplicates: 0, refused: [] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const home = homeAt(scratchDir());
  const written = times(1000, () => record('note', { text: 'Done.' }));
  for (let attempt = 0; attempt < 4; attempt++) {
    // Each attempt opens the store anew, as another `holdgate sync` would.
    const store = new StoreHandle(home, 1000);
    if (attempt === 0) for (const note of written) store.get().records.add(note, true);
    await push({ home, store, now: Date.now }, { url: `http://127.0.0.1:${server.address().port}`, token: 't' }).catch(
      () => {},
    );
    store.close();
  }
  return { sizes, stored, written };
}

const refusal = (status, code) => (response) =>
  response.writeHead(status).end(JSON.stringify({ error: { code, message: 'No.' } }));

test.each([
  ["Cloudflare's page for a Worker past its limits", (response) => response.writeHead(503).end('error code: 1102')],
  ["the server's own failure", refusal(500, 'internal')],
  ['a connection that is cut', (response) => response.destroy()],
])('after %s, uploads shrink until all records arrive, and then grow', async (_, fail) => {
  const { sizes, stored, written } = await uploadThrough(fail);
  expect(sizes.slice(0, 5)).toEqual([500, 125, 32, 36, 41]);
  expect(stored).toEqual(written);
});

test('a refusal that has nothing to do with size leaves the size alone', async () => {
  expect((await uploadThrough(refusal(503, 'shutting_down'))).sizes).toEqual([500, 500, 500, 500]);
});
