import { timestamp } from '../../../schema/common.ts';
import type { ArchiveStatus } from '../../../schema/upkeep.ts';
import { Time } from './text.tsx';

/** How far back the dashboard's lists go, and how far an export does. */
export const Reach = ({ oldest, archive }: { oldest: number | undefined; archive: ArchiveStatus | undefined }) => (
  <p class="muted">
    {oldest === undefined ? (
      'The database holds no records. '
    ) : (
      <>
        The database, which these pages read, goes back to <Time at={timestamp(oldest)} full />.{' '}
      </>
    )}
    {archive?.oldest_at ? (
      <>
        The archive, which <code>holdgate fleet export</code> reads too, goes back to{' '}
        <Time at={archive.oldest_at} full />.
      </>
    ) : (
      archive && 'The archive is empty so far.'
    )}
  </p>
);
