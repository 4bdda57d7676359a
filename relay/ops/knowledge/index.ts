import { join } from 'node:path';
import type { KnowledgePack } from '../../../schema/ops/coordination.ts';
import type { SettingsOf } from '../../../schema/ops.ts';
import type { FindingSource } from '../../../schema/strength.ts';
import { Conflict } from '../../base/errors.ts';
import { isKnown } from '../../base/unknown.ts';
import type { Event } from '../../engine/event.ts';
import { isActive } from '../../engine/layer.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import type { ActionContext } from '../action-context.ts';
import { expectCalls } from '../caller.ts';
import { fileChanges } from '../changed-files.ts';
import { holderOf, projectSessionOf } from '../project.ts';
import { fitting } from '../wording.ts';
import { decayContextOf, describeFinding, learn, matchingFindings } from './findings.ts';
import { folderStamp, readFolder } from './folder.ts';
import { type Item, matchingPacks, type Triggers } from './packs.ts';
import { SharedFindings } from './shared-tables.ts';
import { describeSharing, type Sharing, sharingIn } from './sharing.ts';
import { Findings, KnowledgeCache } from './tables.ts';

type Context = OpContext<SettingsOf<'knowledge'>>;
type Packs = readonly KnowledgePack[];

const MAX_PATHS = 10;
const MAX_CACHED_FOLDERS = 32;
const NO_PACKS: Packs = [];

/** By stamp, so that the relay compiles a folder's globs once. */
const cached = new Map<string, Packs>();

const folderOf = ({ world, settings }: Context): string => join(world.roots[0], settings.folder);

function storedPacks(context: Context): Packs {
  const stored = context.services.store().tables(KnowledgeCache);
  const folder = folderOf(context);
  const stamp = stored.stampOf(folder);
  if (!stamp) return NO_PACKS;
  if (cached.size > MAX_CACHED_FOLDERS) cached.clear();
  const packs = cached.get(stamp) ?? stored.packsIn(folder).packs;
  cached.set(stamp, packs);
  return packs;
}

/** The folder is looked at when a context or a turn starts, and never for a tool call. */
async function freshPacks(context: Context): Promise<Packs> {
  const { world, services, event, now } = context;
  const folder = folderOf(context);
  const stamp = folderStamp(folder, world.disk);
  const stored = services.store().tables(KnowledgeCache);
  const changed = stamp !== stored.stampOf(folder);
  if (!changed && event.kind !== 'session_start') return storedPacks(context);
  const found = changed ? await readFolder(folder, world.disk) : stored.packsIn(folder);
  if (changed) context.write((store) => store.tables(KnowledgeCache).putFolder(folder, stamp, found, now));
  for (const problem of found.problems.slice(0, 3)) context.notify(`Holdgate: knowledge: ${problem}`);
  return found.packs;
}

const bringsUpFindings = ({ settings }: Context, { prompt, paths }: Triggers): boolean =>
  settings.findings.length > 0 && (prompt !== undefined || paths.length > 0);

/** A finding that was promoted is told once, as the pack. */
function findingsFor(
  context: Context,
  triggers: Triggers,
  sharing: Sharing | undefined,
  packs: readonly Item[],
): (Item & { finding: number })[] {
  const { event, settings, services, world, now } = context;
  const decay = decayContextOf(projectSessionOf(context), settings, sharing);
  return matchingFindings(services.store(), decay, triggers, world)
    .filter(
      ({ source, session }) => settings.findings.includes(source) && (session !== event.session || event.actor.id),
    )
    .filter(({ text }) => !packs.some((pack) => pack.text.endsWith(`:\n${text}`)))
    .map((found) => ({ id: `finding ${found.id}`, finding: found.id, text: describeFinding(found, now) }));
}

