import { readFileSync } from 'node:fs';
import { PackName } from '../../schema/policy.ts';

/** Each pack's YAML. The build replaces this module with its value. */
export const packSources = Object.fromEntries(
  PackName.options.map((name) => [name, readFileSync(new URL(`packs/${name}.yaml`, import.meta.url), 'utf8')]),
) as Record<PackName, string>;
