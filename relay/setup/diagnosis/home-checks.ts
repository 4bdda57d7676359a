// Faults of Holdgate's own folder. Those that can be mended at no cost to the user are mended.

import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { hasCode, messageOf } from '../../base/errors.ts';
import { namedIn } from '../../host/chosen-copy.ts';
import { removeFile, replaceFile } from '../../host/files.ts';
import type { Home } from '../../host/home.ts';
import { OP_TABLES } from '../../ops/index.ts';
import type { Device } from '../../store/device.ts';
import { repairIfDamaged } from '../../store/repair.ts';
import { type Check, ok, problem, repaired } from './check.ts';

const MEANWHILE = 'Rules still decide, but new records and policy cannot be stored.';

const isUsable = (path: string): boolean => {
  const stats = statSync(path, { throwIfNoEntry: false });
  const needed = stats?.isDirectory() ? 0o700 : 0o600;
  return !stats || (stats.mode & needed) === needed;
};

function modeChecks({ root }: Home): Check[] {
  const mode = statSync(root).mode & 0o777;
  const checks: Check[] = [];
  if (mode !== 0o700) {
    chmodSync(root, 0o700);
    checks.push(repaired('home', `${root} had mode ${mode.toString(8)}. It is now private and writable.`));
  }
  const readOnly = readdirSync(root).filter((name) => !isUsable(join(root, name)));
  for (const path of readOnly.map((name) => join(root, name))) {
    chmodSync(path, statSync(path).isDirectory() ? 0o700 : 0o600);
  }
  if (readOnly.length > 0) checks.push(repaired('home', `These were read-only: ${readOnly.join(', ')}.`));
  return checks;
}

function unwritable({ root }: Home, error: unknown): Check {
  if (['ENOSPC', 'EDQUOT', 'EFBIG'].some((code) => hasCode(error, code))) {
    return problem(
      'home',
      `The disk that holds ${root} is full. ${MEANWHILE}`,
      'Free some space. Nothing else is needed.',
    );
  }
  if (hasCode(error, 'EROFS')) {
    const fix = 'Mount it writable, or set HOLDGATE_HOME to a folder that is and run `holdgate install`.';
    return problem('home', `${root} is on a read-only file system. ${MEANWHILE}`, fix);
  }
  const fix = 'If it was made with sudo, give it back to this user with chown -R.';
  return problem('home', `${root} cannot be written (${messageOf(error)}). ${MEANWHILE}`, fix);
}

function storeCheck({ home, store }: Device): Check {
  try {
    const repair = repairIfDamaged(home, store, OP_TABLES);
    store.complete();
    return repair ? repaired('store', repair) : ok('store', `${home.database} is sound.`);
  } catch (error) {
    const detail = `${home.database} cannot be used (${messageOf(error)}).`;
    return problem('store', `${detail} Rules still decide, and records wait in ${home.spool}.`);
  }
}

/** Hooks may be falling back on another copy of Holdgate, but only the user can make that copy the chosen one. */
function copyChecks({ launcher }: Home): Check[] {
  const named = namedIn(launcher);
  if (!named || existsSync(named.cli)) return [];
  const fix = 'Run `holdgate install` with the copy that should enforce.';
  return [problem('home', `The hooks were installed with ${named.cli}, which has gone.`, fix)];
}

export function homeChecks(device: Device): Check[] {
  const { home } = device;
  if (!statSync(home.root, { throwIfNoEntry: false })) return [];
  const checks: Check[] = [];
  try {
    checks.push(...modeChecks(home));
    const trial = join(home.root, 'doctor.tmp');
    replaceFile(trial, ' '.repeat(65_536));
    removeFile(trial);
  } catch (error) {
    return [...checks, unwritable(home, error)];
  }
  return [...checks, ...copyChecks(home), storeCheck(device)];
}