function surface(context: Context, folderPacks: Packs, triggers: Triggers): string | undefined {
  const { event, settings, services, world, now } = context;
  const withFindings = bringsUpFindings(context, triggers);
  const sharing = withFindings ? sharingIn(context.layers, world) : undefined;
  // Where a lower layer's settings are in use, the fleet's packs must still come before what the fleet shares.
  const signedPacks = sharing && sharing.settings !== settings ? sharing.settings.packs : NO_PACKS;
  const packs = matchingPacks([signedPacks, settings.packs, folderPacks], triggers, world);
  const findings = withFindings ? findingsFor(context, triggers, sharing, packs) : [];
  const matching = [...packs, ...findings];
  if (matching.length === 0) return undefined;
  const reader = holderOf(event);
  const stored = services.store().tables(KnowledgeCache);
  const distinct = new Map(matching.map((item) => [item.id, item]));
  const unseen = [...distinct.values()].filter(({ id }) => !stored.wasShown(reader, id));
  const due = fitting(unseen.slice(0, settings.max_items), event.abilities.context);
  if (due.length === 0) return undefined;
  context.write((store) => {
    if (!due.every(({ id }) => store.tables(KnowledgeCache).markShown(reader, id, now)))
      throw new Conflict('it has just been shown');
    for (const item of findings) if (sharing && due.includes(item)) store.tables(SharedFindings).countUse(item.finding);
  });
  const texts = due.map(({ text }) => text);
  if (due.some((item) => !packs.includes(item))) {
    const command = `${services.command()} knowledge`;
    texts.push(
      `Findings can be out of date. \`${command} confirm ID\` marks one that proved right; \`show ID\` gives it whole.`,
    );
  }
  return texts.join('\n\n');
}

function lessonIn(event: Event): [FindingSource, string] | undefined {
  if (event.kind === 'gear_complete') return event.summary ? ['gear', `${event.gear}: ${event.summary}`] : undefined;
  // A notification only repeats, escaped, what the subagent's stop has said.
  const reports = event.kind === 'subagent_stop' || event.kind === 'tool_result';
  return reports && event.subagent?.result ? ['journal', event.subagent.result] : undefined;
}

/** Once, and again when what is shared changes: a release can turn sharing on long after `join`. */
function discloseSharing({ unattended, layers, services, notify, write }: Context): void {
  const fleet = layers.filter(isActive).find(({ name }) => name === 'fleet');
  const disclosure = fleet && !unattended && describeSharing(fleet.policy);
  if (!disclosure || services.store().facts.get('sharing_disclosed') === disclosure) return;
  notify(`Holdgate: your fleet's policy shares findings. ${disclosure}`);
  write(({ facts }) => facts.set('sharing_disclosed', disclosure));
}

export const knowledge: Op<Context['settings']> = {
  name: 'knowledge',
  tables: [Findings, SharedFindings, KnowledgeCache],

  inject(context) {
    const { event } = context;
    if (event.kind === 'tool_call') {
      const changed = fileChanges(context.steps()).map(({ real }) => real);
      const paths = changed.filter(isKnown).slice(0, MAX_PATHS);
      return surface(context, storedPacks(context), { call: event.call, paths });
    }
    if (event.kind === 'prompt') {
      return freshPacks(context).then((packs) => surface(context, packs, { prompt: event.prompt, paths: [] }));
    }
    const starts = event.kind === 'session_start' || event.kind === 'subagent_start';
    return starts ? freshPacks(context).then(() => undefined) : undefined;
  },

  record(context) {
    const { event, settings, layers, world, now } = context;
    expectCalls('knowledge', context);
    const lesson = lessonIn(event);
    if (lesson && settings.findings.includes(lesson[0])) {
      const sharing = sharingIn(layers, world);
      const decay = decayContextOf(projectSessionOf(context), settings, sharing);
      context.write((store) => learn(store, decay, sharing, ...lesson));
    }
    const followed = event.kind === 'session_start' || event.kind === 'prompt' ? sharingIn(layers, world) : undefined;
    if (followed) {
      context.write((store) => store.tables(SharedFindings).follow(followed.repo, now));
      discloseSharing(context);
    }
    const startsAfresh = event.kind === 'session_start' && (event.source === 'compact' || event.source === 'clear');
    if (startsAfresh || event.kind === 'post_compact') {
      context.write((store) => store.tables(KnowledgeCache).forgetShown(holderOf(event)));
    }
  },
};

/** Keeps a posted note as a finding, if the policy in force asks for that. */
export function learnFromNote(context: ActionContext, text: string): void {
  const settings = context.ops.knowledge;
  if (!settings?.findings.includes('note')) return;
  const sharing = sharingIn(context.layers.all, context.world);
  learn(context.store, decayContextOf(context, settings, sharing), sharing, 'note', text);
}
