import type { Requests, Situation } from './op.ts';

const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, ' ');

/**
 * Tells the user once that a report was answered, whichever ops the policy has.
 * A reply is not signed, so it never goes into an agent's context.
 */
export function announceReplies({ event, layers, unattended, services }: Situation, { notify, write }: Requests): void {
  const userIsPresent = (event.kind === 'session_start' || event.kind === 'prompt') && !unattended;
  if (!userIsPresent || !layers.some(({ name }) => name === 'fleet')) return;
  try {
    for (const { record, rule, closed_by, reply } of services.store().replies.unannounced()) {
      notify(oneLine(`Holdgate: ${closed_by} closed your report of ${rule}${reply ? `: ${reply}` : '.'}`));
      write((store) => store.replies.markAnnounced(record));
    }
  } catch {
    // A store that cannot be read must not fail the event. The replies wait for a later prompt.
  }
}
