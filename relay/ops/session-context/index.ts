import type { SettingsOf } from '../../../schema/ops.ts';
import type { CompiledPolicy, CompiledRule } from '../../../schema/policy.ts';
import { diffPolicies, type PolicyChange } from '../../../schema/policy-diff.ts';
import { isActive } from '../../engine/layer.ts';
import type { Op, OpContext } from '../../engine/op.ts';
import { isStrict } from '../changed-files.ts';
import { AnnouncedRelease } from './tables.ts';

const MAX_NAMED = 4;

function describeChange({ kind, name, change, fields }: PolicyChange): string {
  return name === 'mode' && kind === 'setting' ? `mode is now ${fields[0]?.after}` : `${kind} ${name} ${change}`;
}

function describe(before: CompiledPolicy | undefined, after: CompiledPolicy): string | undefined {
  if (!before) return `mode ${after.mode}, rules: ${after.rules.length}, ops: ${Object.keys(after.ops).length}`;
  const changes = diffPolicies(before, after).map(describeChange);
  const more = changes.length > MAX_NAMED ? [`and ${changes.length - MAX_NAMED} more`] : [];
  return [...changes.slice(0, MAX_NAMED), ...more].join(', ');
}

/** Tells the user once what a release changed for this device. It says nothing if only other teams are affected. */
function announceRelease({ layers, services, notify, write }: OpContext<unknown>): void {
  const fleet = layers.filter(isActive).find(({ name }) => name === 'fleet');
  if (!fleet || !('serial' in fleet && 'variant' in fleet && 'teams' in fleet && 'createdAt' in fleet)) return;
  const release = `${fleet.serial} ${fleet.createdAt} ${fleet.variant} ${String(fleet.teams) || null}`;
  const announced = services.store().tables(AnnouncedRelease);
  if (announced.release() === release) return;

  const policy = { ...fleet.policy, teams: {} };
  const news = describe(announced.policy(), policy);
  const contact = policy.contact ? ` Contact: ${policy.contact.replace(/\s+/g, ' ')}` : '';
  if (news) notify(`Holdgate: policy release ${fleet.serial} is in force: ${news}.${contact}`);
  write((store) => store.tables(AnnouncedRelease).set(release, policy));
}

type Context = OpContext<SettingsOf<'session_context'>>;

const MAX_DIGEST = 3000;
const VERBS = { deny: 'refused', ask: 'needs approval', warn: 'warned of' } as const;

const describeRule = ({ id, action, reason, instead }: CompiledRule): string =>
  `- ${id} (${VERBS[action]}): ${reason}${instead && !id.includes('/') ? ` Instead: ${instead}` : ''}`;

/** Describes the ops that the lead agent must follow. */
function workflowLines({ ops, layers, services, event, unattended }: Context): string[] {
  if (event.kind !== 'session_start' || unattended) return [];
  const isEnforced = (name: 'delegation' | 'exit_hold' | 'task_guard'): boolean =>
    ops[name] !== undefined &&
    ops[name].mode !== 'observe' &&
    layers.filter(isActive).some(({ policy }) => policy.mode === 'enforce' && policy.ops[name] === ops[name]);
  return [
    isEnforced('delegation') && event.abilities.subagents && '- The lead agent changes no files: its subagents do.',
    isEnforced('task_guard') &&
      ops.task_guard &&
      isStrict(ops.task_guard, services.env.HOLDGATE_TASK_GUARD_MODE) &&
      `- Files change only under a task, which covers subagents too: ${services.command()} task start 'TITLE'`,
    isEnforced('exit_hold') &&
      `- A session that did work ends by posting what it learned: ${services.command()} note 'TEXT'`,
  ].filter((line) => typeof line === 'string');
}

/** An organisation's own rules come first, since an agent cannot guess them as it can a pack's. */
function digest(context: Context): string | undefined {
  const policies = context.layers.filter(isActive).map(({ policy }) => policy);
  const rules = policies
    .flatMap(({ mode, rules }) => (mode === 'enforce' ? rules : []))
    .filter(({ mode }) => mode !== 'observe')
    .sort((a, b) => Number(a.id.includes('/')) - Number(b.id.includes('/')));
  const all = [...new Set([...workflowLines(context), ...rules.map(describeRule)])];
  if (all.length === 0) return undefined;
  let length = 0;
  const lines = all.filter((line) => {
    length += line.length + 1;
    return length <= MAX_DIGEST;
  });
  const rest = lines.length < all.length ? [`- and ${all.length - lines.length} more`] : [];
  const contact = policies.find((policy) => policy.contact)?.contact;
  return ['Holdgate enforces these rules here:', ...lines, ...rest, ...(contact ? [`Contact: ${contact}`] : [])].join(
    '\n',
  );
}

export const sessionContext: Op<SettingsOf<'session_context'>> = {
  name: 'session_context',
  tables: [AnnouncedRelease],
  skipsToolCalls: true,
  inject(context) {
    const { event, settings } = context;
    if (event.kind !== 'session_start' && event.kind !== 'subagent_start') return undefined;
    return [settings.text, settings.digest && digest(context)].filter(Boolean).join('\n\n');
  },
  record(context) {
    const { event, unattended } = context;
    if ((event.kind === 'session_start' || event.kind === 'prompt') && !unattended) announceRelease(context);
  },
};
