// Records as files for other tools.
import * as v from 'valibot';
import { cursorLike, inTimeOrder, MAX_PAGE_SIZE, PageSize, queryOf, RECORD_FILTERS, type StoredRecord } from './api.ts';

/** On answers to GET /export: where the next request starts, now or any time later. */
export const CURSOR_HEADER = 'holdgate-cursor';
/** On answers to GET /export: `true` until the export has caught up. */
export const MORE_HEADER = 'holdgate-more';

export const EXPORT_TYPES = { jsonl: 'application/jsonl', csv: 'text/csv' } as const;
export const ExportFormat = v.picklist(['jsonl', 'csv']);
export type ExportFormat = v.InferOutput<typeof ExportFormat>;

export const ExportQuery = v.pipe(
  queryOf({
    ...RECORD_FILTERS,
    format: v.optional(ExportFormat, 'jsonl'),
    limit: v.optional(PageSize.wrapped, String(MAX_PAGE_SIZE)),
    cursor: v.optional(v.pipe(cursorLike(/^\d{1,15}$/), v.transform(Number))),
  }),
  inTimeOrder(),
);
export type ExportQuery = v.InferOutput<typeof ExportQuery>;

const DEVICE_COLUMNS = ['hostname', 'verified_owner', 'self_declared_owner'] as const;

/** These are the device's at the time of the export, and null when it is no longer known. It has one kind of owner. */
export type ExportedRecord = StoredRecord & Record<(typeof DEVICE_COLUMNS)[number], string | null>;

/** After these come `other`, which holds any further fields as JSON, and the device's columns. */
const CSV_COLUMNS = [
  ...['ts', 'received_at', 'id', 'kind', 'device', 'team', 'session', 'agent', 'repo', 'serial', 'variant'],
  ...['op', 'rule', 'tool', 'action', 'suppressed', 'reason', 'evidence', 'subagent', 'task', 'text'],
];

/** A spreadsheet runs a cell that starts like a formula, quoted or not. An apostrophe makes it text. */
function csvCell(value: unknown): string {
  if (value === undefined || value === null) return '';
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  const inert = /^[\t\r\n]|^\s*[=+\-@＝＋－＠]/.test(text) ? `'${text}` : text;
  return `"${inert.replaceAll('"', '""')}"`;
}

export const csvLine = (cells: unknown[]): string => cells.map(csvCell).join(',');

function csvRow({ hostname, verified_owner, self_declared_owner, ...record }: ExportedRecord): string {
  const other = Object.entries(record).filter(([name]) => name !== 'format' && !CSV_COLUMNS.includes(name));
  const cells = [...CSV_COLUMNS.map((name) => record[name]), other.length > 0 ? Object.fromEntries(other) : null];
  return csvLine([...cells, hostname, verified_owner, self_declared_owner]);
}

/** Only the first part of a CSV file has the heading, so that parts can be appended. */
export function formatRecords(records: ExportedRecord[], format: ExportFormat, { first }: { first: boolean }): string {
  if (format === 'jsonl') return records.map((record) => `${JSON.stringify(record)}\n`).join('');
  const rows = [...(first ? [[...CSV_COLUMNS, 'other', ...DEVICE_COLUMNS].join(',')] : []), ...records.map(csvRow)];
  return rows.map((row) => `${row}\r\n`).join('');
}
