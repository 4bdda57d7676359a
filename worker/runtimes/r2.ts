import type { R2Bucket } from '@cloudflare/workers-types';
import { type Bucket, checkedKey, MOST_KEYS_AT_ONCE } from '../archive/bucket.ts';

export const r2Bucket = (r2: R2Bucket): Bucket => ({
  async put(key, bytes) {
    await r2.put(checkedKey(key), bytes);
  },

  async get(key) {
    const object = await r2.get(checkedKey(key));
    return object ? new Uint8Array(await object.arrayBuffer()) : undefined;
  },

  async delete(keys) {
    for (let start = 0; start < keys.length; start += MOST_KEYS_AT_ONCE) {
      await r2.delete(keys.slice(start, start + MOST_KEYS_AT_ONCE).map(checkedKey));
    }
  },

  async list(prefix, { cursor, limit = MOST_KEYS_AT_ONCE } = {}) {
    const page = await r2.list({ prefix, cursor, limit });
    return { keys: page.objects.map(({ key }) => key), ...(page.truncated && { next: page.cursor }) };
  },
});
