import * as v from 'valibot';
import { expect, test } from 'vitest';
import { timePrefixedId } from '../../schema/bytes.ts';
import { MAX_EVIDENCE_LENGTH, MAX_RECORD_BYTES, MAX_TEXT_LENGTH, RecordBase, RecordBody } from '../../schema/record.ts';

const header = { id: timePrefixedId(0), format: 1, kind: 'future', ts: '2026-01-31T09:30:00.000Z' };
const reject = { kind: 'reject', event: 'PreToolUse', op: 'rules', action: 'deny', reason: 'No.', evidence: '' };

test('the header keeps kinds and fields that it does not know', () => {
  expect(v.parse(RecordBase, { ...header, novel: [1] })).toEqual({ ...header, novel: [1] });
});

test.each([
  { id: 'a/b' },
  { format: undefined },
  { kind: 'Reject' },
  { ts: '2026-01-31T09:30:00Z' },
  { ts: '2026-13-01T09:30:00.000Z' },
  { serial: -1 },
  { variant: 'beta' },
])('the header refuses %o', (fields) => expect(v.is(RecordBase, { ...header, ...fields })).toBe(false));

test.each([
  reject,
  { kind: 'journal', subagent: 'Explore', task: 'Find the parser', text: 'It is in src/.' },
  { kind: 'note', text: 'Half done.' },
  { kind: 'session', state: 'started' },
  { kind: 'counts', allowed: 9, refused: 1, errors: 0 },
])('a $kind needs each of its fields', (body) => {
  expect(v.is(RecordBody, body)).toBe(true);
  for (const key of Object.keys(body)) expect(v.is(RecordBody, { ...body, [key]: undefined }), key).toBe(false);
});

test('evidence has a limit', () => {
  const fits = (length) => v.is(RecordBody, { ...reject, evidence: 'x'.repeat(length) });
  expect([fits(MAX_EVIDENCE_LENGTH), fits(MAX_EVIDENCE_LENGTH + 1)]).toEqual([true, false]);
});

test('the longest note fits a record, even when every character is escaped', () => {
  const note = { ...header, kind: 'note', text: '\u0001'.repeat(MAX_TEXT_LENGTH) };
  expect(JSON.stringify(note).length).toBeLessThan(MAX_RECORD_BYTES);
});

test('ids sort by time, and differ within a millisecond', () => {
  const ids = [9, 16, 1e12, 2e12].map(timePrefixedId);
  expect(ids.toSorted()).toEqual(ids);
  expect(timePrefixedId(9)).not.toBe(ids[0]);
});
