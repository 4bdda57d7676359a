// Addresses of pages. What a device chose goes in the query, where no value can change the path.
import type { Context } from 'hono';
import type { StoredRecord } from '../../schema/api.ts';

export type Query = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === null || value === '' ? [] : [[name, String(value)] as [string, string]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The same page with some of its query changed, from its first row unless a cursor is among the changes. */
export function changing(url: string, changes: Query): string {
  const { pathname, searchParams } = new URL(url);
  return withQuery(pathname, { ...Object.fromEntries(searchParams), cursor: undefined, ...changes });
}

/** The page at `path` with the filters that it had, if the request came from there. */
export function returnTo({ req }: Context, path: string): string {
  const from = URL.parse(req.header('referer') ?? '');
  return from?.pathname === path ? path + from.search : path;
}

/** What mail and chat programs add to a link. */
const TRACKING = /^(utm_|mc_|_hs)|(clid|_tok)$/;

/** The address without the parameters that its page does not take. `ignored` has those that may be a mistyped filter. */
export function withKnownParameters(address: string, known: readonly string[]): { url: string; ignored: string[] } {
  const url = new URL(address);
  const unknown = [...url.searchParams.keys()].filter((name) => !known.includes(name));
  for (const name of unknown) url.searchParams.delete(name);
  return { url: url.href, ignored: unknown.filter((name) => !TRACKING.test(name)) };
}

export const fillPath = (path: string, params: Record<string, string | number>): string =>
  path.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? ''));

export const deviceLink = (id: string): string => `/devices/${id}`;
export const releaseLink = (serial: number): string => `/policy/releases/${serial}`;
export const proposalLink = (id: string): string => `/policy/proposals/${id}`;
export const findingLink = (id: string): string => `/board/findings/${id}`;
export const rejectLink = ({ device, id }: StoredRecord): string => `/rejects/${device}/${id}`;
export const sessionLink = ({ device, session }: Pick<StoredRecord, 'device' | 'session'>): string =>
  withQuery('/board/session', { device, session });
