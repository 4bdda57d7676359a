import type { Child } from 'hono/jsx';
import type { Page } from '../../store/database.ts';
import { changing } from '../links.ts';
import { useParameter, useVisit } from '../visit.ts';
import { Card, Empty, type EmptyState } from './blocks.tsx';

export interface Column<Row> {
  label: string;
  cell: (row: Row) => Child;
  /** `main` takes the spare width, and a line of its own on a phone. There, `number` and `named` show their label. */
  kind?: 'main' | 'number' | 'named' | 'actions';
}

interface TableProps<Row> {
  rows: Row[];
  columns: (Column<Row> | false)[];
  /** Lets the script tell which rows are new. */
  idOf?: (row: Row) => string;
  /** Shown in place of a table that has no rows. */
  empty?: EmptyState;
}

export function Table<Row>({ rows, columns, idOf, empty }: TableProps<Row>) {
  if (empty && rows.length === 0) return <Empty {...empty} />;
  const shown = columns.filter((column) => column !== false);
  return (
    <table>
      <thead>
        <tr>
          {shown.map(({ label, kind }) => (
            <th scope="col" class={kind}>
              {kind === 'actions' ? <span class="unseen">{label}</span> : label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr id={idOf?.(row)}>
            {shown.map(({ label, kind, cell }) => (
              <td class={kind} data-label={kind === 'number' || kind === 'named' ? label : undefined}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Pager({ next, onward = 'Older' }: { next: string | null; onward?: string }) {
  const { url } = useVisit();
  const isFirst = !useParameter('cursor');
  if (isFirst && !next) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {!isFirst && (
        <a class="button" href={changing(url, {})}>
          First page
        </a>
      )}
      {next && (
        <a class="button" rel="next" href={changing(url, { cursor: next })}>
          {onward}
        </a>
      )}
    </nav>
  );
}

type PagedTableProps<Row> = Omit<TableProps<Row>, 'rows'> & { page: Page<Row>; onward?: string };

export const PagedTable = <Row,>({ page, onward, ...table }: PagedTableProps<Row>) => (
  <>
    <Card>
      <Table rows={page.items} {...table} />
    </Card>
    <Pager next={page.next} onward={onward} />
  </>
);
