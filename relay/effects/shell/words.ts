import { UNKNOWN } from '../../base/unknown.ts';
import type { Context } from '../analysis.ts';
import { guess, isExact, join, literal, NAME, NONE, trimEnd, UNKNOWN_VALUE, union, type Value } from '../value.ts';
import { runArithmetic } from './arithmetic.ts';
import { expandBraces } from './braces.ts';
import { expandGlob } from './glob.ts';
import { expandParameter } from './parameters.ts';
import { escapePattern, hasWildcard } from './pattern.ts';
import { getVariable } from './scope.ts';
import { type HereDoc, parseWord, type Word, type WordPart } from './syntax.ts';
import { runSubstitution, runSubstitutionsIn } from './walk.ts';
import { expandZsh } from './zsh/expansions.ts';
import { expandZshGlob, groupPattern } from './zsh/globs.ts';
import { isMasked, splitAtMasks } from './zsh/masks.ts';
import { hasOption } from './zsh/options.ts';

/** A stretch of a word. `break` separates the elements of `"$@"`. */
interface Piece {
  value: Value;
  kind: 'quoted' | 'wildcard' | 'unquoted' | 'break';
  /** For zsh's `${^list}`: each of these makes a word of its own with the pieces around it. */
  spread?: readonly Value[];
}

const quoted = (text: string): Piece => ({ value: literal(text), kind: 'quoted' });
const BREAK: Piece = { value: literal(' '), kind: 'break' };

const variableText = (name: string, { scope, analysis }: Context): string =>
  getVariable(name, scope, analysis.world)?.[0]?.text ?? '';

function expandTilde(text: string, context: Context): string {
  const user = text.slice(1).split('/', 1)[0] ?? '';
  const rest = text.slice(user.length + 1);
  const variable = user === '' ? 'HOME' : user === '+' ? 'PWD' : user === '-' ? 'OLDPWD' : undefined;
  if (variable) return variableText(variable, context) + rest;
  if (!/^[a-z_][\w.-]*$/i.test(user)) return text;
  const { home, tempDirs } = context.analysis.world;
  if (home.endsWith(`/${user}`)) return home + rest;
  if (user === 'root') return `/root${rest}`;
  // Homes are taken to sit side by side, but a HOME in the temp dir says nothing of where the others are.
  const isTemporary = tempDirs.some((tempDir) => home.startsWith(`${tempDir}/`));
  return `${(!isTemporary && home.slice(0, home.lastIndexOf('/'))) || '/home'}/${user}${rest}`;
}

/** Bash expands `~` at the start of a word, and after the `=` of one that looks like an assignment (`of=~/x`). */
function withTilde(source: string, text: string, context: Context): string {
  if (source[0] === '~') return expandTilde(text, context);
  const name = source.includes('=~') ? /^\w+=(?=~)/.exec(source)?.[0] : undefined;
  return name ? name + expandTilde(text.slice(name.length), context) : text;
}

function addValues(values: readonly Value[], inQuotes: boolean, pieces: Piece[], { analysis }: Context): void {
  analysis.spend('words', values.length);
  for (const [index, value] of values.entries()) {
    analysis.spend('expansion', value.text.length);
    if (value.isGuess) analysis.doubts++;
    if (index > 0) pieces.push(BREAK);
    pieces.push({ value, kind: inQuotes ? 'quoted' : 'unquoted' });
  }
}

/** zsh splits only what a command prints, and globs nothing that it has expanded. */
function addExpanded(
  values: readonly Value[],
  inQuotes: boolean,
  pieces: Piece[],
  context: Context,
  isOutput = false,
): void {
  const { scope } = context;
  if (inQuotes || scope.dialect === 'bash' || hasOption(scope, 'globsubst')) {
    addValues(values, inQuotes, pieces, context);
    return;
  }
  const splits = isOutput || hasOption(scope, 'shwordsplit');
  const fields = splits
    ? values.flatMap((value) => value.text.split(separatorOf(context)).map((text) => ({ ...value, text })))
    : values;
  const added: Piece[] = [];
  addValues(fields, true, added, context);
  for (const piece of added) if (piece.value.text !== '') pieces.push(piece);
}

/** Literal text, with whatever of zsh's own syntax is masked in it. */
function addLiteral(text: string, inQuotes: boolean, pieces: Piece[], context: Context): void {
  if (context.scope.dialect === 'bash' || !isMasked(text)) {
    pieces.push(quoted(text));
    return;
  }
  for (const [index, written] of splitAtMasks(text).entries()) {
    if (written === '') continue;
    if (index % 2 === 0) pieces.push(quoted(written));
    else if (written[0] !== '$') pieces.push({ value: literal(groupPattern(written)), kind: 'wildcard' });
    else {
      const { values, staysApart, isPattern, isSpread } = expandZsh(written, inQuotes, context);
      if (inQuotes && !staysApart) addValues([join(values, ' ')], true, pieces, context);
      else if (isSpread) pieces.push({ value: join(values, ' '), kind: 'quoted', spread: values });
      else (isPattern ? addValues : addExpanded)(values, inQuotes, pieces, context);
    }
  }
}

