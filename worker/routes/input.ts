import type { Context } from 'hono';
import * as v from 'valibot';
import type { Bytes } from '../../schema/bytes.ts';
import { describeIssues, Id } from '../../schema/common.ts';
import { ApiFailure } from '../errors.ts';

export const IdParams = v.object({ id: Id });

export function parseInput<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, input, { abortEarly: true });
  if (!parsed.success) throw new ApiFailure('bad_request', describeIssues(parsed.issues));
  return parsed.output;
}

/** An empty value, as a form sends for a field left blank, counts as absent. */
export function readQuery(url: string): Record<string, string> {
  const query = new Map<string, string>();
  for (const [name, value] of new URL(url).searchParams) {
    if (query.has(name)) throw new ApiFailure('bad_request', `${name.slice(0, 64)}: Expected one value`);
    if (value) query.set(name, value);
  }
  return Object.fromEntries(query);
}

/** Of a body past its limit, this much more is read before the answer, since workerd reads nothing after it. */
const MAX_DISCARDED_BYTES = 10_000_000;

/**
 * Undefined when the body is too large. Hono's `bodyLimit` leaves such a body half read, and the caller's next request
 * on that connection then fails.
 */
async function readText(request: Request, maxBytes: number): Promise<string | undefined> {
  const declared = request.headers.get('content-length');
  if (declared) return Number(declared) > maxBytes ? undefined : request.text();

  const chunks: Bytes[] = [];
  let size = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size <= maxBytes) chunks.push(chunk);
    else if (size > maxBytes + MAX_DISCARDED_BYTES) break;
  }
  if (size <= maxBytes) return new Blob(chunks).text();
  request.body?.pipeTo(new WritableStream()).catch(() => {});
  return undefined;
}

export async function readBody(c: Context, maxBytes: number): Promise<string> {
  const text = await readText(c.req.raw, maxBytes).catch(() => {
    throw new ApiFailure('incomplete', 'the body did not arrive whole; send it again');
  });
  if (text === undefined) throw new ApiFailure('too_large', `the body is larger than ${maxBytes} bytes`);
  return text;
}

/** Valibot takes a list for an object whose fields are all optional. */
const JsonBody = v.pipe(
  v.string(),
  v.parseJson(undefined, 'the body is not valid JSON'),
  v.check((body) => !Array.isArray(body), 'the body is a list; expected an object'),
);

/** The content type is not asked for: a cross-site form cannot send a bearer token. */
export async function readJson(c: Context, maxBytes: number): Promise<unknown> {
  return parseInput(JsonBody, await readBody(c, maxBytes));
}
