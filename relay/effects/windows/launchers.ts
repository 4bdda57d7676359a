// The programs that start PowerShell, cmd or WSL, and scripts that are run by their path.

import { UNKNOWN } from '../../base/unknown.ts';
import { childContext, type Running, runChild } from '../invoke.ts';
import { findParameter, type Given, parameterSpecs } from '../powershell/binding.ts';
import { asText, type Item, type Items, truth } from '../powershell/item.ts';
import { newShell, runGiven, runScript } from '../powershell/run.ts';
import { noteShown } from '../powershell/shown.ts';
import { runShellCode } from '../run-code.ts';
import { readScriptFile } from '../script-files.ts';
import { EMPTY, hasMark, join, literal, UNKNOWN_VALUE, type Value } from '../value.ts';
import { runBatchFile, runCmdCode } from './cmd.ts';
import { windowsTool } from './cmd-commands.ts';
import { localPath } from './paths.ts';
import { changeFolder } from './site.ts';

const PWSH_OPTIONS = `Command|c File|f EncodedCommand|e|ec= ExecutionPolicy|ex|ep= WindowStyle|w= WorkingDirectory|wd= CommandWithArgs|cwa=
  InputFormat|if= OutputFormat|o|of= ConfigurationName= ConfigurationFile= CustomPipeName= SettingsFile= EncodedArguments|ea= PSConsoleFile= Version|v Help|h|? Interactive|i`;

function printed(items: Items, { context }: Running): Value {
  if (!context.captured) noteShown(items);
  return asText(items, '\n');
}

function scriptArgument(word: Value): Given {
  const [, flag, value] = /^(-[a-z_]\w*)(?::(.*))?$/is.exec(word.text) ?? [];
  if (!flag) return { items: [word], isUncertain: word.text === UNKNOWN };
  if (value === undefined) return { flag };
  return { flag, items: /^\$?(?:true|false)$/i.test(value) ? truth(/true/i.test(value)) : [literal(value)] };
}

function runPowerShellFile(
  file: Value,
  args: readonly Value[],
  running: Running,
  context = childContext(running),
): Value {
  const site = { text: running.builder.step.text, context };
  return printed(runScript(file.text, { args: args.map(scriptArgument) }, site, newShell(context), running), running);
}

function powershell(running: Running): Value {
  const { args, program, builder } = running;
  const { stdin } = running.context;
  const context = childContext(running, EMPTY);
  const specs = parameterSpecs(PWSH_OPTIONS);
  const run = (code: Value, rest: readonly Value[] = []): Value => {
    builder.give(code.text);
    const input = code === stdin || stdin.text === '' ? undefined : [stdin];
    return printed(runGiven(code, running, newShell(context), { args: rest.map(scriptArgument), input }), running);
  };
  const command = (words: readonly Item[]): Value =>
    words[0]?.closure ? run(words[0]) : run(words[0]?.text === '-' ? stdin : join(words, ' '));
  const file = ([name = EMPTY, ...rest]: readonly Value[]): Value =>
    name.text === '-' || name.text === '/dev/stdin'
      ? run(stdin)
      : name.stream
        ? run(name.stream)
        : runPowerShellFile(name, rest, running, context);
  for (let at = 0; at < args.length; at++) {
    const flag = /^(?:--?|\/)([a-z?]+)$/i.exec((args[at] as Value).text)?.[1];
    // Windows PowerShell takes bare words for a command, and its successor for a file.
    if (!flag)
      return program.toLowerCase() === 'powershell' && args[at]?.text !== '-'
        ? command(args.slice(at))
        : file(args.slice(at));
    const spec = findParameter(`-${flag}`, specs);
    const value = spec && !spec.isSwitch ? (args[++at] ?? EMPTY) : EMPTY;
    switch (spec?.names[0]) {
      case 'command':
        return command(args.slice(at + 1));
      case 'file':
        return file(args.slice(at + 1));
      case 'commandwithargs':
        return run(value, args.slice(at + 1));
      case 'encodedcommand':
        return run({
          text: hasMark(value.text) ? UNKNOWN : Buffer.from(value.text, 'base64').toString('utf16le'),
          from: value.from,
        });
      case 'workingdirectory':
        changeFolder({ text: '', context }, localPath(value.text, context));
        break;
      case 'version':
      case 'help':
        if (!/^\d/.test(args[++at]?.text ?? '')) return UNKNOWN_VALUE;
        break;
      default:
    }
  }
  return run(stdin);
}

