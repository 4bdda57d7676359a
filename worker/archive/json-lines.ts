// The format of every object in the archive: one JSON text a line, compressed with gzip.

export async function packLines(lines: readonly string[]): Promise<Uint8Array> {
  const text = new Blob([lines.map((line) => `${line}\n`).join('')]);
  return new Uint8Array(await new Response(text.stream().pipeThrough(new CompressionStream('gzip'))).arrayBuffer());
}

export async function unpackLines(bytes: Uint8Array): Promise<string[]> {
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
  return text.split('\n').filter((line) => line !== '');
}
