import { execFileSync } from 'node:child_process';
import { COMPILE_CACHE } from './machine.ts';

/** End-to-end tests run the built package, never the sources. */
export default function setup() {
  execFileSync(process.execPath, ['scripts/build.ts'], { stdio: 'inherit' });
  // The first run decides what the cache holds, and this one loads every command.
  execFileSync(process.execPath, ['dist/holdgate.js', '--help'], { env: COMPILE_CACHE });
}
