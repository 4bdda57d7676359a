import type { Event, Outcome } from '../../engine/event.ts';

/** Some agents replace a result only by blocking it, which hides how the call ended and may drop the context. */
export function textInPlaceOfResult({ output, context }: Outcome, event: Event): string | undefined {
  if (typeof output !== 'string' || event.kind !== 'tool_result') return undefined;
  const opening = `The call ran${event.failed ? ' and failed' : ''}. This is its output, with secrets masked:`;
  return [opening, output, context].filter(Boolean).join('\n\n');
}
