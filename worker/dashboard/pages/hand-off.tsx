// What a person sees when a command asks them to sign in.
import { HAND_OFF_PATH } from '../../../schema/sign-in.ts';
import { purposeOf } from '../../sso/purposes.ts';
import type { HandOffRow } from '../../store/tables.ts';
import { Notice, SignedOutFrame } from '../frame.tsx';
import { withQuery } from '../links.ts';
import { Bold, Written } from '../parts/text.tsx';
import type { Outcome } from '../visit.ts';

/** A code that was typed leads to a link, since a form may not lead to the provider. */
export const AskForCode = ({ found, problem }: { found?: HandOffRow; problem?: string }) => (
  <SignedOutFrame title={found ? purposeOf(found).title : 'Enter the code'}>
    {problem && <Notice tone="bad" text={problem} />}
    {found ? (
      <a class="button primary" href={withQuery(HAND_OFF_PATH, { code: found.code })}>
        Continue with single sign-on
      </a>
    ) : (
      <form method="get" action={HAND_OFF_PATH}>
        <label class="field">
          <span>The code that your terminal shows</span>
          <input type="text" name="typed" autocomplete="off" autocapitalize="characters" required autofocus />
        </label>
        <button type="submit" class="primary">
          Continue
        </button>
      </form>
    )}
  </SignedOutFrame>
);

interface Question {
  row: HandOffRow;
  effect: string;
  offer: string;
  /** The command and the browser reach the server from different addresses. */
  isElsewhere: boolean;
}

export const ConfirmHandOff = ({ row, effect, offer, isElsewhere }: Question) => (
  <SignedOutFrame title={purposeOf(row).title}>
    <p>
      A machine that calls itself <Bold text={row.hostname} /> is waiting. <Written text={effect} />
    </p>
    <p class="hand-off-code">{row.code}</p>
    <p>
      Confirm only if you ran <code>{purposeOf(row).command}</code> yourself, and your terminal shows this code. If
      somebody sent you the link or the code, refuse.
    </p>
    {isElsewhere && (
      <Notice tone="warn" text={`The command ran at ${row.address}, which is not this browser's address.`} />
    )}
    <form method="post" action={HAND_OFF_PATH}>
      <input type="hidden" name="code" value={row.code} />
      <input type="hidden" name="offer" value={offer} />
      <button type="submit" class="primary">
        Confirm
      </button>
      <button type="submit" name="refuse">
        Refuse
      </button>
    </form>
  </SignedOutFrame>
);

export const HandOffOutcome = ({ row, ...outcome }: Outcome & { row: HandOffRow }) => (
  <SignedOutFrame title={purposeOf(row).title}>
    <Notice {...outcome} />
  </SignedOutFrame>
);
