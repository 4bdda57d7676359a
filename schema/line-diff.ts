// The lines that differ between two texts.

export interface ChangedLine {
  change: 'added' | 'removed';
  /** From 1, in the text that has the line. */
  number: number;
  text: string;
}

/** Past this many pairs of lines, the stretch that differs is shown as replaced whole, which is true but longer. */
const MAX_COMPARISONS = 250_000;

/** Gives the length of the longest common subsequence of the two lists from any pair of places on. */
function commonLengths(was: string[], is: string[]): (from: number, to: number) => number {
  if (was.length * is.length > MAX_COMPARISONS) return () => 0;
  const width = is.length + 1;
  const lengths = new Uint16Array((was.length + 1) * width);
  const at = (from: number, to: number): number => lengths[from * width + to] ?? 0;
  for (let from = was.length - 1; from >= 0; from--) {
    for (let to = is.length - 1; to >= 0; to--) {
      lengths[from * width + to] =
        was[from] === is[to] ? at(from + 1, to + 1) + 1 : Math.max(at(from + 1, to), at(from, to + 1));
    }
  }
  return at;
}

/** An undefined text is a file that is not there. */
export function changedLines(before: string | undefined, after: string | undefined): ChangedLine[] {
  const [allWas, allIs] = [before?.split('\n') ?? [], after?.split('\n') ?? []];
  const shortest = Math.min(allWas.length, allIs.length);
  let head = 0;
  while (head < shortest && allWas[head] === allIs[head]) head++;
  let tail = 0;
  while (head + tail < shortest && allWas.at(-1 - tail) === allIs.at(-1 - tail)) tail++;
  const [was, is] = [allWas.slice(head, allWas.length - tail), allIs.slice(head, allIs.length - tail)];

  const common = commonLengths(was, is);
  const lines: ChangedLine[] = [];
  for (let from = 0, to = 0; from < was.length || to < is.length; ) {
    const [old, fresh] = [was[from], is[to]];
    if (old === fresh) [from, to] = [from + 1, to + 1];
    else if (old !== undefined && (fresh === undefined || common(from + 1, to) >= common(from, to + 1))) {
      lines.push({ change: 'removed', number: head + ++from, text: old });
    } else lines.push({ change: 'added', number: head + ++to, text: fresh ?? '' });
  }
  return lines;
}
