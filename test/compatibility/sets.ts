import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const SETS_FOLDER = join(import.meta.dirname, '../fixtures/formats');

/** What each version so far wrote and said. */
export const readSets = () =>
  readdirSync(SETS_FOLDER).map((version) => {
    const folder = join(SETS_FOLDER, version);
    const text = (name: string) => readFileSync(join(folder, name), 'utf8');
    const json = (name: string) => JSON.parse(text(name));
    return { version, folder, text, json, ...json('run.json') };
  });
