import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packLines, unpackLines } from '../../worker/archive/json-lines.ts';
import { folderBucket } from '../../worker/runtimes/folder.ts';
import { r2Bucket } from '../../worker/runtimes/r2.ts';
import { startMiniflare } from '../support/servers.ts';
import { scratchDir } from './client.ts';

const BUCKETS = {
  folder: async () => folderBucket(join(scratchDir(), 'archive')),
  async r2() {
    const { r2, stop } = await startMiniflare(scratchDir());
    onTestFinished(stop);
    return r2Bucket(await r2());
  },
};

test.each(Object.keys(BUCKETS))('a bucket on %s stores, lists in pages and deletes', async (kind) => {
  const bucket = await BUCKETS[kind]();
  expect(await bucket.list('')).toEqual({ keys: [] });
  await bucket.delete(['a/none']);
  const keys = ['a-b/1', 'a/date=1/x.gz', 'a/date=1/y.gz', 'a/date=2/x.gz', 'ab', 'b/1'];
  for (const key of keys.toReversed()) await bucket.put(key, await packLines([`"${key}"`, '"é\u2028"']));
  expect(await unpackLines(await bucket.get('ab'))).toEqual(['"ab"', '"é\u2028"']);
  expect(await bucket.get('a/date=3/x.gz')).toBeUndefined();

  expect(await bucket.list('')).toEqual({ keys });
  const first = await bucket.list('a/d', { limit: 2 });
  expect(first.keys).toEqual(keys.slice(1, 3));
  expect(await bucket.list('a/d', { limit: 2, cursor: first.next })).toEqual({ keys: [keys[3]] });

  await bucket.delete(keys.slice(1));
  expect(await bucket.list('')).toEqual({ keys: [keys[0]] });
  for (const key of ['../x', 'a/../../x', '/x', 'a//b', 'a\\..\\x', '.incoming', '', 'a\0']) {
    await expect(bucket.put(key, new Uint8Array())).rejects.toThrow('not a valid key');
    await expect(bucket.get(key)).rejects.toThrow('not a valid key');
    await expect(bucket.delete([key])).rejects.toThrow('not a valid key');
  }
  expect(await bucket.list('../')).toEqual({ keys: [] });
});

test('a folder is private, and a deletion takes what a killed write left', async () => {
  const root = join(scratchDir(), 'archive');
  const bucket = folderBucket(root);
  await bucket.put('a/b', new Uint8Array([1]));
  expect([root, join(root, 'a/b')].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  writeFileSync(join(root, '.incoming/killed'), 'half');
  expect(await bucket.list('')).toEqual({ keys: ['a/b'] });
  await bucket.delete(['a/b']);
  expect(readdirSync(root)).toEqual([]);
});
