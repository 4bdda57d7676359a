// Looks for every call that the devices made in the server's own bucket and index, without asking its API.
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { gunzipSync } from 'node:zlib';
import type { BenchFleet } from './bench-fleet.ts';

const INDEX_TOTALS =
  'select total(calls) as calls, total(listed) as listed, total(stored) as stored from activity_index';

async function* readBucket({ d1, url, dir }: BenchFleet) {
  if (!d1) {
    for (const file of globSync('*.archive/activity/**/*.jsonl.gz', { cwd: dir })) {
      yield { objects: 1, bytes: readFileSync(join(dir, file)) };
    }
    return;
  }
  let cursor = '';
  do {
    const page = await fetch(`${url}/bucket`, { headers: { 'bench-cursor': cursor } });
    if (!page.ok) throw new Error(`The bucket could not be read: ${await page.text()}`);
    yield { objects: Number(page.headers.get('bench-objects')), bytes: await page.bytes() };
    cursor = page.headers.get('bench-cursor');
  } while (cursor);
}

function readIndex({ d1, dir }: BenchFleet) {
  if (d1) return d1.prepare(INDEX_TOTALS).first();
  using sqlite = new DatabaseSync(join(dir, 'holdgate.db'), { readOnly: true });
  return sqlite.prepare(INDEX_TOTALS).get();
}

/** `callsMade` is by device id. `strays` are calls in the bucket that no device made. */
export async function auditCalls(fleet: BenchFleet, callsMade: Map<string, number>) {
  const copies = new Map([...callsMade].map(([device, calls]) => [device, new Uint32Array(calls)]));
  const found = { objects: 0, once: 0, missing: 0, repeated: 0, strays: 0 };
  for await (const { objects, bytes } of readBucket(fleet)) {
    found.objects += objects;
    for (const line of gunzipSync(bytes).toString().split('\n').filter(Boolean)) {
      const { device, seq } = JSON.parse(line);
      if (copies.get(device)?.[seq] === undefined) found.strays++;
      else copies.get(device)[seq]++;
    }
  }
  for (const ofDevice of copies.values()) {
    for (const times of ofDevice) found[['missing', 'once'][times] ?? 'repeated']++;
  }
  const made = callsMade.values().reduce((sum, calls) => sum + calls, 0);
  const index = await readIndex(fleet);
  const indexAgrees = index.calls === made && index.listed === found.objects && index.stored === found.objects;
  return { made, ...found, index, isExact: found.once === made && found.strays === 0 && indexAgrees };
}
