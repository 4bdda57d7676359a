// Skips a test that needs something which this system lacks, and names it in the report.
import { execFileSync } from 'node:child_process';

export const needsLinux = ({ skip }, part: string) => skip(process.platform !== 'linux', `Only Linux has ${part}.`);

/** The analyser expands words as today's bash does, so macOS's bash 3.2 cannot be its oracle. */
export function needsNewBash({ skip }) {
  const major = execFileSync('bash', ['-c', 'echo $BASH_VERSINFO'], {
    env: { PATH: '/usr/bin:/bin' },
    encoding: 'utf8',
  });
  skip(Number(major) < 4, 'It compares with bash 4 or later.');
}
