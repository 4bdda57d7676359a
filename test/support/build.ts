import { execFileSync } from 'node:child_process';

/** End-to-end tests run the built package, never the sources. Suites that run side by side must share one build. */
export default function setup() {
  if (process.env.HOLDGATE_BUILT) return;
  execFileSync(process.execPath, ['scripts/build.ts'], { stdio: 'inherit' });
}
