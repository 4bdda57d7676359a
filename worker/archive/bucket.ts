interface KeyPage {
  keys: string[];
  /** Present when more may follow. Pass it as `cursor`. */
  next?: string;
}

/**
 * A store of objects beside the database: R2 on Cloudflare, and a folder on Node and Deno. A key is names joined by
 * slashes, each made of ASCII letters, digits and `_=.-`, and not starting with a dot.
 */
export interface Bucket {
  /** Once this resolves, the object outlives a power cut. Nobody ever reads a part of one. */
  put: (key: string, bytes: Uint8Array) => Promise<void>;
  get: (key: string) => Promise<Uint8Array | undefined>;
  /** A key without an object is no error. */
  delete: (keys: readonly string[]) => Promise<void>;
  /** In the order of the keys. `limit` is at most `MOST_KEYS_AT_ONCE`, which is also the default. */
  list: (prefix: string, page?: { cursor?: string | undefined; limit?: number }) => Promise<KeyPage>;
}

/** R2 lists or deletes no more than this in one call. */
export const MOST_KEYS_AT_ONCE = 1000;

export const isKey = (text: string): boolean => /^[\w=-][\w=.-]*(\/[\w=-][\w=.-]*)*$/.test(text);

/** R2 would take any key, but a fleet must be able to move between it and a folder. */
export function checkedKey(key: string): string {
  if (!isKey(key)) throw new Error(`${JSON.stringify(key)} is not a valid key for the archive`);
  return key;
}
