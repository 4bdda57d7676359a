// What a list of records says when it has not looked everywhere, so that a short list is never taken for a whole one.
import { timestamp } from '../../../schema/common.ts';
import type { Database } from '../../store/database.ts';
import { listDevices } from '../../store/devices.ts';
import { listRecords } from '../../store/records.ts';
import { changing, type Query } from '../links.ts';
import { useVisit } from '../visit.ts';
import { titleOf } from './devices.tsx';
import { Pager } from './table.tsx';
import { Meta, Time, Written } from './text.tsx';

const MAX_NAMED_DEVICES = 5;

interface Named {
  label: string;
  filter: Query;
}

/** The devices and the session that a search names. Their filters have an index, so they reach back all the way. */
export async function findNamed(
  db: Database,
  { q, team }: { q?: string; team?: string },
  now: number,
): Promise<Named[]> {
  if (!q) return [];
  const [devices, ofSession] = await Promise.all([
    listDevices(db, { q, team, limit: MAX_NAMED_DEVICES }, now),
    listRecords(db, { session: q, order: 'newest', limit: 1 }),
  ]);
  return [
    ...devices.items.map((device) => ({ label: titleOf(device), filter: { device: device.id } })),
    ...ofSession.items.map(() => ({ label: `session ${q}`, filter: { session: q } })),
  ];
}

export function NamedLinks({ named }: { named: Named[] }) {
  const { url } = useVisit();
  if (named.length === 0) return null;
  const links = named.map(({ label, filter }) => (
    <a href={changing(url, { q: undefined, ...filter })}>
      All from <Written text={label} />
    </a>
  ));
  return <Meta items={links} />;
}

export const NOTHING_YET = { title: 'No match so far', text: 'Search older records, or narrow the search.' };

/** A page that is not `full`, and yet has a `next`, stopped before the end of the records. */
export function RecordPager({ next, full }: { next: string | null; full: boolean }) {
  if (!next || full) return <Pager next={next} />;
  return (
    <>
      <p class="muted">
        Searched back to <Time at={timestamp(Number(next.split('_')[1]))} full />. Older records may match too.
      </p>
      <Pager next={next} onward="Search older" />
    </>
  );
}
