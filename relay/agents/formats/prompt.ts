import { mentionsIn } from '../../effects/mentions.ts';
import type { EventDetail } from '../../engine/event.ts';

/** For an agent that attaches the files which a prompt names with `@`. */
export function promptDetail(prompt: string): EventDetail {
  const mentions = mentionsIn(prompt);
  return { kind: 'prompt', prompt, ...(mentions.length > 0 && { mentions }) };
}
