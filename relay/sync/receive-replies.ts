import type { Receiver } from './receivers.ts';

/** Keeps the fleet's answers to this device's reports. */
export const receiveReplies: Receiver = ({ replies }, { store }) => {
  if (replies) store.get().replies.add(replies);
};