function cmd(running: Running): Value {
  const { args, context } = running;
  // Git Bash needs `//c`, and cmd itself needs no space after it.
  const at = args.findIndex(({ text }) => /^(?:\/[a-z](?::\w+)?)*?\/{1,2}[ckr]/i.test(text));
  const first = args[at];
  if (!first) return runCmdCode(context.stdin, running, childContext(running, EMPTY));
  const words = [{ ...first, text: first.text.replace(/^.*?\/[ckr]/is, '') }, ...args.slice(at + 1)].filter(
    ({ text }, index) => index > 0 || text !== '',
  );
  const needsQuotes = ({ text }: Value, index: number): boolean =>
    /^[^"]*\s[^"]*$|^$/.test(text) && (index > 0 || /^[a-z]:\\[^&|]*\.(?:exe|cmd|bat)$/i.test(text));
  const line = join(
    words.map((word, index) => (needsQuotes(word, index) ? { ...word, text: `"${word.text}"` } : word)),
    ' ',
  );
  return runCmdCode(line, running, childContext(running));
}

/** WSL shares the project's files, so what it runs is judged as if it ran here. */
function wsl(running: Running): Value {
  const { args } = running;
  const context = childContext(running);
  let at = 0;
  for (; /^[-~]/.test(args[at]?.text ?? ''); at++) {
    const option = (args[at] as Value).text;
    if (option === '-e' || option === '--exec') return runChild(args.slice(at + 1), context);
    if (option === '--cd' || option === '~')
      changeFolder({ text: '', context }, localPath(option === '~' ? option : (args[++at]?.text ?? UNKNOWN), context));
    else if (/^(?:-[du]|--distribution|--user|--shell-type)$/.test(option)) at++;
    else if (option === '--unregister') return runChild([literal('wipefs'), literal('-a'), UNKNOWN_VALUE], context);
    else if (option !== '--' && option !== '--system') return UNKNOWN_VALUE;
  }
  const words = args.slice(at);
  if (words.length === 0) return runShellCode(running.context.stdin, running, { ...context, stdin: EMPTY });
  // The words go to the default shell as one line, in which only those with spaces are quoted.
  const quoted = words.map((word, index) =>
    index > 0 && /\s|^$/.test(word.text) ? { ...word, text: `'${word.text.replaceAll("'", "'\\''")}'` } : word,
  );
  return runShellCode(join(quoted, ' '), running, context);
}

export function windowsProgram(running: Running): Value {
  const program = running.program.toLowerCase();
  if (/^(?:pwsh|powershell)/.test(program)) return powershell(running);
  return program === 'cmd' ? cmd(running) : program === 'wsl' ? wsl(running) : windowsTool(running);
}

/** Undefined for a file that is neither a batch file nor PowerShell, by its name or its first line. */
export function runWindowsScript(file: Value, running: Running): Value | undefined {
  const isBatch = /\.(?:bat|cmd)$/i.test(file.text);
  const text = readScriptFile(file.text, running)?.text;
  if (text === undefined) return undefined;
  if (isBatch) return runBatchFile(file, running.args, running, childContext(running));
  const isPowerShell = /\.ps1$/i.test(file.text) || /^#!.*\b(?:pwsh|powershell)\b/.test(text.slice(0, 256));
  return isPowerShell ? runPowerShellFile(file, running.args, running) : undefined;
}
