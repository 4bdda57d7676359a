import type { OpContext } from '../../engine/op.ts';

const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, ' ');

/** Tells the user once. A reply is not signed, so it never goes into an agent's context. */
export function announceReplies({ services, notify, write }: OpContext<unknown>): void {
  for (const { record, rule, closed_by, reply } of services.store().replies.unannounced()) {
    notify(oneLine(`Holdgate: ${closed_by} closed your report of ${rule}${reply ? `: ${reply}` : '.'}`));
    write((store) => store.replies.markAnnounced(record));
  }
}
