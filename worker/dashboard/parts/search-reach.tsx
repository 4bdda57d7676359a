// What a list of records says when it has not looked everywhere, so that a short list is never taken for a whole one.
import { timestamp } from '../../../schema/common.ts';
import { Empty } from './blocks.tsx';
import { Pager } from './table.tsx';
import { Time } from './text.tsx';

export const NothingYet = () => <Empty title="No match so far" text="Search older records, or narrow the search." />;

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
