import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const LAUNCHER_NAME = 'holdgate-hook';

/** Every file that Holdgate keeps on a machine. */
export function homeAt(root: string) {
  return {
    root,
    launcher: join(root, 'bin', LAUNCHER_NAME),
    /** Runs Holdgate for an agent whose PATH lacks it. */
    command: join(root, 'bin', 'holdgate'),
    installs: join(root, 'installs.json'),
    enrolment: join(root, 'enrolment.json'),
    release: join(root, 'release.json'),
    userPolicy: join(root, 'user-policy.json'),
    /** One word each, so that `on_error` outlives a damaged policy and the launcher can read it. */
    onError: { fleet: join(root, 'fleet.on-error'), user: join(root, 'user.on-error') },
    trusted: join(root, 'trusted.json'),
    repoPolicies: join(root, 'repo-policies'),
    scripts: join(root, 'scripts'),
    notifications: join(root, 'notifications'),
    admin: join(root, 'admin.json'),
    signingKey: join(root, 'signing-key.json'),
    nextSigningKey: join(root, 'signing-key.next.json'),
    database: join(root, 'relay.db'),
    spool: join(root, 'spool'),
    address: join(root, 'relay.address'),
    lock: join(root, 'relay.lock'),
    starting: join(root, 'relay.starting'),
    rejects: join(root, 'rejects.jsonl'),
    log: join(root, 'relay.log'),
  } as const;
}

export type Home = ReturnType<typeof homeAt>;

export const defaultHomeRoot = (): string => join(homedir(), '.holdgate');

export const currentHome = (): Home => homeAt(resolve(process.env.HOLDGATE_HOME || defaultHomeRoot()));
