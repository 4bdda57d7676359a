import { timePrefixedId } from '../../../schema/bytes.ts';
import { durationMs, timestamp } from '../../../schema/common.ts';
import type { NotifyHook } from '../../../schema/ops/notify.ts';
import type { CompiledPolicy } from '../../../schema/policy.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import type { World } from '../../effects/world.ts';
import type { Services } from '../../engine/services.ts';
import { localArgv, scriptPlace } from '../../host/scripts.ts';
import { enqueue } from './queue.ts';

const MAX_TEXT = 4000;

export type Fields = Record<string, string | number | undefined>;

export interface Origin extends Pick<Services, 'home' | 'env' | 'installation'> {
  /** The one whose `notify` is in force. */
  policy: CompiledPolicy;
  world: World;
  now: number;
}

function bodyOf(hook: NotifyHook, fields: Fields, { world, now }: Origin): string {
  const repo = world.repository(world.roots[0])?.name;
  const fit = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? excerpt(value, MAX_TEXT) || undefined : value;
  return `${JSON.stringify({ id: timePrefixedId(now), event: hook, ts: timestamp(now), repo, ...fields }, fit)}\n`;
}

/** Queues an event for its handlers, if it has any. */
export function raise(hook: NotifyHook, fields: Fields, origin: Origin): void {
  const { home, env, world, policy } = origin;
  const settings = policy.ops.notify;
  const handlers = settings?.[hook];
  // A handler that is itself refused would otherwise raise itself for ever.
  if (!settings || !handlers?.length || env.HOLDGATE_INSIDE) return;
  enqueue(home, origin.installation(), {
    hook,
    body: bodyOf(hook, fields, origin),
    programs: handlers.flatMap(({ run }) =>
      run ? [localArgv(home, { argv: run, files: policy.files }, world.home)] : [],
    ),
    webhooks: handlers.flatMap(({ webhook }) => webhook ?? []),
    timeoutMs: durationMs(settings.timeout),
    place: scriptPlace(home, env, world, 'handler'),
  });
}
