// How tool calls are shown. They come from the fleet's activity, so they have effects and no command.
import type { CallVerdict } from '../../../schema/activity.ts';
import type { StoredCall } from '../../../schema/activity-search.ts';
import { briefEffects, type EffectLists } from '../../../schema/activity-sessions.ts';
import { capitalised, number } from '../words.ts';
import { Badge, Code, type Tone, Written } from './text.tsx';

export const EffectList = ({ of, most }: { of: EffectLists; most: number }) => (
  <span class="effects">
    {briefEffects(of, most).map(({ verb, items, more }) => (
      <span>
        <span class="muted">{verb}</span>{' '}
        {items.map((item) => (
          <>
            <Code text={item} />{' '}
          </>
        ))}
        {more > 0 && <span class="muted">and {number(more)} more</span>}
      </span>
    ))}
  </span>
);

const ITEMS_UNFOLDED = 6;

const WITHHELD = new Map([
  ['scope', "Its effects stayed on the device, since it reached outside the fleet's scope."],
  ['privacy', "Its effects stayed on the device, as the policy's privacy settings ask."],
]);

export function CallEffects({ call }: { call: StoredCall }) {
  const notes = [
    WITHHELD.get(call.withheld ?? ''),
    call.unknown && 'Part of what it does could not be known.',
    call.cut && 'It has more effects than were sent.',
  ].filter(Boolean);
  const brief = briefEffects(call, ITEMS_UNFOLDED);
  const shown = brief.length > 0 && <EffectList of={call} most={ITEMS_UNFOLDED} />;
  return (
    <>
      {brief.some(({ more }) => more > 0) ? (
        <div class="folded">
          {shown}
          <details>
            <summary>All effects</summary>
            <EffectList of={call} most={Infinity} />
          </details>
        </div>
      ) : (
        shown
      )}
      {notes.length > 0 && <small>{notes.join(' ')}</small>}
    </>
  );
}

const TONES: Record<CallVerdict, Tone> = { allowed: 'plain', warned: 'warn', asked: 'warn', denied: 'bad' };

/** Most calls were allowed, so only the others get a badge. */
export const CallLine = ({ call }: { call: StoredCall }) => (
  <div class="headline">
    {call.verdict !== 'allowed' && <Badge tone={TONES[call.verdict]}>{capitalised(call.verdict)}</Badge>}
    <span>
      <Written text={call.tool} />
    </span>
    {call.actor !== 'lead' && (
      <span class="muted">
        by <Written text={call.actor} />
      </span>
    )}
    {call.rules.length > 0 && (
      <b>
        <Written text={call.rules.join(', ')} />
      </b>
    )}
    <CallEffects call={call} />
  </div>
);
