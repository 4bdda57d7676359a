import type { Context } from 'hono';
import { CURSOR_HEADER, EXPORT_TYPES, type ExportFormat, MORE_HEADER } from '../../schema/export.ts';

/** One part of an export, with the headers that say how to go on. */
export const exportAnswer = (
  http: Context,
  format: ExportFormat,
  text: string,
  { cursor, more }: { cursor: string | number; more: boolean },
): Response =>
  http.body(text, 200, {
    'content-type': `${EXPORT_TYPES[format]}; charset=utf-8`,
    [CURSOR_HEADER]: String(cursor),
    [MORE_HEADER]: String(more),
  });
