import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

const QUIET = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-gpu',
  '--no-first-run',
  '--no-proxy-server',
  '--host-resolver-rules=MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

/** `home` is a scratch folder. */
export function launchChromium(home: string) {
  const onPath = NAMES.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error('Chromium is not on PATH. Install it, or name its program in CHROMIUM.');
  return chromium.launch({ executablePath, args: QUIET, env: { HOME: home, PATH: process.env.PATH, LANG: 'C.UTF-8' } });
}

export const SCREENS = {
  light: { colorScheme: 'light', viewport: { width: 1280, height: 940 } },
  dark: { colorScheme: 'dark', viewport: { width: 1280, height: 940 } },
  phone: { colorScheme: 'light', viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true },
} as const;
