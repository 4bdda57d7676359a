// RE2 in JavaScript reads a megabyte twenty times more slowly than V8's own engine, which can take exponential time.
// So V8 looks only for how a match must begin: with no choice but `|`, and no two groups in a row to multiply it.

/** An opening, a bar, or an atom with its quantifier. */
const PIECE = /\((?:\?:)?|\||(\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.)(\{[1-9]\d*(?:,\d*)?\}|[*+?{])?/gs;

/** Flags past the start, named groups, quoted text and POSIX classes, any of which changes how the rest is read. */
const NOT_UNDERSTOOD = /\(\?(?!:)|\\Q|\[:/;

/** Atoms that match the same in both engines, or more in V8's. */
const ASSERTION = /^(?:[$^]|\\[bBAz])$/;
const CLASS = /^(?:\\[dws]|\[(?:[A-Za-z\d]-[A-Za-z\d]|\\[dws]|[\w +/=.,;"'])+-?\])$/;
const LITERAL = /^(?:[\w !"#%&',/:;<=>@`~-]|\\[!-/:-@[-`{-~])$/;

const MAX_REPEATS = 16;
/** Past this many comparisons at one place in a text, V8 at its worst would be far slower than RE2. */
const MAX_STEPS = 500;

/** An alternative, as far as it has been read. Once it has ended, the rest of it is passed over. */
interface Branch {
  text: string;
  ended: boolean;
  hasGroup: boolean;
  /** The ways through it, after each of which V8 tries what follows. */
  paths: number;
  steps: number;
}

interface Group {
  earlier: Branch[];
  branch: Branch;
}

const newGroup = (earlier: Branch[] = []): Group => ({
  earlier,
  branch: { text: '', ended: false, hasGroup: false, paths: 1, steps: 1 },
});
const branchesOf = ({ earlier, branch }: Group): Branch[] => [...earlier, branch];
const choiceOf = (branches: Branch[]): string => `(?:${branches.map(({ text }) => text).join('|')})`;
const totalOf = (branches: Branch[], key: 'paths' | 'steps'): number =>
  branches.reduce((sum, branch) => sum + branch[key], 0);

function sourceOf(atom: string): string | undefined {
  if (ASSERTION.test(atom)) return '';
  if (CLASS.test(atom)) return atom;
  return LITERAL.test(atom) ? `\\x${atom.charCodeAt(atom.length - 1).toString(16)}` : undefined;
}

const leastRepeats = (quantifier: string): number =>
  quantifier === '' || quantifier === '+' ? 1 : Number.parseInt(quantifier.slice(1), 10) || 0;

function addAtom(branch: Branch, atom: string, quantifier: string): void {
  if (branch.ended) return;
  const source = sourceOf(atom);
  const repeats = Math.min(leastRepeats(quantifier), MAX_REPEATS);
  branch.text += source?.repeat(repeats) ?? '';
  branch.steps += source ? branch.paths * repeats : 0;
  branch.ended = source === undefined || (quantifier !== '' && quantifier !== `{${repeats}}`);
}

function addGroup(branch: Branch, inner: Branch[], quantifier: string): void {
  branch.ended ||= branch.hasGroup || leastRepeats(quantifier) === 0;
  if (branch.ended) return;
  branch.text += choiceOf(inner);
  branch.hasGroup = true;
  branch.paths = totalOf(inner, 'paths');
  branch.steps += totalOf(inner, 'steps');
  branch.ended = quantifier !== '' || inner.some(({ ended }) => ended);
}

/** An expression that every text with a match of this valid RE2 pattern matches too, in linear time. */
export function screenOf(pattern: string): RegExp | undefined {
  const [flags = ''] = /^\(\?[ims]+\)/.exec(pattern) ?? [];
  const body = pattern.slice(flags.length);
  if (NOT_UNDERSTOOD.test(body)) return undefined;

  const outer: Group[] = [];
  let group = newGroup();
  for (const [piece, atom, quantifier = ''] of body.matchAll(PIECE)) {
    if (piece === '|') {
      group = newGroup(branchesOf(group));
    } else if (atom === undefined) {
      outer.push(group);
      group = newGroup();
    } else if (atom === ')') {
      const around = outer.pop();
      if (!around) return undefined;
      addGroup(around.branch, branchesOf(group), quantifier);
      group = around;
    } else addAtom(group.branch, atom, quantifier);
  }
  const branches = branchesOf(group);
  if (outer.length > 0 || totalOf(branches, 'steps') > MAX_STEPS) return undefined;
  return new RegExp(choiceOf(branches), flags.includes('i') ? 'iu' : '');
}
