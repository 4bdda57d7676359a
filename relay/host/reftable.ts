// Reads refs from git's reftable format (https://git-scm.com/docs/reftable), since starting git would slow every hook.
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';

/** Names are sorted, and only a few such as AUTO_MERGE come before HEAD, so it is near the start of any table. */
const BYTES_FOR_HEAD = 8192;
/** Enough for about 100,000 refs, and branches sort before the rest. */
const BYTES_FOR_ANY_REF = 4 << 20;
const REF_BLOCK = 'r'.charCodeAt(0);
const SYMBOLIC = 3;

function startOf(path: string, length: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

interface Ref {
  /** One character for each byte, which is how git sorts and shortens names. */
  name: string;
  isDeleted: boolean;
  /** Set for a symbolic ref. */
  target: string | undefined;
}

/** The refs at the start of a table, in order. Throws on reaching the end of the bytes. */
function* refsIn(table: Buffer): Generator<Ref> {
  const isFirstVersion = table.readUInt8(4) === 1;
  const hashLength = !isFirstVersion && table.toString('latin1', 24, 28) === 's256' ? 32 : 20;
  let at = isFirstVersion ? 24 : 28;

  function varint(): number {
    let value = table.readUInt8(at) & 0x7f;
    while (table.readUInt8(at++) & 0x80) value = (value + 1) * 128 + (table.readUInt8(at) & 0x7f);
    return value;
  }

  function text(length: number, encoding: BufferEncoding): string {
    at += length;
    return table.toString(encoding, at - length, at);
  }

  // The first block's length includes the file's header.
  for (let blockStart = 0; table[at] === REF_BLOCK; blockStart = at) {
    const blockEnd = blockStart + table.readUIntBE(at + 1, 3);
    const recordsEnd = blockEnd > table.length ? blockEnd : blockEnd - 2 - 3 * table.readUInt16BE(blockEnd - 2);
    let name = '';
    for (at += 4; at < recordsEnd; ) {
      const shared = varint();
      const lengthAndType = varint();
      const type = lengthAndType % 8;
      name = name.slice(0, shared) + text(Math.floor(lengthAndType / 8), 'latin1');
      varint(); // The update index.
      // The other types are a deletion, one hash, and a tag's two hashes.
      if (type !== SYMBOLIC) at += type * hashLength;
      yield { name, isDeleted: type === 0, target: type === SYMBOLIC ? text(varint(), 'utf8') : undefined };
    }
    at = Math.max(at, blockEnd);
    while (table[at] === 0) at++;
  }
}

function newestRecord(folder: string, name: string, bytes: number): Ref | undefined {
  const sought = Buffer.from(name).toString('latin1');
  const tables = readFileSync(join(folder, 'tables.list'), 'utf8').split('\n').filter(Boolean);
  for (const table of tables.reverse()) {
    for (const ref of refsIn(startOf(join(folder, table), bytes))) {
      if (ref.name === sought) return ref;
      if (ref.name > sought) break;
    }
  }
  return undefined;
}

/** Undefined when there is no such ref, or the tables cannot be read. */
export function findInReftable(gitDir: string, name: string): Ref | undefined {
  for (let attempt = 0; attempt < 3; attempt++) {
    try {
      const ref = newestRecord(join(gitDir, 'reftable'), name, name === 'HEAD' ? BYTES_FOR_HEAD : BYTES_FOR_ANY_REF);
      return ref?.isDeleted ? undefined : ref;
    } catch {
      // Git merges tables as it writes, so one that was listed may be gone, and the list is then read again.
    }
  }
  return undefined;
}
