// `holdgate mail` within one machine, and the tool of that name.

import { timePrefixedId } from '../../../schema/bytes.ts';
import { durationMs, timestamp } from '../../../schema/common.ts';
import { MAX_MAIL_LENGTH, MAX_MAIL_LIFE_MS } from '../../../schema/mail.ts';
import { UserError } from '../../base/errors.ts';
import { redact } from '../../effects/redaction/redact.ts';
import { type ActionContext, checkedText, type Reply, unlessOn } from '../action-context.ts';
import { activeTask } from '../task-guard/index.ts';
import { moment } from '../wording.ts';
import { describeMessage } from './index.ts';
import { Mail } from './tables.ts';

const LOCAL_LIFE_MS = durationMs('4h');

export interface Letter {
  text: string | undefined;
  /** A session's id, or the start of it. Without one, every session of the project. */
  to?: string | undefined;
  lifeMs?: number | undefined;
  overseer?: boolean | undefined;
}

export function checkedLife(lifeMs: number): number {
  if (lifeMs > MAX_MAIL_LIFE_MS) throw new UserError('A message lasts at most 30d.');
  return lifeMs;
}

function recipientOf({ store }: ActionContext, to: string): string {
  const boxes = store.tables(Mail).boxes();
  const known = boxes.map(({ session }) => session);
  const found = known.includes(to) ? [to] : known.filter((session) => to !== '' && session.startsWith(to));
  if (found.length === 1) return found[0] as string;
  const problem = found.length === 0 ? 'No open session has an id' : `${found.length} sessions have ids`;
  throw new UserError(`${problem} starting with "${to}". \`holdgate mail sessions\` lists them.`);
}

export function sendMail(context: ActionContext, { text, to, lifeMs = LOCAL_LIFE_MS, overseer }: Letter): Reply {
  const { store, session, project, now } = context;
  if (overseer && session) throw new UserError('An agent sends as a peer. Only the user can send as the overseer.');
  const recipient = to === undefined ? null : recipientOf(context, to.trim());
  const message = {
    id: timePrefixedId(now),
    rank: overseer ? 'overseer' : 'peer',
    sender: session,
    recipient,
    project: recipient ? null : project,
    text: redact(checkedText('message', text, MAX_MAIL_LENGTH)),
    sent_at: now,
    expires_at: now + checkedLife(lifeMs),
  } as const;
  store.tables(Mail).add(message);
  const whom = recipient ? `session ${recipient}` : 'the sessions of this project';
  return {
    lines: [
      `Sent to ${whom} as ${message.rank}. It waits until ${moment(message.expires_at)}.`,
      ...unlessOn(context, 'mail', 'no agent here is shown it'),
    ],
    data: { id: message.id, rank: message.rank, recipient, expires_at: timestamp(message.expires_at) },
  };
}

export function listMail({ store, project, session, now }: ActionContext): Reply {
  const messages = store.tables(Mail).list(project, session, now);
  const lines = messages.map((message) => {
    const to = message.recipient ? `For session ${message.recipient}. ` : '';
    return `${describeMessage(message)}\n${to}Read by ${message.read_by.join(', ') || 'no session yet'}.`;
  });
  return {
    lines: [lines.join('\n\n') || 'No mail.'],
    data: messages.map((one) => ({ ...one, sent_at: timestamp(one.sent_at), expires_at: timestamp(one.expires_at) })),
  };
}

export function listSessions({ store, session: own, now }: ActionContext): Reply {
  const boxes = store.tables(Mail).boxes();
  const data = boxes.map(({ session, project, seen_at }) => ({
    session,
    project,
    seen_at: timestamp(seen_at),
    task: activeTask(store, { project, session, now })?.title ?? null,
  }));
  const lines = data.map(({ session, project, seen_at, task }) =>
    [session === own ? `${session} (this one)` : session, project, `${seen_at.slice(0, 19)}Z`, task ?? '']
      .join('  ')
      .trim(),
  );
  return { data, lines: lines.length > 0 ? lines : ['No session is open.'] };
}
