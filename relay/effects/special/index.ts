import { runNodeEntry, runPythonEntry } from '../code/entry-points.ts';
import type { Running } from '../invoke.ts';
import type { Special } from '../programs/row.ts';
import { databaseClient } from '../sql/clients.ts';
import type { Value } from '../value.ts';
import { windowsProgram } from '../windows/launchers.ts';
import { compress, dd, parted, rsync, tar, unbundle, unzip } from './archives.ts';
import { curl, wget } from './download.ts';
import { fd, find } from './find.ts';
import { gitByOtherName, gitCheckout, gitClean, gitDiff, gitShow } from './git.ts';
import { patch } from './patch.ts';
import { rimraf } from './rimraf.ts';
import { search } from './search.ts';
import { sendKeys } from './send-keys.ts';
import { sshKeygen } from './ssh-keygen.ts';
import { awk, sed } from './stream-editors.ts';
import { parallel, xargs } from './xargs.ts';

interface Handler {
  /** Rewrites the arguments into a form that the row can describe. */
  prepare?: (args: readonly Value[]) => readonly Value[];
  /** Adds to the effects of the row's roles. It returns what is printed if it has run the row's command itself. */
  apply: (running: Running) => Value | undefined;
}

const effectsOnly = (add: (running: Running) => void): Handler => ({
  apply(running) {
    add(running);
    return undefined;
  },
});

/** What follows `--` goes to rustfmt, so `--check` counts there too. */
function cargoFmt({ args, builder }: Running): void {
  if (!args.some(({ text }) => text === '--check')) builder.fill('.');
}

export const specials: Readonly<Record<Special, Handler>> = {
  awk: effectsOnly(awk),
  'cargo-fmt': effectsOnly(cargoFmt),
  compress: effectsOnly(compress),
  curl: effectsOnly(curl),
  database: effectsOnly(databaseClient),
  dd: effectsOnly(dd),
  fd: { apply: fd },
  find: { apply: find },
  'git-checkout': effectsOnly(gitCheckout),
  'git-clean': effectsOnly(gitClean),
  'git-diff': effectsOnly(gitDiff),
  'git-other-name': { apply: gitByOtherName },
  'git-show': effectsOnly(gitShow),
  node: { apply: runNodeEntry },
  parallel: { apply: parallel },
  parted: effectsOnly(parted),
  patch: effectsOnly(patch),
  python: { apply: runPythonEntry },
  rimraf: effectsOnly(rimraf),
  rsync: effectsOnly(rsync),
  search: effectsOnly(search),
  sed: effectsOnly(sed),
  'send-keys': effectsOnly(sendKeys),
  'ssh-keygen': effectsOnly(sshKeygen),
  tar: { ...effectsOnly(tar), prepare: unbundle },
  unzip: effectsOnly(unzip),
  wget: effectsOnly(wget),
  windows: { apply: windowsProgram },
  xargs: { apply: xargs },
};
