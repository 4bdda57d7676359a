import type { Health } from '../../../schema/api.ts';
import { timestamp } from '../../../schema/common.ts';
import type { Mode } from '../../../schema/policy.ts';
import type { LayerName, Variant } from '../../../schema/record.ts';
import type { ReleaseRefusal } from '../../../schema/release.ts';
import { membershipOf } from '../../../schema/team.ts';
import { createLayerLoader } from '../../agents/policy.ts';
import { isComplete, wiredFiles, wiringsInUse } from '../../agents/wired.ts';
import type { Place } from '../../agents/wiring.ts';
import { messageOf } from '../../base/errors.ts';
import { findRelay } from '../../daemon/control.ts';
import type { Exemption } from '../../engine/exemptions.ts';
import { isActive } from '../../engine/layer.ts';
import { fileStamp } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import { VERSION } from '../../host/installation.ts';
import { describeSharing } from '../../ops/knowledge/sharing.ts';
import { describeActivity } from '../../policy/activity.ts';
import { hasLostEnrolment, readEnrolment } from '../../policy/enrolment.ts';
import { exemptionsInForce } from '../../policy/exemption-files.ts';
import { updateOffered } from '../../policy/fleet-policy.ts';
import type { Layers } from '../../policy/layers.ts';
import { readManagedEnrolment, SIGN_IN_TO_ENROL } from '../../policy/managed-enrolment.ts';
import type { Device } from '../../store/device.ts';
import type { Attempts } from '../../store/facts.ts';
import { outboxState } from '../../store/outbox-state.ts';
import type { Store } from '../../store/store.ts';

export type LayerStatus =
  | { layer: LayerName; source: string; mode: Mode; rules: number; ops: string[]; trusted?: boolean; caveat?: string }
  | { layer: LayerName; problem: string };

/** What `status --json` prints. */
export interface Status {
  version: string;
  home: string;
  /** Empty before any policy was set, when everything passes. */
  policies: LayerStatus[];
  /** Exceptions and overrides in force. */
  lifted: { rule: string; by: Exemption['by']; id: string; until: string; only?: Exemption['only'] }[];
  agents: { name: string; wired: boolean; files: string[]; problems: string[]; last_event_at: string | null }[];
  relay: { pid: number | null };
  /** Set when an organisation enrols this machine's users. `error` says why this user is not enrolled yet. */
  managed: { url: string; error: string | null } | null;
  fleet: {
    url: string;
    id: string;
    device: string;
    /** The address with which its owner signed in, if they have. */
    verified_owner?: string | undefined;
    team: string | null;
    teams?: string[] | undefined;
    release: { serial: number; variant: Variant; created_at: string } | null;
    /** The fleet's version of Holdgate, when this is another. */
    update: string | null;
    /** What the release shares with other devices, if anything. */
    sharing?: string | undefined;
    /** Set while the release has tool calls go up, or some still wait. `lost` is a part of the outbox's. */
    activity?: { sends: string | null; waiting: number; lost: number; problem: string | null } | undefined;
    refusal: ReleaseRefusal | null;
    pull: Attempts | null;
    push: Attempts | null;
  } | null;
  outbox: Health['outbox'];
  op_failures: Record<string, { count: number; last: string }>;
  /** Files of Holdgate's own that cannot be read. */
  problems: string[];
}

function policiesOf({ fleet, user, repo }: Layers): LayerStatus[] {
  return [fleet, user, repo].flatMap((layer): LayerStatus[] => {
    if (!layer) return [];
    if (!isActive(layer)) return [{ layer: layer.name, problem: layer.problem }];
    const { mode, rules, ops } = layer.policy;
    const summary = { layer: layer.name, mode, rules: rules.length, ops: Object.keys(ops) };
    if ('serial' in layer) return [{ ...summary, source: `release ${layer.serial}` }];
    return [
      'path' in layer
        ? { ...summary, source: layer.path, trusted: layer.trusted, caveat: layer.caveat }
        : { ...summary, source: layer.source },
    ];
  });
}

const lostEnrolment = (home: Home): LayerStatus => ({
  layer: 'fleet',
  problem:
    `${home.enrolment} is missing, so the fleet's policy is not enforced and nothing goes up. ` +
    'Restore that file, or run `holdgate join CODE` with a new invite. To stay out of the fleet, run `holdgate leave`.',
});

/** Says as much as it can, whatever is damaged. */
export async function gatherStatus({ home, store: handle }: Device, place: Place): Promise<Status> {
  const problems: string[] = [];
  const attempt = <T>(read: () => T, prefix = ''): T | undefined => {
    try {
      return read();
    } catch (error) {
      problems.push(prefix + messageOf(error));
      return undefined;
    }
  };
  const fromStore = (store: Store) => ({
    outbox: outboxState(home, store),
    activity: {
      waiting: store.activity.waitingCount(),
      lost: store.facts.get('activity_lost'),
      problem: store.facts.get('activity_problem')?.message ?? null,
    },
    verifiedOwner: store.facts.get('verified_owner'),
    lastEvent: store.facts.get('last_event'),
    opFailures: store.facts.get('op_failures'),
    sync: { refusal: store.facts.get('refusal'), pull: store.facts.get('pull'), push: store.facts.get('push') },
  });
  const stored = fileStamp(home.root)
    ? attempt(() => fromStore(handle.complete()), `${home.database} cannot be used: `)
    : undefined;
  const enrolment = attempt(() => readEnrolment(home));
  const invite = attempt(() => readManagedEnrolment(home))?.invite;
  const layers = await createLayerLoader(home).load([place.project]);
  const release = layers.fleet && 'serial' in layers.fleet ? layers.fleet : undefined;
  const activity = {
    sends: (release && describeActivity(release.policy)) ?? null,
    ...(stored?.activity ?? { waiting: 0, lost: 0, problem: null }),
  };

  const agents = wiringsInUse(place).map((wiring) => {
    const files = wiredFiles(wiring, place);
    return {
      name: wiring.name,
      wired: files.some((file) => isComplete(file, home)),
      files: files.map(({ path }) => path),
      problems: files.length > 0 ? wiring.obstacles(place).map(({ problem }) => problem) : [],
      last_event_at: stored?.lastEvent[wiring.name] ?? null,
    };
  });
  return {
    version: VERSION,
    home: home.root,
    policies: [...(hasLostEnrolment(home) ? [lostEnrolment(home)] : []), ...policiesOf(layers)],
    lifted: exemptionsInForce(home, layers.all, Date.now()).map(({ rule, by, id, until, only }) => ({
      rule,
      only,
      by,
      id,
      until: timestamp(until),
    })),
    agents,
    relay: { pid: (await findRelay(home))?.pid ?? null },
    managed: invite
      ? {
          url: invite.url,
          error: (!enrolment && (invite.sign_in ? SIGN_IN_TO_ENROL : stored?.sync.pull?.error)) || null,
        }
      : null,
    fleet: enrolment
      ? {
          url: enrolment.url,
          id: enrolment.fleet,
          device: enrolment.device,
          verified_owner: stored?.verifiedOwner ?? undefined,
          ...membershipOf(release?.teams ?? []),
          release: release ? { serial: release.serial, variant: release.variant, created_at: release.createdAt } : null,
          update: updateOffered(release),
          sharing: release && describeSharing(release.policy),
          activity: activity.sends || activity.waiting > 0 ? activity : undefined,
          ...(stored?.sync ?? { refusal: null, pull: null, push: null }),
        }
      : null,
    outbox: stored?.outbox ?? { pending: 0, lost: 0 },
    op_failures: stored?.opFailures ?? {},
    problems,
  };
}
