import { chmodSync } from 'node:fs';
import { vi } from 'vitest';

/** Runs a command that opens a browser, and gives the link that it opened with the command's coming result. */
export async function openedLink(machine, args: string[]) {
  const file = machine.write('../opened-link');
  const BROWSER = machine.write('../browser', `#!/bin/sh\nprintf %s "$1" > "$HOME/opened-link"\n`);
  chmodSync(BROWSER, 0o755);
  const finished = machine.holdgate(args, { env: { BROWSER } });
  return { link: new URL(await vi.waitUntil(() => machine.read(file), 30_000)), finished };
}
