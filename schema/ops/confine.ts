import * as v from 'valibot';
import { optional, sinceLevel } from '../match.ts';
import { opSettings } from './common.ts';

export const Confine = sinceLevel(
  2,
  opSettings(
    "Hands the deny rules about paths and hosts to the agent's own sandbox, for programs that cannot be read.",
    { strict: optional(v.boolean(), "The sandbox keeps the agent's usual limits too, and no command may leave it.") },
  ),
);
