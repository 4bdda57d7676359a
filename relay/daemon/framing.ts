// How the launcher sends an event whose length it does not know.
import { MAX_EVENT_BYTES } from '../hook/event-limits.ts';

/** Enough for the relay to see that an event is too large. */
export const MAX_STREAMED_BYTES = MAX_EVENT_BYTES + 1;

/** As a Content-Length, this says that the body runs to END_OF_EVENT, a byte that JSON cannot hold. */
export const OPEN_LENGTH = 2 * MAX_EVENT_BYTES;
export const END_OF_EVENT = 4;
