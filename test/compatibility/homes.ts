// Holdgate's homes and a server's bucket, as named files that a set can hold.
import { globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../support/machine.ts';

export const pretty = (value: unknown) => `${JSON.stringify(value, null, 1)}\n`;

export const readEach = async (names: string[], read) =>
  Object.fromEntries(await Array.fromAsync(names, async (name) => [name, await read(name)]));

export const filesUnder = (folder: string, pattern = '**') =>
  globSync(pattern, { cwd: folder })
    .filter((name) => statSync(join(folder, name)).isFile())
    .sort();

export const filesOf = (role: string, { holdgateHome, root }: Machine) =>
  filesUnder(holdgateHome, '{*.json,*.on-error,known-signers*}').map((name) => [
    `${role}/${name}`,
    readFileSync(join(holdgateHome, name), 'utf8').replaceAll(root, '/SCRATCH'),
  ]);

/** A value of NODE_OPTIONS that runs this code first. */
export const preload = (code: string) => `--import data:text/javascript,${encodeURIComponent(code)}`;

const DISGUISE = `import os from 'node:os'; import { syncBuiltinESMExports } from 'node:module';
  os.hostname = () => 'laptop'; os.userInfo = () => ({ username: 'dev' }); syncBuiltinESMExports();`;

/** Keeps the recording machine's own names out of the set. */
export function disguise(machine: Machine) {
  machine.env.NODE_OPTIONS = preload(DISGUISE);
}

/** A finding's strength falls while the test runs. */
const steady = (key, value) => (key === 'strength' ? value.toFixed(2) : value);

/** What `--json` printed: one value, or one a line. */
export const valuesOf = (output: string) => output.split(/\n(?=[{[])/).map((value) => JSON.parse(value, steady));
