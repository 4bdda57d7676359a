import * as v from 'valibot';
import { API_PREFIX, ApiError, MAX_PAGE_SIZE, pageOf } from '../../schema/api.ts';
import { describeIssues } from '../../schema/common.ts';
import { MAX_RELEASE_BYTES } from '../../schema/release.ts';
import { messageOf, UserError } from '../base/errors.ts';
import { networkAdvice } from '../host/network.ts';

const TIMEOUT_MS = 20_000;
/** Room for the largest release, escaped as JSON, and no more: the server is not trusted with our memory. */
const MAX_ANSWER_BYTES = 4 * MAX_RELEASE_BYTES;
const SERVER_TOO_OLD = 'The server is probably older than this copy of Holdgate, so have it upgraded.';

export interface Endpoint {
  url: string;
  token: string;
}

export class ApiFailure extends UserError {
  readonly status: number | undefined;
  /** Set only when the fleet server itself answered, and not something in between. */
  readonly code: string | undefined;
  readonly retryAfterMs: number;

  constructor(message: string, response?: Response, code?: string) {
    super(message);
    this.status = response?.status;
    this.code = code;
    this.retryAfterMs = 1000 * (Number(response?.headers.get('retry-after')) || 0);
  }
}

export interface ApiRequest {
  /** A value to send as JSON, or JSON text. */
  body?: object | string;
  headers?: Record<string, string>;
  signal?: AbortSignal | undefined;
}

export interface ApiAnswer {
  status: number;
  headers: Headers;
  text: string;
  parse<Schema extends v.GenericSchema>(schema: Schema): v.InferOutput<Schema>;
}

async function readBounded({ body }: Response, maxBytes: number): Promise<Buffer<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(`its answer is larger than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** What a proxy answered is two causes down. */
const rootCause = (error: unknown): unknown => (error instanceof Error && error.cause ? rootCause(error.cause) : error);

/** Fetches from the fleet's server without following redirects. Throws an ApiFailure if no whole answer arrives. */
export async function fetchWhole(url: string, path: string, init: RequestInit, maxBytes: number) {
  try {
    const response = await fetch(url + path, { ...init, redirect: 'manual' });
    return { response, bytes: await readBounded(response, maxBytes) };
  } catch (error) {
    const cause = rootCause(error);
    const advice = networkAdvice(cause, process.env);
    throw new ApiFailure(`Cannot reach ${url}: ${messageOf(cause) || messageOf(error)}. ${advice}`);
  }
}

const fromJson = <Schema extends v.GenericSchema>(schema: Schema, text: string): v.SafeParseResult<Schema> =>
  v.safeParse(v.pipe(v.string(), v.parseJson(undefined, 'not JSON'), schema), text) as v.SafeParseResult<Schema>;

/** Throws an ApiFailure for anything but a 2xx or a 304. */
export async function callApi(
  { url, token }: Endpoint,
  method: string,
  path: string,
  { body, headers, signal }: ApiRequest = {},
): Promise<ApiAnswer> {
  const request = {
    method,
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }), ...headers },
    body: typeof body === 'object' ? JSON.stringify(body) : body,
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
  };
  const { response, bytes } = await fetchWhole(url, API_PREFIX + path, request, MAX_ANSWER_BYTES);
  const text = bytes.toString();

  const { status } = response;
  if (!response.ok && status !== 304) {
    const known = fromJson(ApiError, text);
    if (!known.success) throw new ApiFailure(`${url} answered ${status}, and not as a Holdgate server does.`, response);
    const { code, message } = known.output.error;
    const advice = message.startsWith('there is no such route') ? `. ${SERVER_TOO_OLD}` : '';
    throw new ApiFailure(`${url} answered ${status}: ${message.slice(0, 500)}${advice}`, response, code);
  }
  return {
    status,
    headers: response.headers,
    text,
    parse(schema) {
      const parsed = fromJson(schema, text);
      if (!parsed.success)
        throw new ApiFailure(`${url} gave an answer that cannot be read (${describeIssues(parsed.issues)}).`);
      return parsed.output;
    },
  };
}

export type Filters = Record<string, string | undefined>;

export function withQuery(path: string, filters: Filters): string {
  const given = Object.entries(filters).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `${path}?${new URLSearchParams(given)}`;
}

/** Every item of a list, or the first `most`, page after page. */
export async function listAll<Item extends v.GenericSchema>(
  endpoint: Endpoint,
  path: string,
  item: Item,
  filters: Filters = {},
  most: number = Infinity,
): Promise<v.InferOutput<Item>[]> {
  const all: v.InferOutput<Item>[] = [];
  let cursor: string | undefined;
  do {
    const limit = String(Math.min(MAX_PAGE_SIZE, most - all.length));
    const answer = await callApi(endpoint, 'GET', withQuery(path, { ...filters, limit, cursor }));
    const { items, next } = answer.parse(pageOf(item));
    all.push(...(items as v.InferOutput<Item>[]));
    cursor = next ?? undefined;
  } while (cursor && all.length < most);
  return all;
}
