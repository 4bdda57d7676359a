// Checks the records of a batch one by one, so that a bad one cannot jam a device's outbox.
import * as v from 'valibot';
import type { BatchReceipt } from '../schema/api.ts';
import { utf8 } from '../schema/bytes.ts';
import { describeIssues } from '../schema/common.ts';
import { MAX_NAME_LENGTH, MAX_RECORD_BYTES, RecordBase, RecordBody, type Variant } from '../schema/record.ts';

const MAX_RECORD_DEPTH = 32;

const KNOWN_KINDS = new Set<string>(RecordBody.options.map((body) => body.entries.kind.literal));

export interface CheckedRecord {
  id: string;
  kind: string;
  at: number;
  rule: string | null;
  session: string | null;
  serial: number | undefined;
  variant: Variant | undefined;
  json: string;
  /** Absent for a kind that is newer than this Worker. */
  body: RecordBody | undefined;
}

function nestsDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return depth === 0 || Object.values(value).some((child) => nestsDeeperThan(depth - 1, child));
}

/** Gives the reason when the record is refused. */
function checkRecord(input: unknown, now: number): CheckedRecord | string {
  if (nestsDeeperThan(MAX_RECORD_DEPTH, input)) return `the record nests deeper than ${MAX_RECORD_DEPTH} levels`;
  const json = JSON.stringify(input);
  if (utf8(json).length > MAX_RECORD_BYTES) return `the record is larger than ${MAX_RECORD_BYTES} bytes`;

  const base = v.safeParse(RecordBase, input, { abortEarly: true });
  if (!base.success) return describeIssues(base.issues);
  const { id, kind, ts, rule, session, serial, variant } = base.output;
  const body = KNOWN_KINDS.has(kind) ? v.safeParse(RecordBody, input, { abortEarly: true }) : undefined;
  if (body && !body.success) return describeIssues(body.issues);

  return {
    id,
    kind,
    // A record that was filed in the future would top every list, and no chart would have a bar for it.
    at: Math.min(Date.parse(ts), now),
    rule: typeof rule === 'string' && rule && rule.length <= MAX_NAME_LENGTH ? rule.toWellFormed() : null,
    session: session?.toWellFormed() ?? null,
    serial,
    variant,
    json,
    body: body?.output,
  };
}

/** Of records with the same id, the first is kept. */
export function checkBatch(inputs: unknown[], now: number) {
  const byId = new Map<string, CheckedRecord>();
  const refused: BatchReceipt['refused'] = [];
  for (const [index, input] of inputs.entries()) {
    const checked = checkRecord(input, now);
    if (typeof checked === 'string') refused.push({ index, reason: checked });
    else if (!byId.has(checked.id)) byId.set(checked.id, checked);
  }
  return { records: [...byId.values()], refused };
}
