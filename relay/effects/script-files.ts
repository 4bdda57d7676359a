// Reads the scripts and task files that a call runs. Nothing is run to find out what they do.
import { isWithin } from '../base/paths.ts';
import { UNKNOWN } from '../base/unknown.ts';
import type { Context } from './analysis.ts';
import type { Running } from './invoke.ts';
import { FILE_LIMITS, LimitError } from './limits.ts';
import type { Via } from './step.ts';
import { type Draft, hasMark, plainUnknowns, type Value } from './value.ts';
import type { World } from './world.ts';

export interface ScriptFile {
  /** Absolute, with symlinks resolved. */
  path: string;
  /** With plain line ends. */
  text: string;
  script?: Via['script'];
  /** The call has made the text from this file and from more. */
  isAltered?: boolean;
}

/** Installed dependencies are not the project's code, and are far too much to read. */
const INSTALLED = /\/(?:node_modules|site-packages|dist-packages|\.?venv\/bin|vendor\/(?:bin|bundle))\//;
const SYSTEM = /^\/(?:usr|s?bin|etc|opt|nix|snap|System|Library|Applications|home\/linuxbrew)\//;
/** In the home folder: the user's startup files, and what version managers install. */
const USERS_OWN =
  /^\/(?:\.(?:(?:bash_|z)?profile|bashrc|zshrc|zshenv)$|\.(?:nvm|fnm|volta|asdf|rvm|rbenv|pyenv|sdkman|cargo|bun|deno|ghcup|opam|oh-my-zsh|local\/share\/(?:mise|pnpm|uv))\/|\.?(?:ana|mini|micro)(?:conda|forge|mamba)\d?\/)/;

function isInstalled(path: string, { roots, home }: World): boolean {
  if (INSTALLED.test(path)) return true;
  if (isWithin(path, home)) return USERS_OWN.test(path.slice(home.length));
  return SYSTEM.test(path) && !roots.some((root) => isWithin(path, root));
}

const SETTINGS_FILE = /(?:\/\.env(?:\.\w+)*(?<!\.sh)|\.env|\/\.envrc)$/;
const SETTING = /^([ \t]*(?:export[ \t]+)?\w+=)("[^"`]*"|'[^']*'|[^\s`;]*)(?=\s|$)/gm;

/** The values in a `.env` are secrets, and must not reach a refusal or a journal by way of a later command. */
const withoutSettings = (text: string): string =>
  text.replace(SETTING, (whole, name, value) =>
    value.includes('$(') ? whole : name + UNKNOWN + value.replace(/[^\n]/g, ''),
  );

/** The whole lines within the limit of a text file that is too long, or that holds control characters. */
function startOf(path: string, { disk }: World): string | undefined {
  // This is how a shell tells a binary.
  if (/^[^\n]*\0/.test(disk.readStart?.(path, 80) ?? '\0')) return undefined;
  const text = disk.readStart?.(path, FILE_LIMITS.bytes) ?? '';
  const isCut = Buffer.byteLength(text) > FILE_LIMITS.bytes - 4;
  // Any other file was left unread because the call has had its share of files.
  if (!isCut && !hasMark(text)) return undefined;
  const lines = text.slice(0, (isCut && text.lastIndexOf('\n') + 1) || undefined).replaceAll('\r\n', '\n');
  return plainUnknowns(lines.replaceAll(UNKNOWN, '')).replaceAll(UNKNOWN, '\ufffd');
}

type Reader = Pick<Running, 'builder' | 'context'>;

/** With `mayBePart`, a file past the size limit gives its start, and the step is opaque for the rest. */
function textOnDisk(path: string, { builder, context: { analysis } }: Reader, mayBePart: boolean): string | undefined {
  const isRead = !isInstalled(path, analysis.world);
  const whole = isRead ? analysis.files.textOnDisk(path) : undefined;
  if (whole === undefined) builder.step.opaque ??= 'file';
  const text = whole ?? (isRead && mayBePart ? startOf(path, analysis.world) : undefined);
  return text && SETTINGS_FILE.test(path) ? withoutSettings(text) : text;
}

function textOfDraft(draft: Draft, running: Reader, mayBePart: boolean): string | undefined {
  let text = '';
  for (const part of draft) {
    if (typeof part === 'string') text += part;
    else if ('file' in part) text += textOnDisk(part.file, running, mayBePart) ?? '';
    else {
      const edited = text.length > FILE_LIMITS.bytes ? undefined : part.edit(text);
      if (edited === undefined) running.builder.step.opaque ??= 'file';
      text = edited ?? text;
    }
  }
  return text || undefined;
}

/** The file behind code that comes by a pipe, a redirect or a substitution, as in `cat FILE | sh`. */
export function scriptBehind({ draft = [] }: Value, running: Running, mayBePart: boolean): ScriptFile | undefined {
  const [path] = draft.flatMap((part) => (typeof part === 'object' && 'file' in part ? part.file : []));
  const text = path && textOfDraft(draft, running, mayBePart);
  return path && text ? { path, text, isAltered: draft.length > 1 } : undefined;
}

/**
 * The text of a file, as an earlier step of the call left it or else as it is on disk.
 * A file that is there but cannot be read, such as a binary, a FIFO or a very large one, makes the step opaque.
 */
export function readScriptFile(spelt: string, running: Reader, mayBePart = false): ScriptFile | undefined {
  const { builder, context } = running;
  if (context.scope.elsewhere || hasMark(spelt)) return undefined;
  const { real: path, kind } = builder.look(spelt);
  const saved = builder.saved(path);
  if (saved === undefined && (kind === undefined || kind === 'directory')) return undefined;
  const text = saved?.draft
    ? textOfDraft(saved.draft, running, mayBePart)
    : (saved?.text ?? textOnDisk(path, running, mayBePart));
  return text === undefined ? undefined : { path, text };
}

/** A command that a script was given, and only passes on, is the code of whoever gave it. */
export function asCodeOfGiver<Result>({ givenAt }: Value, { analysis }: Context, work: () => Result): Result {
  const { origin } = analysis;
  if (!origin || givenAt === undefined || givenAt >= origin.via.length) return work();
  const via = origin.via.map((file, index): Via => (index < givenAt ? file : { ...file, onlyPassesOn: true }));
  return analysis.from({ ...origin, via }, work);
}

/**
 * Does the work as code of that file, so that its steps show how they were reached.
 * Past a limit, the steps found so far stand and the step that ran the file is opaque.
 */
export function inScriptFile<Result>(
  file: ScriptFile,
  running: Pick<Running, 'builder' | 'context'>,
  work: () => Result,
): Result | undefined {
  const { analysis } = running.context;
  const { step } = running.builder;
  try {
    if (analysis.via.length < FILE_LIMITS.depth) return analysis.inFile(file, step.text, work);
  } catch (error) {
    if (!(error instanceof LimitError)) throw error;
  }
  step.opaque = 'file';
  return undefined;
}
