import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const LAUNCHER_NAME = 'holdgate-hook';

/** Root's on Linux and macOS alike, unlike /usr/local, which Homebrew hands to a user. */
const USUAL_MANAGED_ROOT = '/opt/holdgate';

/** What `install --scope managed` puts on a machine, for all its users. */
function managedAt(root: string) {
  return {
    root,
    launcher: join(root, 'bin', LAUNCHER_NAME),
    command: join(root, 'bin', 'holdgate'),
    package: join(root, 'package'),
    enrolment: join(root, 'enrolment.json'),
  } as const;
}

export type Managed = ReturnType<typeof managedAt>;

/** Every file that Holdgate keeps on a machine. */
export function homeAt(root: string) {
  return {
    root,
    launcher: join(root, 'bin', LAUNCHER_NAME),
    /** Runs Holdgate for an agent whose PATH lacks it. */
    command: join(root, 'bin', 'holdgate'),
    /** Copies of the package that `setup` and `upgrade` have made. */
    versions: join(root, 'versions'),
    managed: managedAt(resolve(process.env.HOLDGATE_MANAGED_DIR || USUAL_MANAGED_ROOT)),
    installs: join(root, 'installs.json'),
    /** What the confine op has put in the agents' settings. */
    confined: join(root, 'confined.json'),
    enrolment: join(root, 'enrolment.json'),
    enrolling: join(root, 'enrolment.lock'),
    release: join(root, 'release.json'),
    userPolicy: join(root, 'user-policy.json'),
    /** Each holds one word, so that `on_error` outlives a damaged policy and the launcher can read it. */
    onError: { fleet: join(root, 'fleet.on-error'), user: join(root, 'user.on-error') },
    exceptions: join(root, 'exceptions.json'),
    overrides: join(root, 'overrides.json'),
    trusted: join(root, 'trusted.json'),
    repoPolicies: join(root, 'repo-policies'),
    scripts: join(root, 'scripts'),
    /** Copies of the work that agents have destroyed. */
    undo: join(root, 'undo'),
    notifications: join(root, 'notifications'),
    admin: join(root, 'admin.json'),
    signingKey: join(root, 'signing-key.json'),
    nextSigningKey: join(root, 'signing-key.next.json'),
    /** A team lead's own key, which signs only mail to their team. */
    leadKey: join(root, 'lead-key.json'),
    /** A signer's own key, which approves proposals. */
    signerKey: join(root, 'signer-key.json'),
    /** Followed by a fleet's id: the signers that this machine has verified as an admin's. */
    knownSigners: join(root, 'known-signers'),
    database: join(root, 'relay.db'),
    repairing: join(root, 'repair.lock'),
    spool: join(root, 'spool'),
    /** Holds the count of records that could be written nowhere, as on a full disk. */
    unwritten: join(root, 'tally'),
    address: join(root, 'relay.address'),
    socket: join(root, 'relay.sock'),
    lock: join(root, 'relay.lock'),
    /** The locks and addresses of the relays of further containers that share this home. */
    relays: join(root, 'relays'),
    starting: join(root, 'relay.starting'),
    /** The first hook that finds no relay creates this file, and other hooks wait until it is removed. */
    awaited: join(root, 'relay.awaited'),
    /** The launcher creates this file when it has waited for a missing package in vain, so that later hooks do not wait. */
    gone: join(root, 'package.gone'),
    rejects: join(root, 'rejects.jsonl'),
    log: join(root, 'relay.log'),
  } as const;
}

export type Home = ReturnType<typeof homeAt>;

const defaultHomeRoot = (): string => join(homedir(), '.holdgate');

export const currentHome = (): Home => homeAt(resolve(process.env.HOLDGATE_HOME || defaultHomeRoot()));
