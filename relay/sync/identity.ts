import { execFile } from 'node:child_process';
import { hostname, userInfo } from 'node:os';
import { promisify } from 'node:util';
import type * as v from 'valibot';
import type { EnrolRequest } from '../../schema/api.ts';

const gitEmail = (): Promise<string | undefined> =>
  promisify(execFile)('git', ['config', 'user.email'], { timeout: 5000 }).then(
    ({ stdout }) => stdout.trim() || undefined,
    () => undefined,
  );

function osUser(): string {
  try {
    return userInfo().username;
  } catch {
    // Containers often run under an id that has no account.
    return `uid ${process.getuid?.()}`;
  }
}

/** What the fleet learns of a device when it enrols. */
export const whoAmI = async (owner?: string): Promise<v.InferOutput<typeof EnrolRequest>> => ({
  hostname: hostname(),
  user: osUser(),
  owner: owner ?? (await gitEmail()),
});
