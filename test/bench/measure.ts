export function quantile(samples: number[], share: number) {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
}

export const median = (samples: number[]) => quantile(samples, 0.5);

/** Takes turns, each round starting one further on, so that all contenders meet the same load and the same neighbours. */
export async function interleave(
  contenders: Record<string, (round: number) => unknown>,
  rounds: number,
  warmUp: number,
) {
  const entries = Object.entries(contenders);
  const samples = Object.fromEntries(entries.map(([name]) => [name, [] as number[]]));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (let turn = 0; turn < entries.length; turn++) {
      const [name, contend] = entries[(round + turn) % entries.length];
      const started = performance.now();
      const pending = contend(round);
      if (pending instanceof Promise) await pending;
      if (round >= warmUp) samples[name].push(performance.now() - started);
    }
  }
  return samples;
}

export function report(title: string, rows: string[][]) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const line = (row: string[]) =>
    row.map((cell, i) => (i ? cell.padStart(widths[i]) : cell.padEnd(widths[i]))).join('  ');
  console.log(`\n${title}\n${rows.map((row) => line(row).trimEnd()).join('\n')}`);
}

export const against = (value: number, target?: number) =>
  target === undefined ? '' : `${target} ${value <= target ? 'met' : 'MISSED'}`;
