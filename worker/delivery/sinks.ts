import type { Settings } from '../services.ts';
import { otlpSink } from './otlp.ts';
import type { Sink } from './sink.ts';
import { eventWebhook, recordWebhook } from './webhook.ts';

/** The outside receivers that the settings configure. */
export function configuredSinks({
  webhookUrl,
  recordsWebhookUrl,
  webhookSecret,
  otlpUrl,
  otlpHeaders,
}: Settings): Sink[] {
  return [
    ...(webhookUrl ? [eventWebhook(webhookUrl, webhookSecret)] : []),
    ...(recordsWebhookUrl ? [recordWebhook(recordsWebhookUrl, webhookSecret)] : []),
    ...(otlpUrl ? [otlpSink(otlpUrl, otlpHeaders)] : []),
  ];
}
