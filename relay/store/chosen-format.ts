// Every copy of the package on a machine opens the same relay.db, and a copy cannot open a later format than its own.
// So no copy migrates it past the format of the copy that enforces.
import { dirname, join } from 'node:path';
import { chosenCopy } from '../host/chosen-copy.ts';
import { readIfPresent } from '../host/files.ts';
import type { Home } from '../host/home.ts';
import { realPath } from '../host/world.ts';
import { FORMAT_FILE, MIGRATIONS } from './migrations.ts';

/** That release has no file to say so. */
const FORMAT_OF_FIRST_RELEASE = 3;

/** The command of the copy that enforces, if that copy could not open the database as this one would leave it. */
export function olderChosenCopy(home: Home): string | undefined {
  const chosen = chosenCopy(home);
  if (!chosen) return undefined;
  const stated = readIfPresent(join(dirname(realPath(chosen.cli)), FORMAT_FILE))?.toString();
  return Number(stated ?? FORMAT_OF_FIRST_RELEASE) < MIGRATIONS.length ? chosen.cli : undefined;
}
