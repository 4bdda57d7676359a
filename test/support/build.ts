import { execFileSync } from 'node:child_process';

/** End-to-end tests run the built package, never the sources. */
export default function setup() {
  execFileSync(process.execPath, ['scripts/build.ts'], { stdio: 'inherit' });
}
