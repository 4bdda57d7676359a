import { basename } from 'node:path';
import { timestamp } from '../../../schema/common.ts';
import { UserError } from '../../base/errors.ts';
import { table } from '../../base/text.ts';
import type { ActionContext, Reply } from '../action-context.ts';
import { moment } from '../wording.ts';
import { Plans } from './tables.ts';

const nameOf = (path: string): string => basename(path).replace(/\.md$/i, '');

export function showPlans({ store, project }: ActionContext, [wanted]: string[]): Reply {
  const plans = store.tables(Plans).synced(project);
  const data = plans.map(({ at, ...one }) => ({ name: nameOf(one.path), ...one, synced_at: timestamp(at) }));
  if (wanted === undefined) {
    const rows = plans.map(({ path, at, text }) => [nameOf(path), moment(at), /[^#\s].{0,80}/.exec(text)?.[0] ?? '']);
    return { data, lines: rows.length > 0 ? table(rows) : ['No plans.'] };
  }
  const found = data.find(({ name }) => name === nameOf(wanted));
  if (!found) throw new UserError(`This project has no plan "${wanted}". \`holdgate plan\` lists them.`);
  return { data: found, lines: [found.text.trimEnd()] };
}
