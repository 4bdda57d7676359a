// An agent that runs several wirings sends each event to all of them. The first is judged, and the others are echoes.
import type { Identity } from '../agents/agent.ts';
import { attempt } from '../base/errors.ts';
import { sha256 } from '../base/hash.ts';
import type { Event } from '../engine/event.ts';
import type { Placed } from '../store/deliveries.ts';
import type { StoreHandle } from '../store/store-handle.ts';
import type { HookCall } from './call.ts';

const hashOf = (...parts: unknown[]): string => sha256(JSON.stringify(parts), 'base64url');

/** `sent` is the call as its hook was wired. Without the store, an event that has no id counts as new. */
export function placeDelivery(
  sent: HookCall,
  event: Event,
  identity: Identity,
  store: StoreHandle,
  at: number,
): Placed {
  const { callId, adapter, wiredFor, env } = sent;
  const content = hashOf(event.agent, event.kind, event.session, event.actor.id, event.cwd, identity.content);
  const eventId = identity.id === undefined ? undefined : hashOf(content, identity.id);
  const route = hashOf(adapter.name, wiredFor, event.name, identity.routeIn?.(env));
  const placed = attempt(() => store.get().deliveries.place({ callId, content, route, eventId, at }));
  return placed ?? { judgedAs: eventId ?? callId, isEcho: false };
}

/** Agents join these fields across their hooks, so an echo would say the same thing twice. */
const SAID_ONCE = new Set(['additionalContext', 'additional_context', 'contextModification', 'systemMessage']);

/** The first hook's verdict, without its context and its notice. */
export const echoOf = (answer: string): string =>
  JSON.stringify(JSON.parse(answer), (key, value) => (SAID_ONCE.has(key) ? undefined : value));
