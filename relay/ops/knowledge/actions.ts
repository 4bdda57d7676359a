import { timestamp } from '../../../schema/common.ts';
import { UserError } from '../../base/errors.ts';
import type { ActionContext, Reply } from '../action-context.ts';
import { decayContextOf, describeFinding } from './findings.ts';
import { type DecayContext, type Finding, Findings } from './tables.ts';

const dataOf = (found: Finding): object => ({ ...found, confirmed_at: timestamp(found.confirmed_at) });

const decayOf = (context: ActionContext): DecayContext => decayContextOf(context, context.ops.knowledge);

function byId(context: ActionContext, [id = '']: string[]): Finding {
  const found = /^\d+$/.test(id) && context.store.tables(Findings).find(decayOf(context), Number(id));
  if (!found) throw new UserError(`This project has no finding ${id}. \`holdgate knowledge list\` gives the numbers.`);
  return found;
}

export function listFindings(context: ActionContext, words: string[], { limit }: { limit: number }): Reply {
  const findings = context.store.tables(Findings);
  const decay = decayOf(context);
  const terms = words.flatMap((word) => word.match(/\S+/g) ?? []);
  const found = terms.length > 0 ? findings.search(decay, terms, 1, limit) : findings.strongest(decay, limit);
  return { lines: [found.map((one) => describeFinding(one)).join('\n\n') || 'No findings.'], data: found.map(dataOf) };
}

export function showFinding(context: ActionContext, args: string[]): Reply {
  const found = byId(context, args);
  return { lines: [describeFinding(found, Infinity)], data: dataOf(found) };
}

export function confirmFinding(context: ActionContext, args: string[]): Reply {
  const counted = context.store.tables(Findings).confirm(decayOf(context), byId(context, args).id);
  const found = byId(context, args);
  const opening = counted ? 'Confirmed.' : 'This session has vouched for it already.';
  return { lines: [`${opening} Finding ${found.id} has strength ${found.strength.toFixed(2)}.`], data: dataOf(found) };
}

export function forgetFinding(context: ActionContext, args: string[]): Reply {
  const found = byId(context, args);
  context.store.tables(Findings).forget(context.project, found.id);
  return { lines: [`Finding ${found.id} is forgotten.`], data: dataOf(found) };
}
