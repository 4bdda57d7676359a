import * as v from 'valibot';
import { optional, sinceLevel } from '../match.ts';
import { opSettings } from './common.ts';

export const Undo = sinceLevel(
  2,
  opSettings('Keeps a copy of the work that a call would destroy. It is on wherever the safety pack is.', {
    lenient: optional(v.boolean(), 'A call that matches only undoable rules passes once the copy is made.'),
  }),
);
