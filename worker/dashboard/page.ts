import type { Child } from 'hono/jsx';
import type * as v from 'valibot';
import type { Role } from '../../schema/access.ts';
import { parseInput } from '../routes/input.ts';
import type { Input, Parsed, Schema } from '../routes/route.ts';
import type { Visit } from './visit.ts';

type QuerySchema = (v.GenericSchema & { entries: v.ObjectEntries }) | undefined;

/** What a page puts into the frame that all pages share. */
export interface View {
  title: string;
  /** The link to the list that this page belongs to. */
  parent?: { label: string; href: string };
  /** A line under the title. */
  lead?: Child;
  /** Controls that stand beside the title. */
  tools?: Child;
  body: Child;
}

/** A page as data, so that tests and the benchmark can walk them all. */
export interface Page {
  path: string;
  access: Role;
  /** The names that its query may hold. */
  parameters: string[];
  render: (visit: Visit, input: Input) => Promise<View | Response>;
}

export function page<Params extends Schema = undefined, Query extends QuerySchema = undefined>(
  { path, access, params, query }: { path: string; access: Role; params?: Params; query?: Query },
  render: (visit: Visit & { params: Parsed<Params>; query: Parsed<Query> }) => Promise<View | Response>,
): Page {
  return {
    path,
    access,
    parameters: Object.keys(query?.entries ?? {}),
    render: (visit, input) =>
      render({
        ...visit,
        params: (params && parseInput(params, input.params)) as Parsed<Params>,
        query: (query && parseInput(query, input.query)) as Parsed<Query>,
      }),
  };
}

export const PAGE_SIZE = 50;
