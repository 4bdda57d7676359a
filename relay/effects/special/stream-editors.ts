import { endOfQuoted, tokenise } from '../code/tokens.ts';
import { noteSedEdit } from '../drafts.ts';
import { childContext, type Running, withRole } from '../invoke.ts';
import { runShellCode } from '../run-code.ts';
import { literal, type Value } from '../value.ts';

/** Follows a sed script far enough to find its `r FILE` and `w FILE` commands. */
function sedFiles(script: string, { builder }: Running): void {
  for (let at = 0; at < script.length; at++) {
    const command = script.charAt(at);
    if (command === '/') at = endOfQuoted(script, at + 1, '/');
    else if (command === '\\') at = endOfQuoted(script, at + 2, script.charAt(at + 1));
    else if (command === 's' || command === 'y') {
      const delimiter = script.charAt(at + 1);
      at = endOfQuoted(script, endOfQuoted(script, at + 2, delimiter) + 1, delimiter);
      while (/[gpiImMe\d]/.test(script.charAt(at + 1))) at++;
    } else if (':btT'.includes(command)) {
      while (at < script.length && !';\n'.includes(script.charAt(at))) at++;
    } else if ('aic#rRwW'.includes(command)) {
      const end = endOfQuoted(script, at + 1, '\n');
      const path = script[at + 1] === ' ' ? script.slice(at + 1, end).trim() : '';
      if (command === 'r' || command === 'R') builder.read(path);
      if (command === 'w' || command === 'W') builder.write(path);
      at = end;
    }
  }
}

function useFiles(files: readonly Value[], inPlace: boolean, { builder }: Running): void {
  for (const { text } of files) {
    if (text === '-') continue;
    if (inPlace) builder.edit(text);
    else builder.read(text);
  }
}

export function sed(running: Running): void {
  const { has, values, args, builder } = running;
  // BSD's -i takes its suffix as the next word: `sed -i '' ...`, `sed -i .bak ...`.
  const suffix = args.find(
    (word, index) => /^-[a-zA-Z]*[iI]$/.test(args[index - 1]?.text ?? '') && /^(?:\.\w+|~)?$/.test(word.text),
  );
  const hasScript = has('-e') || has('-f');
  const isSuffix = suffix && running.operands.length > 1 && suffix === running.operands[0];
  const operands = running.operands.slice(isSuffix ? 1 : 0);
  const scripts = hasScript ? values('-e') : [operands[0]?.text ?? ''];
  for (const script of scripts) {
    sedFiles(script, running);
    if (has('-i')) builder.give(script);
  }
  const files = operands.slice(hasScript ? 0 : 1);
  useFiles(files, has('-i'), running);
  if (has('-i')) for (const file of files) for (const script of scripts.slice(0, 8)) noteSedEdit(file, script, running);
}

/** Finds `print > "file"`, `getline < "file"` and `system("command")`. */
function awkFiles(program: string, running: Running): void {
  if (!/[<>]|system/.test(program)) return;
  const tokens = tokenise(program, 'awk');
  let statement = '';
  for (const [index, { kind, text }] of tokens.entries()) {
    const previous = tokens[index - 1]?.text;
    if (kind === 'name' && /^(?:printf?|getline)$/.test(text)) statement = text;
    else if (kind === 'symbol' && ';{}\n'.includes(text)) statement = '';
    if (kind !== 'string') continue;
    if (previous === '>' && statement.startsWith('print') && !/^[)?]$/.test(tokens[index + 1]?.text ?? ''))
      running.builder.write(text);
    else if (previous === '<' && statement === 'getline') running.builder.read(text);
    else if (tokens[index - 2]?.text === 'system' && tokens[index + 1]?.text === ')') {
      runShellCode(literal(text), running, childContext(running));
    }
  }
}

export function awk(running: Running): void {
  const { operands, values, has } = running;
  const hasProgram = has('-f') || has('-e');
  for (const { text } of hasProgram ? withRole(running, 'code') : operands.slice(0, 1)) awkFiles(text, running);
  const files = operands.slice(hasProgram ? 0 : 1).filter(({ text }) => !/^\w+=/.test(text));
  useFiles(files, values('-i').includes('inplace'), running);
}
