// Holdgate's state in one line, for the Claude Code plugin and `holdgate statusline`.
import { homedir } from 'node:os';
import * as v from 'valibot';
import { DAY_MS } from '../../schema/time.ts';
import { claudeCode } from '../agents/claude-code/index.ts';
import { wiring as claudeCodeWiring } from '../agents/claude-code/wiring.ts';
import { isComplete, wiredFiles } from '../agents/wired.ts';
import { isActive } from '../engine/layer.ts';
import { worldOf } from '../hook/call.ts';
import { REFUSALS, refusalsIn } from '../hook/refusals.ts';
import { isOlderVersion } from '../host/installation.ts';
import { updateOffered } from '../policy/fleet-policy.ts';
import type { LayerLoader, Layers } from '../policy/layers.ts';
import type { Device } from '../store/device.ts';
import type { Store } from '../store/store.ts';

/** The session whose status is shown, its project, and its CLAUDE_CONFIG_DIR. */
export const StatusLineQuery = v.object({
  session: v.optional(v.string()),
  project: v.string(),
  config: v.optional(v.string()),
});
export type StatusLineQuery = v.InferOutput<typeof StatusLineQuery>;

export interface Segment {
  text: string;
  tone: 'good' | 'plain' | 'warning' | 'bad';
}

export const STALE_AFTER_MS = DAY_MS;

function modeOf({ all }: Layers): Segment {
  if (all.length === 0) return { text: 'no policy', tone: 'warning' };
  const broken = all.find((layer) => !isActive(layer));
  if (broken) return { text: `${broken.name} policy unreadable`, tone: 'bad' };
  const observing = all.filter((layer) => isActive(layer) && layer.policy.mode === 'observe');
  if (observing.length === all.length) return { text: 'observe', tone: 'warning' };
  const some = observing.map(({ name }) => name).join(', ');
  return { text: some ? `enforce (${some}: observe)` : 'enforce', tone: 'good' };
}

function refusalsOf(store: Store, session: string): Segment[] {
  const { refused, observed } = refusalsIn(store.recall(session, REFUSALS));
  const segments: Segment[] = [{ text: `${refused} refused`, tone: refused > 0 ? 'warning' : 'plain' }];
  return observed > 0 ? [...segments, { text: `${observed} would be refused`, tone: 'warning' }] : segments;
}

function syncOf(store: Store, now: number): Segment {
  if (store.facts.get('refusal')) return { text: 'new release refused', tone: 'bad' };
  const [pull, push] = [store.facts.get('pull'), store.facts.get('push')];
  const pending = store.records.pendingCount();
  const waiting = pending > 0 ? `, ${pending} to send` : '';
  if (pull.error || push.error) return { text: `sync failing${waiting}`, tone: 'warning' };
  const isStale = !pull.last_success_at || now - Date.parse(pull.last_success_at) > STALE_AFTER_MS;
  return isStale
    ? { text: `not synced lately${waiting}`, tone: 'warning' }
    : { text: `synced${waiting}`, tone: 'plain' };
}

export async function statusLineOf(
  { home, store, now }: Device,
  loader: LayerLoader,
  { session, project, config }: StatusLineQuery,
): Promise<Segment[]> {
  const env: NodeJS.ProcessEnv = { ...process.env, CLAUDE_CONFIG_DIR: config, CLAUDE_PROJECT_DIR: project };
  const files = wiredFiles(claudeCodeWiring, { userHome: homedir(), project, env });
  if (!files.some((file) => isComplete(file, home))) {
    return [{ text: 'not wired: run `holdgate install`', tone: 'bad' }];
  }

  const layers = await loader.load(worldOf({ adapter: claudeCode, env, cwd: project }, home).roots);
  const release = layers.fleet && isActive(layers.fleet) ? layers.fleet : undefined;
  const segments = [modeOf(layers)];
  if (release) segments.push({ text: `release ${release.serial}`, tone: 'plain' });
  try {
    if (session) segments.push(...refusalsOf(store.get(), session));
    if (layers.enrolled) segments.push(syncOf(store.get(), now()));
  } catch {
    segments.push({ text: 'store unreadable: run `holdgate doctor`', tone: 'bad' });
  }
  const update = updateOffered(release);
  if (!update || isOlderVersion(update)) return segments;
  return [...segments, { text: `update to ${update}: run \`holdgate upgrade\``, tone: 'warning' }];
}
