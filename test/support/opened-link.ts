import { chmodSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Runs a command that opens a browser, and gives the link that it opened with the command's coming result. */
export async function openedLink(machine, args: string[]) {
  const file = machine.write('../opened-link');
  const BROWSER = machine.write('../browser', `#!/bin/sh\nprintf %s "$1" > "$HOME/opened-link"\n`);
  chmodSync(BROWSER, 0o755);
  const finished = machine.holdgate(args, { env: { BROWSER } });
  for (let tries = 0; tries < 600 && !machine.read(file); tries++) await sleep(50);
  return { link: new URL(machine.read(file)), finished };
}
