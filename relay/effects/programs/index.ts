import { archives } from './archives.ts';
import { containers } from './containers.ts';
import { credentials } from './credentials.ts';
import { databases } from './databases.ts';
import { disks } from './disks.ts';
import { editors } from './editors.ts';
import { files } from './files.ts';
import { git } from './git.ts';
import { holdgate } from './holdgate.ts';
import { infrastructure } from './infrastructure.ts';
import { network } from './network.ts';
import { publishing } from './publishing.ts';
import { remote } from './remote.ts';
import type { Programs } from './row.ts';
import { runners } from './runners.ts';
import { shells } from './shells.ts';
import { text } from './text.ts';
import { wrappers } from './wrappers.ts';

/** Every family of the table. Where two have a row for one program, their options and subcommands are joined. */
export const families: readonly Programs[] = [
  archives,
  containers,
  credentials,
  databases,
  disks,
  editors,
  files,
  git,
  holdgate,
  infrastructure,
  network,
  publishing,
  remote,
  runners,
  shells,
  text,
  wrappers,
];
