import type { Context } from 'hono';
import * as v from 'valibot';
import { type Principal, Role } from '../../schema/access.ts';
import { type Access, authenticate, type Callers, requireRole, type Scope } from '../auth.ts';
import { parseInput, readJson, readQuery } from './input.ts';

const DEFAULT_MAX_BODY_BYTES = 64_000;

export type Schema = v.GenericSchema | undefined;
export type Parsed<S extends Schema, Otherwise = undefined> = S extends v.GenericSchema ? v.InferOutput<S> : Otherwise;

/** A route as data, so that tests and documents can walk the whole API. */
interface Description<A extends Access, Params, Query, Body, Answer> {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  summary: string;
  access: A;
  params?: Params;
  query?: Query;
  body?: Body;
  maxBodyBytes?: number;
  /** Without this or `textTypes`, the route answers 204. */
  response?: Answer;
  /** The media types of an answer that is not JSON. */
  textTypes?: string[];
}

interface Call<A extends Access, Params, Query, Body> extends Scope {
  caller: Callers[A];
  params: Params;
  query: Query;
  body: Body;
  /** For headers, and a status other than 200. */
  http: Context;
}

/** A call's parts, not yet checked. */
export interface Input {
  params?: unknown;
  query?: unknown;
  body?: unknown;
}

export interface Route extends Description<Access, Schema, Schema, Schema, Schema> {
  serve: (http: Context, scope: Scope) => Promise<Response>;
  /** For the dashboard: the same checks and the same work for whoever is signed in, with the answer as a value. */
  perform: (http: Context, scope: Scope, principal: Principal, input: Input) => Promise<unknown>;
}

/** The only way to make a route: no handler runs, and no body is read, before the caller is known. */
export function route<
  A extends Access,
  Params extends Schema = undefined,
  Query extends Schema = undefined,
  Body extends Schema = undefined,
  Answer extends Schema = undefined,
>(
  description: Description<A, Params, Query, Body, Answer>,
  handle: (
    call: Call<A, Parsed<Params>, Parsed<Query>, Parsed<Body>>,
  ) => Promise<NoInfer<Parsed<Answer, void>> | Response>,
): Route {
  const { access, params, query, body, maxBodyBytes = DEFAULT_MAX_BODY_BYTES } = description;
  const run = (http: Context, scope: Scope, caller: Callers[A], input: Input): Promise<unknown> =>
    handle({
      ...scope,
      http,
      caller,
      params: (params && parseInput(params, input.params)) as Parsed<Params>,
      query: (query && parseInput(query, input.query)) as Parsed<Query>,
      body: (body && parseInput(body, input.body)) as Parsed<Body>,
    });
  return {
    ...description,
    perform: async (http, scope, principal, input) =>
      run(http, scope, requireRole(principal, v.parse(Role, access)) as Callers[A], input),
    async serve(http, scope) {
      const caller = await authenticate(access, http.req.header('authorization'), scope);
      const answer = await run(http, scope, caller, {
        params: http.req.param(),
        query: query && readQuery(http.req.url),
        body: body && (await readJson(http, maxBodyBytes)),
      });
      if (answer instanceof Response) return answer;
      return answer === undefined ? http.body(null, 204) : http.json(answer);
    },
  };
}
