import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { DIST, scratchFolder } from '../../support/machine.ts';

export const answeredBy = async (machine, options) =>
  Number(/process (\d+)/.exec((await machine.call('HoldgateProbe', {}, options)).stdout)[1]);

/** A copy of the package, which a test may upgrade or remove. */
export function copyOfPackage() {
  const folder = scratchFolder();
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  cpSync(DIST, join(folder, 'dist'), { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  return { folder, cli: join(folder, 'dist/holdgate.js') };
}
