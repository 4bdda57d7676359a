import type { SettingsOf } from '../../../schema/ops.ts';
import { Conflict } from '../../base/errors.ts';
import type { Op } from '../../engine/op.ts';
import { expectCalls } from '../caller.ts';
import { holderOf, projectOf } from '../project.ts';
import { fitting, moment, quotedLines } from '../wording.ts';
import { Mail, type Message } from './tables.ts';

function senderOf({ rank, sender }: Message): string {
  if (rank === 'admin') return "the fleet's admin (signature verified)";
  if (rank === 'lead') return `${sender} (signature verified)`;
  if (rank === 'overseer') return 'the overseer of this machine';
  return sender ? `a peer, session ${sender}` : 'a peer';
}

export const describeMessage = (message: Message): string =>
  `Holdgate mail from ${senderOf(message)}, sent ${moment(message.sent_at)}:\n${quotedLines(message.text)}`;

export const mail: Op<SettingsOf<'mail'>> = {
  name: 'mail',
  tables: [Mail],

  inject({ event, world, now, services, write }) {
    const box = services.store().tables(Mail);
    if (!box.hasAny(now)) return undefined;
    const reader = holderOf(event);
    const unread = box.unread(reader, projectOf(world), now);
    const described = unread.map((message) => ({ id: message.id, text: describeMessage(message) }));
    const due = fitting(described, event.abilities.context);
    if (due.length === 0) return undefined;
    write((store) => {
      if (!due.every(({ id }) => store.tables(Mail).markRead(id, reader)))
        throw new Conflict('mail has just been delivered');
    });
    return due.map(({ text }) => text).join('\n\n');
  },

  record(context) {
    const { event, world, now, write } = context;
    expectCalls('mail', context);
    if (event.kind === 'session_start' || event.kind === 'prompt') {
      write((store) => store.tables(Mail).openBox({ session: event.session, project: projectOf(world), seen_at: now }));
    } else if (event.kind === 'session_end') write((store) => store.tables(Mail).closeBox(event.session));
  },
};
