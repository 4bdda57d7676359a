import * as v from 'valibot';
import { Duration, durationMs } from '../common.ts';
import { optional } from '../match.ts';
import { ScriptArgv } from '../script.ts';
import { opSettings, setting } from './common.ts';

export const NOTIFY_HOOKS = ['on_task_complete', 'on_gear_stage_complete', 'on_gear_complete', 'on_reject'] as const;
export type NotifyHook = (typeof NOTIFY_HOOKS)[number];

export const MAX_HANDLER_MS = 600_000;

const Webhook = v.pipe(
  v.string(),
  v.maxLength(2000, 'A URL is at most 2,000 characters'),
  v.url('Expected a URL such as https://example.com/hook'),
  v.regex(/^https?:\/\/[^/@]+(?:\/|$)/, 'A webhook starts with https:// or http://, and has no user or password'),
);

const Handler = v.pipe(
  v.strictObject({
    run: optional(ScriptArgv, 'A program and its arguments. It gets the event as JSON on stdin.'),
    webhook: optional(Webhook, 'Gets the event as JSON in a POST.'),
  }),
  v.check(({ run, webhook }) => !run !== !webhook, 'A handler has either "run" or "webhook"'),
);

const handlers = (description: string) =>
  optional(v.pipe(v.array(Handler), v.maxLength(10, 'An event has at most 10 handlers')), description);

export const Notify = opSettings('Tells programs and webhooks what has happened. They can only react.', {
  on_task_complete: handlers('A task is done.'),
  on_gear_stage_complete: handlers("A stage of an orchestrator's gear has ended."),
  on_gear_complete: handlers('A gear has met its condition or used its iterations.'),
  on_reject: handlers('A call or a prompt was denied.'),
  timeout: setting(
    v.pipe(
      Duration,
      v.check((duration) => !(durationMs(duration) > MAX_HANDLER_MS), 'A handler may take at most 10m'),
    ),
    '30s',
    'How long each handler may take.',
  ),
});
