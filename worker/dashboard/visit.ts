import type { Context } from 'hono';
import { createContext, useContext } from 'hono/jsx';
import type { Principal } from '../../schema/access.ts';
import type { Scope } from '../auth.ts';

export type Fields = Record<string, string | undefined>;

/** What became of the form that was just sent, or of the address that was opened. */
export interface Outcome {
  tone: 'good' | 'warn' | 'bad';
  text: string;
}

/** One request by someone who is signed in. */
export interface Visit extends Scope {
  http: Context;
  caller: Principal;
  /** The address of the page that is shown, which after a form is not that of the request. */
  url: string;
  outcome?: Outcome;
  /** The fields of a form that was refused, so that they need not be typed again. */
  typed?: Fields;
}

export const VisitContext = createContext<Visit | undefined>(undefined);

export function useVisit(): Visit {
  const visit = useContext(VisitContext);
  if (!visit) throw new TypeError('Expected to be rendered inside a page');
  return visit;
}

/** Gives a parameter of the page's address as it was typed. */
export const useParameter = (name: string): string => new URL(useVisit().url).searchParams.get(name) ?? '';
