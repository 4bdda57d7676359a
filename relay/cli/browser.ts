import { spawn } from 'node:child_process';
import { Option } from 'commander';
import type { HandOff } from '../../schema/sign-in.ts';
import { handOffLink } from '../sync/hand-off.ts';
import { remark } from './output.ts';

export const browserOption = (): Option => new Option('--no-browser', 'only print the link on which to sign in');

/** Without a desktop, `xdg-open` would start a text browser in this terminal. */
function opener({ BROWSER, DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION }: NodeJS.ProcessEnv): string | undefined {
  if (BROWSER) return BROWSER;
  if (!process.stderr.isTTY || SSH_CONNECTION) return undefined;
  if (process.platform === 'darwin') return 'open';
  return DISPLAY || WAYLAND_DISPLAY ? 'xdg-open' : undefined;
}

/** The link is always printed, so a browser that does not open costs nothing. */
export function sendToBrowser(url: string, handOff: HandOff, mayOpen: boolean): void {
  const link = handOffLink(url, handOff);
  remark(`Sign in with a browser, on this machine or any other: ${link}`);
  remark(`Confirm there if it shows the code ${handOff.code}.`);
  const program = mayOpen && opener(process.env);
  if (program)
    spawn(program, [link], { stdio: 'ignore', detached: true })
      .on('error', () => {})
      .unref();
}
