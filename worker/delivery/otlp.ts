// Records as OpenTelemetry logs, in the JSON encoding of OTLP over HTTP.
import * as v from 'valibot';
import type { StoredRecord } from '../../schema/api.ts';
import type { NumberedRecord } from '../store/records.ts';
import { recordFeed, redated } from './feeds.ts';
import type { Message, Sink } from './sink.ts';

const INFO = { severityNumber: 9, severityText: 'INFO' };
const WARN = { severityNumber: 13, severityText: 'WARN' };

function anyValue(value: unknown): object {
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number')
    return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
  return { stringValue: (typeof value === 'string' ? value : JSON.stringify(value)).toWellFormed() };
}

const attribute = (key: string, value: unknown): object => ({ key: key.toWellFormed(), value: anyValue(value) });

/** The field is an unsigned 64-bit number, and zero means unknown. */
function nanoseconds(time: string): string {
  const nanos = BigInt(Date.parse(time)) * 1_000_000n;
  return String(nanos === BigInt.asUintN(64, nanos) ? nanos : 0);
}

function logRecord({ ts, received_at, format: _format, ...fields }: StoredRecord): object {
  const present = Object.entries(fields).filter(([, value]) => value !== null);
  return {
    timeUnixNano: nanoseconds(ts),
    observedTimeUnixNano: nanoseconds(received_at),
    ...(fields.kind === 'reject' && !fields.suppressed ? WARN : INFO),
    eventName: `holdgate.${fields.kind}`,
    body: anyValue(fields.reason ?? fields.text ?? fields.kind),
    attributes: [
      attribute('log.record.uid', `${fields.device}/${fields.id}`),
      ...present.filter(([name]) => name !== 'text').map(([name, value]) => attribute(`holdgate.${name}`, value)),
    ],
  };
}

function messageOf(records: StoredRecord[], headers: Record<string, string>): Message {
  const scopeLogs = [{ scope: { name: 'holdgate' }, logRecords: records.map(logRecord) }];
  const resource = { attributes: [attribute('service.name', 'holdgate')] };
  return { headers, body: JSON.stringify({ resourceLogs: [{ resource, scopeLogs }] }) };
}

const PartialSuccess = v.object({
  partialSuccess: v.object({
    rejectedLogRecords: v.pipe(v.union([v.string(), v.number()]), v.transform(Number), v.safeInteger(), v.minValue(0)),
  }),
});

export const otlpSink = (url: string, headers: Record<string, string>): Sink<NumberedRecord> => ({
  name: 'otlp',
  url,
  feed: recordFeed,
  batchSize: 1000,
  async encode(items) {
    const records = items.map(({ record }) => record);
    return messageOf(records, headers);
  },
  async encodeAgain(items, now) {
    const records = redated(items, now);
    return records && messageOf(records, headers);
  },
  async discarded(answer) {
    const parsed = v.safeParse(PartialSuccess, await answer.json().catch(() => undefined));
    return parsed.success ? parsed.output.partialSuccess.rejectedLogRecords : 0;
  },
});
