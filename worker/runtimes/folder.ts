// A bucket that is a folder. Like the database, it works synchronously, so no two of its operations interleave.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { type Bucket, checkedKey, isKey, MOST_KEYS_AT_ONCE } from '../archive/bucket.ts';

/** An object is written in this folder and then renamed. No key starts with a dot, so no reader's pattern matches it. */
const INCOMING = '.incoming';

function sync(path: string): void {
  const descriptor = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Unlike `existsSync`, this fails when the disk does, so that an object is never wrongly taken to be gone. */
const exists = (path: string): boolean => fs.statSync(path, { throwIfNoEntry: false }) !== undefined;

function makeFolder(path: string): void {
  if (exists(path)) return;
  makeFolder(dirname(path));
  fs.mkdirSync(path, { mode: 0o700 });
  sync(dirname(path));
}

/** While the disk has less than `reservedBytes` free, no object is added, so that a database on it keeps working. */
export function folderBucket(root: string, reservedBytes = 0): Bucket {
  const incoming = join(root, INCOMING);
  const pathOf = (key: string): string => join(root, checkedKey(key));
  // A write that was killed may have left a copy of what is now being replaced or deleted.
  const dropDrafts = (): void => fs.rmSync(incoming, { recursive: true, force: true });

  function checkRoom(): void {
    const { bavail, bsize } = fs.statfsSync(root);
    if (bavail * bsize < reservedBytes) throw new Error(`the disk of ${root} has under ${reservedBytes / 1e6} MB free`);
  }

  function* keysUnder(folder: string, prefix: string, after: string): Generator<string> {
    const entries = fs.readdirSync(join(root, folder), { withFileTypes: true }).filter(({ name }) => isKey(name));
    for (const key of entries.map((entry) => folder + entry.name + (entry.isDirectory() ? '/' : '')).sort()) {
      if (!key.endsWith('/')) {
        if (key.startsWith(prefix) && key > after) yield key;
      } else if ((key.startsWith(prefix) || prefix.startsWith(key)) && (key > after || after.startsWith(key))) {
        yield* keysUnder(key, prefix, after);
      }
    }
  }

  return {
    async put(key, bytes) {
      const path = pathOf(key);
      makeFolder(dirname(path));
      if (reservedBytes > 0 && !exists(path)) checkRoom();
      dropDrafts();
      makeFolder(incoming);
      const draft = join(incoming, crypto.randomUUID());
      fs.writeFileSync(draft, bytes, { mode: 0o600 });
      sync(draft);
      fs.renameSync(draft, path);
      sync(dirname(path));
    },

    get: async (key) => (exists(pathOf(key)) ? fs.readFileSync(pathOf(key)) : undefined),

    async delete(keys) {
      const paths = keys.map(pathOf).filter(exists);
      dropDrafts();
      for (const path of paths) fs.rmSync(path, { force: true });
      for (const folder of new Set(paths.map((path) => dirname(path)))) {
        sync(folder);
        if (folder !== root && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder);
      }
    },

    async list(prefix, { cursor = '', limit = MOST_KEYS_AT_ONCE } = {}) {
      const found = exists(root) ? [...keysUnder('', prefix, cursor).take(limit + 1)] : [];
      return { keys: found.slice(0, limit), ...(found.length > limit && { next: found[limit - 1] }) };
    },
  };
}
