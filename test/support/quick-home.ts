import { rmSync } from 'node:fs';
import { scratchFolder } from './machine.ts';

/** A test that is skipped halfway cannot clean up, so all scratch folders go into one home that is removed at the end. */
export default function setup() {
  const home = scratchFolder();
  process.env.HOME = home;
  return () => rmSync(home, { recursive: true, force: true });
}
