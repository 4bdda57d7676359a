// Messages are signed as the Standard Webhooks specification says, so its libraries can verify them.
import type { StoredRecord } from '../../schema/api.ts';
import { type Bytes, sha256Hex, utf8 } from '../../schema/bytes.ts';
import { timestamp } from '../../schema/common.ts';
import type { NumberedRecord } from '../store/records.ts';
import { type EventRow, eventFeed, recordFeed, redated } from './feeds.ts';
import type { Message, Sink } from './sink.ts';

/** The id is the body's hash, so a message that is sent again has the same one. */
async function signed(content: object, secret: Bytes | undefined, now: number): Promise<Message> {
  const body = JSON.stringify(content);
  const id = `msg_${(await sha256Hex(utf8(body))).slice(0, 32)}`;
  const seconds = String(Math.floor(now / 1000));
  const headers = { 'webhook-id': id, 'webhook-timestamp': seconds };
  if (!secret) return { headers, body };
  const key = await crypto.subtle.importKey('raw', secret, { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
  const mac = new Uint8Array(await crypto.subtle.sign('HMAC', key, utf8(`${id}.${seconds}.${body}`)));
  return { headers: { ...headers, 'webhook-signature': `v1,${btoa(String.fromCharCode(...mac))}` }, body };
}

/** A developer's reason must not ping a channel or disguise a link. */
const escapeForChat = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export const eventWebhook = (url: string, secret: Bytes | undefined): Sink<EventRow> => ({
  name: 'events_webhook',
  url,
  feed: eventFeed,
  batchSize: 1,
  encode([event], now) {
    const { seq, type, at, text, data } = event as EventRow;
    return signed({ type, seq, timestamp: timestamp(at), text: escapeForChat(text), mrkdwn: false, data }, secret, now);
  },
});

const contentOf = (records: StoredRecord[]): object => ({
  type: 'records.received',
  timestamp: records.at(-1)?.received_at,
  data: { records },
});

export const recordWebhook = (url: string, secret: Bytes | undefined): Sink<NumberedRecord> => ({
  name: 'records_webhook',
  url,
  feed: recordFeed,
  batchSize: 500,
  encode(items, now) {
    const records = items.map(({ record }) => record);
    return signed(contentOf(records), secret, now);
  },
  async encodeAgain(items, now) {
    const records = redated(items, now);
    return records && signed(contentOf(records), secret, now);
  },
});
