// A device's health, in words.
import type { Device, DeviceProblem, Standing } from '../../../schema/api.ts';
import { describeStanding } from '../../../schema/device-state.ts';
import { deviceLink, releaseLink } from '../links.ts';
import { capitalised } from '../words.ts';
import { Badge, None, Status, type Tone, Written } from './text.tsx';

export const STANDINGS: Record<Standing, { tone: Tone; note: string }> = {
  protected: { tone: 'good', note: 'Hooked and up to date' },
  observed: { tone: 'info', note: 'Hooked, and blocks nothing' },
  waiting: { tone: 'plain', note: 'Wired, with no call yet' },
  stale: { tone: 'warn', note: 'Silent or out of date' },
  unhooked: { tone: 'bad', note: 'Hooks missing or not firing' },
};

interface Wording {
  label: string;
  /** The words that follow a count on the Overview, such as "3 devices". */
  fleet: string;
  /** What to do, on the device unless it says otherwise. */
  fix: string;
  tone: Tone;
}

/** The problems are listed with the gravest first. */
export const PROBLEMS: Record<DeviceProblem, Wording> = {
  unwired: { tone: 'bad', label: 'No hooks', fleet: 'with no hooks wired', fix: 'Run `holdgate install` on it.' },
  refusing: {
    tone: 'bad',
    label: 'Refuses the release',
    fleet: 'refusing the newest release',
    fix: 'It keeps its last good release. Run `holdgate doctor` on it.',
  },
  unreported: {
    tone: 'bad',
    label: 'Never reported',
    fleet: 'that joined and never reported',
    fix: 'Run `holdgate sync` on it.',
  },
  ahead: {
    tone: 'bad',
    label: 'Ahead of the server',
    fleet: 'on a release that this server lacks',
    fix: 'The server may have been restored from a backup. Run `holdgate fleet recover` as an admin.',
  },
  unknown_team: {
    tone: 'bad',
    label: 'Unknown team',
    fleet: 'in a team that the policy does not name',
    fix: "It gets no team's rules. As an admin, move it or add its team to the policy. If that is meant, run `holdgate fleet move ID TEAM --new-team`.",
  },
  first_team_only: {
    tone: 'bad',
    label: 'First team only',
    fleet: 'too old to be in several teams',
    fix: 'It gets the rules and mail of its first team only. Run `holdgate upgrade` on it.',
  },
  signers_unknown: {
    tone: 'bad',
    label: 'Signers not enforced',
    fleet: 'not enforcing the newest signers',
    fix: "It trusts the fleet's one key, or earlier signers. Run `holdgate upgrade` on it if it is too old, and `holdgate sync`.",
  },
  lost_records: {
    tone: 'warn',
    label: 'Lost records',
    fleet: 'that lost records',
    fix: 'Its outbox overflowed, its disk was full or damaged, or the server refused some. Run `holdgate doctor` on it.',
  },
  silent: {
    tone: 'warn',
    label: 'Silent',
    fleet: 'silent for over a week',
    fix: 'It enforces the release that it has. Revoke it if it is gone.',
  },
  behind: {
    tone: 'warn',
    label: 'Old release',
    fleet: 'on an old release',
    fix: 'It catches up when an agent next runs on it, or with `holdgate sync`.',
  },
  not_firing: {
    tone: 'warn',
    label: 'Hooks not firing',
    fleet: 'whose hooks are not firing',
    fix: 'An agent began a session with no hook call, or none has come for a week. If one is in use there, run `holdgate doctor` on it.',
  },
  failing_ops: { tone: 'warn', label: 'Failing ops', fleet: 'with failing ops', fix: 'Run `holdgate doctor` on it.' },
  backlog: { tone: 'warn', label: 'Backlog', fleet: 'with a backlog of records', fix: 'Run `holdgate sync` on it.' },
  slow: { tone: 'warn', label: 'Slow hooks', fleet: 'with slow hooks', fix: 'Run `holdgate doctor` on it.' },
};

export const problemsOf = ({ problems }: Device): Wording[] =>
  Object.entries(PROBLEMS).flatMap(([name, wording]) => (problems.includes(name) ? [wording] : []));

export const titleOf = ({ hostname, id }: Pick<Device, 'hostname' | 'id'>): string => hostname.trim() || id;

export const DeviceLink = ({ device }: { device: Pick<Device, 'hostname' | 'id'> }) => (
  <a class="name" href={deviceLink(device.id)}>
    <Written text={titleOf(device)} />
  </a>
);

export const DeviceStatus = ({ device: { standing, state } }: { device: Device }) => (
  <Status tone={standing ? STANDINGS[standing].tone : 'plain'}>
    {capitalised(standing ? describeStanding(standing) : state)}
  </Status>
);

export function ReleaseHeld({ serial, variant }: { serial?: number; variant?: string }) {
  if (!serial) return <None />;
  return (
    <>
      <a href={releaseLink(serial)} aria-label={`Release #${serial}`}>
        #{serial}
      </a>{' '}
      {variant === 'candidate' && <Badge tone="info">Candidate</Badge>}
    </>
  );
}
