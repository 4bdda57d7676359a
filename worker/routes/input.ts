import type { Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as v from 'valibot';
import { describeIssues } from '../../schema/common.ts';
import { ApiFailure } from '../errors.ts';

export function parseInput<Schema extends v.GenericSchema>(schema: Schema, input: unknown): v.InferOutput<Schema> {
  const parsed = v.safeParse(schema, input, { abortEarly: true });
  if (!parsed.success) throw new ApiFailure('bad_request', describeIssues(parsed.issues));
  return parsed.output;
}

/** An empty value, as a form sends for a field left blank, counts as absent. */
export function readQuery(c: Context): Record<string, string> {
  const query = new Map<string, string>();
  for (const [name, value] of new URL(c.req.url).searchParams) {
    if (query.has(name)) throw new ApiFailure('bad_request', `${name.slice(0, 64)}: Expected one value`);
    if (value) query.set(name, value);
  }
  return Object.fromEntries(query);
}

/** The content type is not asked for: a bearer token cannot be sent by a cross-site form. */
export async function readJson(c: Context, maxSize: number): Promise<unknown> {
  const onError = (): never => {
    throw new ApiFailure('too_large', `the body is larger than ${maxSize} bytes`);
  };
  try {
    await bodyLimit({ maxSize, onError })(c, async () => {});
    return await c.req.json();
  } catch (error) {
    throw error instanceof ApiFailure ? error : new ApiFailure('bad_request', 'the body is not complete, valid JSON');
  }
}
