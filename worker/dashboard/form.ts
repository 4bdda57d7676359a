// Every change that the dashboard makes is one call of an API route, with its role, its checks and its audit entry.
import { hasRole, type Role } from '../../schema/access.ts';
import { ROUTES } from '../routes/index.ts';
import type { Input, Route } from '../routes/route.ts';
import type { View } from './page.ts';
import type { Fields, Visit } from './visit.ts';

export type RouteName = `${Route['method']} /${string}`;

function routeNamed(name: RouteName): Route {
  const found = ROUTES.find(({ method, path }) => `${method} ${path}` === name);
  if (!found) throw new TypeError(`The API has no route ${name}`);
  return found;
}

export const callApi = (visit: Visit, name: RouteName, input: Input = {}): Promise<unknown> =>
  routeNamed(name).perform(visit.http, visit, visit.caller, input);

interface FormBase {
  /** Its parameters are also those of the route and of the page. */
  path: string;
  calls: RouteName;
  /** The path of the page that holds the form. The browser goes back to it. */
  page: string;
  /** The route's body, from the form's fields. */
  body?: (fields: Fields) => object;
}

/** Either says on its page what was done and to whom, or shows an answer that is given only once. */
export type Form = FormBase &
  (
    | { done: (answer: unknown, visit: Visit & { params: Record<string, string> }) => string | Promise<string> }
    | { shows: (answer: unknown, visit: Visit) => Promise<View> }
  );

export const roleFor = (form: Form): Role => routeNamed(form.calls).access as Role;

export const maySend = ({ caller }: Visit, form: Form): boolean => hasRole(caller.role, roleFor(form));

/** A blank field stays absent, and anything but digits is left for the route to refuse. */
export const numberIn = (field: string | undefined): number | string | undefined =>
  field !== undefined && /^\d+$/.test(field) ? Number(field) : field;
