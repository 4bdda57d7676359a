import { timestamp } from '../../../schema/common.ts';
import { MAX_SHARED_LENGTH } from '../../../schema/sharing.ts';
import { UserError } from '../../base/errors.ts';
import type { ActionContext, Reply } from '../action-context.ts';
import { fitting } from '../wording.ts';
import { decayContextOf, describeFinding } from './findings.ts';
import { SharedFindings } from './shared-tables.ts';
import { sharingIn } from './sharing.ts';
import { type DecayContext, type Finding, Findings } from './tables.ts';

/** `fitting` takes a quarter of it. */
const SEARCH_BUDGET = 80_000;

const dataOf = ({ shared, ...found }: Finding): object => ({
  ...found,
  confirmed_at: timestamp(found.confirmed_at),
  ...(shared && { shared: { ...shared, written_at: timestamp(shared.written_at) } }),
});

const decayOf = (context: ActionContext): DecayContext =>
  decayContextOf(context, context.ops.knowledge, sharingIn(context.layers.all, context.world));

function byId(context: ActionContext, [id = '']: string[]): Finding {
  const found = /^\d+$/.test(id) && context.store.tables(Findings).find(decayOf(context), Number(id));
  if (!found) throw new UserError(`This project has no finding ${id}. \`holdgate knowledge list\` gives the numbers.`);
  return found;
}

function search(context: ActionContext, words: string[], limit: number): Finding[] {
  const findings = context.store.tables(Findings);
  const decay = decayOf(context);
  const terms = words.flatMap((word) => word.match(/\S+/g) ?? []);
  return terms.length > 0 ? findings.search(decay, terms, 1, limit) : findings.strongest(decay, limit);
}

export function listFindings(context: ActionContext, words: string[], { limit }: { limit: number }): Reply {
  const found = search(context, words, limit);
  const texts = found.map((one) => describeFinding(one, context.now));
  return { lines: [texts.join('\n\n') || 'No findings.'], data: found.map(dataOf) };
}

/** For an agent: as many as fit, and those that a query finds count as used. */
export function searchBoard(context: ActionContext, query: string, limit: number): string[] {
  const found = search(context, [query], limit).map((one) => ({
    id: one.id,
    text: describeFinding(one, context.now, MAX_SHARED_LENGTH),
  }));
  const shown = fitting(found, SEARCH_BUDGET);
  if (query.trim()) for (const { id } of shown) context.store.tables(SharedFindings).countUse(id);
  const more = found.length > shown.length ? [`${found.length - shown.length} more are left out.`] : [];
  return [[...shown.map(({ text }) => text), ...more].join('\n\n') || 'Nothing matches.'];
}

export function showFinding(context: ActionContext, args: string[]): Reply {
  const found = byId(context, args);
  return { lines: [describeFinding(found, context.now, Infinity)], data: dataOf(found) };
}

export function confirmFinding(context: ActionContext, args: string[]): Reply {
  const counted = context.store.tables(Findings).confirm(decayOf(context), byId(context, args).id);
  const found = byId(context, args);
  const opening = counted ? 'Confirmed.' : `This ${found.shared ? 'machine' : 'session'} has vouched for it already.`;
  return { lines: [`${opening} Finding ${found.id} has strength ${found.strength.toFixed(2)}.`], data: dataOf(found) };
}

export function forgetFinding(context: ActionContext, args: string[]): Reply {
  const found = byId(context, args);
  const isForEverybody = context.store.tables(Findings).forget(found.id);
  const elsewhere = found.shared ? ' Other machines keep it, until its author or an admin removes it.' : '';
  const reach = isForEverybody ? ' After the next sync, other machines drop it too.' : elsewhere;
  return { lines: [`Finding ${found.id} is forgotten.${reach}`], data: dataOf(found) };
}
