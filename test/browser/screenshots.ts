// `node test/browser/screenshots.ts LINK FOLDER [PAGE...]`, with the link that `npm start` prints.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/machine.ts';
import { addressesOfPages } from '../support/page-addresses.ts';
import { launchChromium, SCREENS } from './chromium.ts';

const [link, folder, ...wanted] = process.argv.slice(2);
if (!URL.canParse(link) || !folder) {
  console.error('Usage: node test/browser/screenshots.ts LINK FOLDER [PAGE...], with the link that `npm start` prints');
  process.exit(1);
}
const { origin, hash } = new URL(link);
const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
const addresses = await addressesOfPages(async (path) => (await fetch(`${origin}/api/v1${path}`, { headers })).json());

const home = scratchFolder();
const browser = await launchChromium(home);
try {
  for (const [screen, options] of Object.entries(SCREENS)) {
    const page = await browser.newPage({ ...options, deviceScaleFactor: 2 });
    await page.goto(link);
    await page.waitForURL(`${origin}/`);
    for (const name of wanted.length > 0 ? wanted : Object.keys(addresses)) {
      await page.goto(origin + addresses[name]);
      await page.screenshot({ path: join(folder, `${name}-${screen}.png`), fullPage: true });
    }
  }
} finally {
  await browser.close();
  rmSync(home, { recursive: true, force: true });
}
