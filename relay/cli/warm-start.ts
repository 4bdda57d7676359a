// Node's own compile cache is made before a module runs, so it holds none of the functions that the module goes on to
// call. This one is made as the process ends. With Node's, a hook that finds no relay takes about 40% more CPU time.
const { hash } = process.getBuiltinModule('node:crypto');
const { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { dirname } = process.getBuiltinModule('node:path');
const { Script } = process.getBuiltinModule('node:vm');

/** Each of this many runs adds what it needed, since one run sees only one kind of event. */
export const LEARNING_RUNS = 5;

const CHECKSUM_BYTES = 32;

interface Compiled {
  runs: number;
  code: Buffer;
}

/** V8 checks only the length of the source, and crashes on damaged code. */
const checksumOf = (source: Buffer, code: Buffer): Buffer =>
  hash('sha256', hash('sha256', source) + hash('sha256', code), 'buffer');

/** The file is a checksum, a count of runs, and the code. */
function readCompiled(path: string, source: Buffer): Compiled | undefined {
  try {
    const file = readFileSync(path);
    const code = file.subarray(CHECKSUM_BYTES + 1);
    return checksumOf(source, code).equals(file.subarray(0, CHECKSUM_BYTES))
      ? { runs: file.readUInt8(CHECKSUM_BYTES), code }
      : undefined;
  } catch {
    return undefined;
  }
}

function writeCompiled(path: string, source: Buffer, { runs, code }: Compiled): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(`${path}.tmp`, Buffer.concat([checksumOf(source, code), Buffer.of(runs), code]), { mode: 0o600 });
      renameSync(`${path}.tmp`, path);
    } finally {
      // A partial file would otherwise use up the last free space on a full disk.
      rmSync(`${path}.tmp`, { force: true });
    }
  } catch {
    // A home that cannot be written only makes the next start slower.
  }
}

/** Loads a CommonJS bundle, with the code that earlier runs left at `cachePath()`, if that gives a path. */
export function loadWarm(bundle: string, cachePath: () => string | undefined): unknown {
  const source = readFileSync(bundle);
  const path = cachePath();
  const compiled = path ? readCompiled(path, source) : undefined;
  const script = new Script(`(function(module,require){${source}\n})`, {
    filename: bundle,
    cachedData: compiled?.code,
  });
  const runs = compiled && !script.cachedDataRejected ? compiled.runs : 0;
  process.once('exit', (status) => {
    // A mistyped command fails, and would otherwise leave a megabyte under its name.
    const target = status === 0 && runs < LEARNING_RUNS && cachePath();
    if (target) writeCompiled(target, source, { runs: runs + 1, code: script.createCachedData() });
  });
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(bundle));
  return module.exports;
}
