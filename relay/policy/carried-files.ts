// The scripts that a policy names by a relative path. They are read once, and travel inside the compiled policy.
import { readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { UserError } from '../base/errors.ts';

const MAX_FILE_BYTES = 100_000;
const MAX_TOTAL_BYTES = 400_000;

/** Throws what is wrong with the file. A program must be executable; a file given to one need not be. */
export type ReadCarried = (word: string, isProgram: boolean) => string;

/** `onRead` hears of each path before it is looked at. */
export function filesBeside(policyFile: string, onRead: (path: string) => void = () => {}): ReadCarried {
  const sizes = new Map<string, number>();
  return (word, isProgram) => {
    const path = resolve(dirname(policyFile), word);
    const fault = (problem: string): UserError => new UserError(`The script ${path} ${problem}`);
    onRead(path);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw fault("does not exist. A relative path starts from the policy's folder, and is one word.");
    if (!stats.isFile()) throw fault('is not a file.');
    if (isProgram && (stats.mode & 0o111) === 0) throw fault('is not executable. Run `chmod +x` on it.');
    if (stats.size > MAX_FILE_BYTES) throw fault(`is larger than ${MAX_FILE_BYTES} bytes, the limit for a script.`);
    const total = [...sizes.set(word, stats.size).values()].reduce((sum, size) => sum + size);
    if (total > MAX_TOTAL_BYTES) throw fault(`takes the policy's scripts past ${MAX_TOTAL_BYTES} bytes in all.`);

    const text = new TextDecoder().decode(readFileSync(path));
    if (/[\0\ufffd]/.test(text)) throw fault('is not UTF-8 text. Install it on each machine, and name it from PATH.');
    // A carriage return after `#!/bin/sh` would keep the script from starting.
    return text.replaceAll('\r\n', '\n');
  };
}
