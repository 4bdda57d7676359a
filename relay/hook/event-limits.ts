/** An Edit event carries the whole file, so real ones reach megabytes. */
export const MAX_EVENT_BYTES = 32 << 20;

/** Parsed JSON takes up to thirty times its size in memory, and deep nesting overflows the stack when it is copied. */
const EVENT_LIMITS = { values: 500_000, depth: 200 } as const;

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** Most of a large event is one string, so this leaps from quote to quote. A Buffer's own indexOf is slow to start. */
function endOfString(payload: Uint8Array, start: number): number {
  for (let at = start; ; ) {
    at = Uint8Array.prototype.indexOf.call(payload, QUOTE as number, at + 1);
    if (at < 0) return payload.length;
    let backslashes = 0;
    while (payload[at - backslashes - 1] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
}

/** What makes a payload too costly to parse, found without parsing it. */
export function excessOf(payload: Uint8Array): string | undefined {
  if (payload.length > MAX_EVENT_BYTES) return `it is larger than ${MAX_EVENT_BYTES >> 20} MB`;
  let values = 0;
  let depth = 0;
  for (let at = 0; at < payload.length; at++) {
    const byte = payload[at];
    if (byte === QUOTE) at = endOfString(payload, at);
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (byte !== COMMA && ++depth > EVENT_LIMITS.depth) return `it is nested more than ${EVENT_LIMITS.depth} deep`;
      if (++values > EVENT_LIMITS.values) return `it has more than ${EVENT_LIMITS.values.toLocaleString('en')} values`;
    }
  }
  return undefined;
}