/** A word that the parser found no parts in is plain text, unless zsh's syntax is masked in it. */
function partsOf({ parts, text, value, pos, end }: Word, { scope }: Context): readonly WordPart[] | undefined {
  if (parts || scope.dialect === 'bash') return parts;
  if (hasOption(scope, 'extendedglob') && /(?:^|\/)\^/.test(text))
    return [{ type: 'Glob', kind: 'star', text, value, pos, end }];
  return isMasked(text) ? [{ type: 'Literal', text, value, pos, end }] : undefined;
}

function addPart(part: WordPart, inQuotes: boolean, pieces: Piece[], context: Context): void {
  switch (part.type) {
    case 'Literal':
      addLiteral(
        pieces.length === 0 && !inQuotes ? withTilde(part.text, part.value, context) : part.value,
        inQuotes,
        pieces,
        context,
      );
      return;
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      pieces.push(quoted(part.value));
      return;
    case 'DoubleQuoted':
    case 'LocaleString':
      context.analysis.spend('words', part.parts.length);
      if (!part.text.includes('@')) pieces.push(quoted(''));
      for (const child of part.parts) addPart(child, true, pieces, context);
      return;
    case 'SimpleExpansion': {
      const name = part.text.slice(1);
      const values = getVariable(name, context.scope, context.analysis.world) ?? [UNKNOWN_VALUE];
      const isWhole = name === '*' || (context.scope.dialect === 'zsh' && values.length > 0);
      const isList = name === '@' || (isWhole && !inQuotes);
      addExpanded(isList ? values : isWhole ? [join(values, ' ')] : values.slice(0, 1), inQuotes, pieces, context);
      return;
    }
    case 'ParameterExpansion': {
      const values = context.analysis.nested(() => expandParameter(part, context));
      const isWhole = context.scope.dialect === 'zsh' && !part.index && part.parameter !== '@';
      const isJoined = inQuotes && (isWhole || part.index?.text === '*' || part.parameter === '*');
      addExpanded(isJoined ? [join(values, ' ')] : values, inQuotes, pieces, context);
      return;
    }
    case 'CommandExpansion': {
      const { text, from, draft } = runSubstitution(part.script, context);
      // What a command prints is only ever approximated.
      const output: Value = { text: trimEnd(text, '\n'), from, isGuess: true, ...(draft && { draft }) };
      addExpanded([output], inQuotes, pieces, context, true);
      return;
    }
    case 'ArithmeticExpansion':
      pieces.push(quoted(String(runArithmetic(part.expression, context) ?? NAME)));
      return;
    case 'ProcessSubstitution': {
      const stream = runSubstitution(part.script, context);
      const value: Value = { text: '/dev/fd/63', from: NONE, stream };
      if (part.operator === '>') {
        value.sink = (stdin) => {
          if (stdin.text.replaceAll(UNKNOWN, '').trim()) runSubstitution(part.script, { ...context, stdin });
        };
      }
      pieces.push({ value, kind: 'quoted' });
      return;
    }
    default:
      if (/[$`]/.test(part.text)) runSubstitutionsIn(part, context);
      if (part.type === 'ExtendedGlob') context.analysis.doubts++;
      pieces.push(otherPiece(part));
  }
}

function otherPiece(part: WordPart): Piece {
  if (part.type === 'Glob') return { value: literal(part.text), kind: 'wildcard' };
  // `!(name)` is all but a few entries.
  if (part.type === 'ExtendedGlob' && part.operator === '!') return { value: literal('*'), kind: 'wildcard' };
  return quoted(part.type === 'BraceExpansion' ? part.text : NAME);
}

function piecesOf(parts: readonly WordPart[], inQuotes: boolean, context: Context): Piece[] {
  const pieces: Piece[] = [];
  context.analysis.spend('words', parts.length - 1);
  for (const part of parts) addPart(part, inQuotes, pieces, context);
  return pieces;
}

function valueOfPieces(pieces: readonly Piece[]): Value {
  let whole = literal('');
  for (const { value } of pieces) {
    if (whole.text === '' && whole.from.length === 0) whole = value;
    else {
      const { givenAt } = whole;
      whole = { text: whole.text + value.text, from: union(whole.from, value.from) };
      if (givenAt !== undefined) whole.givenAt = givenAt;
    }
  }
  return whole;
}

const patternOfPieces = (pieces: readonly Piece[]): string =>
  pieces.map(({ value, kind }) => (kind === 'quoted' ? escapePattern(value.text) : value.text)).join('');

function addField(pieces: readonly Piece[], words: Value[], context: Context): void {
  if (pieces.length === 0) return;
  const { analysis, scope } = context;
  const at = pieces.findIndex(({ spread }) => spread);
  if (at >= 0) {
    for (const value of pieces[at]?.spread ?? []) {
      analysis.spend('words', pieces.length);
      analysis.nested(() => addField(pieces.with(at, { value, kind: 'quoted' }), words, context));
    }
    return;
  }
  const value = valueOfPieces(pieces);
  if (
    scope.dialect === 'zsh' &&
    pieces.some(({ kind, value: { text } }) => kind === 'wildcard' || (kind === 'unquoted' && hasWildcard(text)))
  ) {
    const { paths, allOf } = expandZshGlob(patternOfPieces(pieces), context);
    for (const text of paths) words.push({ text, from: value.from, ...(allOf && { allOf }) });
    return;
  }
  if (!pieces.some((piece) => piece.kind !== 'quoted' && hasWildcard(piece.value.text))) {
    words.push(value);
    return;
  }
  const pattern = patternOfPieces(pieces);
  const matches = scope.elsewhere ? [] : expandGlob(pattern, scope.cwd, analysis);
  const folder = /(?:^|\/)\*\*?$/.test(pattern) ? `${trimEnd(value.text, '*')}.` : undefined;
  for (const text of matches.length > 0 ? matches : [value.text]) {
    words.push(folder ? { text, from: value.from, allOf: folder } : { text, from: value.from });
  }
}

function separatorOf(context: Context): RegExp {
  const characters = context.scope.variables.get('IFS')?.[0]?.text;
  if (characters === undefined || characters === UNKNOWN) return /[ \t\n]+/;
  return new RegExp(`[${[...new Set(characters)].join('').replace(/[\\\]^-]/g, '\\$&')}]+`);
}

function addFields(word: Word, words: Value[], context: Context): void {
  const parts = partsOf(word, context);
  if (!parts) {
    words.push(literal(withTilde(word.text, word.value, context)));
    return;
  }
  let field: Piece[] = [];
  for (const piece of piecesOf(parts, false, context)) {
    if (piece.kind === 'quoted' || piece.kind === 'wildcard') {
      field.push(piece);
      continue;
    }
    const chunks = piece.kind === 'break' ? ['', ''] : piece.value.text.split(separatorOf(context));
    context.analysis.spend('words', chunks.length);
    for (const [index, text] of chunks.entries()) {
      if (index > 0) {
        addField(field, words, context);
        field = [];
      }
      if (text) field.push({ value: { ...piece.value, text }, kind: 'unquoted' });
    }
  }
  addField(field, words, context);
}

/** Adds the arguments that a word becomes: braces, `~`, variables and substitutions, splitting, then globs. */
export function expandWord(word: Word, words: Value[], context: Context): void {
  const before = words.length;
  const { doubts } = context.analysis;
  if (word.text.includes('{') && word.parts?.some((part) => part.type === 'BraceExpansion')) {
    for (const text of expandBraces(word, context.analysis)) {
      context.analysis.spend('characters', text.length);
      const { word: choice, source } = parseWord(text);
      if (choice) addFields(choice, words, { ...context, source });
    }
  } else addFields(word, words, context);
  context.analysis.spend('words', words.length - before);
  // `"$@"` hands on each word as sure as it was.
  const parts = partsOf(word, context);
  if (!parts || /^"\$(?:@|\{@\})"$/.test(word.text)) return;
  const isGuess = context.analysis.doubts !== doubts;
  for (let at = before; at < words.length; at++) {
    const value = words[at] as Value;
    if (!isGuess && isExact(value)) continue;
    const isOneWord =
      !word.text.includes('@') && !isMasked(word.text) && parts.every(({ type }) => /Literal|Quoted/.test(type));
    words[at] = { ...(isGuess ? guess(value) : value), isOneWord };
  }
}

export function expandWords(list: readonly Word[], context: Context): Value[] {
  const words: Value[] = [];
  for (const word of list) expandWord(word, words, context);
  return words;
}

/** As on the right of an assignment: one value, with no splitting and no globs. */
export function expandText(word: Word, context: Context): Value {
  const parts = partsOf(word, context);
  if (!parts) return literal(withTilde(word.text, word.value, context));
  const { doubts } = context.analysis;
  const value = valueOfPieces(piecesOf(parts, false, context));
  return context.analysis.doubts === doubts ? value : guess(value);
}

export function expandPattern(word: Word, context: Context): string {
  const parts = partsOf(word, context);
  return parts ? patternOfPieces(piecesOf(parts, false, context)) : word.text;
}

export function expandHereDoc({ body, delimiter, operator }: HereDoc, context: Context): Value {
  const unescaped = (): string => body.text.replace(/\\([$`\\])|\\\n/g, '$1');
  const parts = delimiter?.quoted
    ? undefined
    : (body.parts ??
      (isMasked(body.text)
        ? partsOf({ ...body, type: 'Word', text: body.text, value: unescaped() }, context)
        : undefined));
  const value = parts
    ? valueOfPieces(piecesOf(parts, true, context))
    : literal(delimiter?.quoted ? body.text : unescaped());
  return operator === '<<-' ? { text: value.text.replace(/^\t+/gm, ''), from: value.from } : value;
}
