// Filters that turn known text into other known text, so that a command hidden behind one is still read.
import type { Running } from './invoke.ts';
import { LIMITS } from './limits.ts';
import { unescapeText } from './shell/printf.ts';
import { hasMark } from './value.ts';

/** Undefined when the output cannot be worked out. */
export type Decoder = (text: string, running: Running) => string | undefined;

/** Pipes carry text here, so compressed bytes are unpacked at once, and the `gunzip` that follows hands them on. */
function asText(bytes: Buffer): string | undefined {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes.toString();
  try {
    return process.getBuiltinModule('node:zlib').gunzipSync(bytes, { maxOutputLength: LIMITS.characters }).toString();
  } catch {
    return undefined;
  }
}

const fromBase64 = (text: string): string | undefined => asText(Buffer.from(text, 'base64'));
const fromHex = (text: string): string | undefined => asText(Buffer.from(text.replace(/0x|[^\da-f]/gi, ''), 'hex'));

function fromBase32(text: string): string | undefined {
  const digits = [...text.toUpperCase().replace(/[^A-Z2-7]/g, '')];
  const bits = digits.map((digit) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(digit).toString(2).padStart(5, '0'));
  return asText(Buffer.from((bits.join('').match(/.{8}/g) ?? []).map((byte) => Number.parseInt(byte, 2))));
}

const decodes = ({ parsed }: Running): boolean => parsed.hasAny(['-d', '-D', '--decode', '--decompress']);
const toBase64 = (text: string): string => `${Buffer.from(text).toString('base64')}\n`;
const base64: Decoder = (text, running) => (decodes(running) ? fromBase64(text) : toBase64(text));

const xxd: Decoder = (text, { run }) => {
  const flags = run.args.filter((word) => word[0] === '-').join('');
  if (!flags.includes('-r')) return flags.includes('-p') ? `${Buffer.from(text).toString('hex')}\n` : undefined;
  return fromHex(/-r?p/.test(flags) ? text : text.replace(/^[\da-f]+: ?| {2}.*/gim, ''));
};

const CLASSES: Readonly<Record<string, string>> = {
  upper: 'A-Z',
  lower: 'a-z',
  digit: '0-9',
  space: ' \t\n\r',
  blank: ' \t',
};

/** The characters of one of tr's sets. */
function charactersOf(set: string): string[] | undefined {
  const plain = unescapeText(set.replace(/\[:(\w+):\]/g, (all, name: string) => CLASSES[name] ?? all));
  if (hasMark(plain) || plain.length > 256 || /\[[:=]|\*\d*\]/.test(plain)) return undefined;
  return [
    ...plain.replace(/([ -~])-([ -~])/g, (_, low: string, high: string) => {
      const length = Math.max(0, high.charCodeAt(0) - low.charCodeAt(0) + 1);
      return Array.from({ length }, (_unused, index) => String.fromCharCode(low.charCodeAt(0) + index)).join('');
    }),
  ];
}

const tr: Decoder = (text, { run: { args } }) => {
  const deletes = args[0] === '-d';
  const [from, to] = args.slice(deletes ? 1 : 0).map(charactersOf);
  if (args.length !== 2 || !from || (!deletes && (!to || /^-./.test(args[0] ?? '')))) return undefined;
  const changes = new Map(from.map((character, index) => [character, to?.[index] ?? to?.at(-1) ?? '']));
  return [...text].map((character) => changes.get(character) ?? character).join('');
};

/** Only one substitution of plain text. */
const sed: Decoder = (text, { run: { args } }) => {
  const [script = '', ...others] = args.filter((word) => word !== '-e');
  const [, , before, after = '', flag] = /^s([/|#,])([\w @%=:-]+)\1([\w @%=:.~-]*)\1(g?)$/.exec(script) ?? [];
  if (!before || others.length > 0 || text.length * after.length > LIMITS.expansion) return undefined;
  return text.replace(/.+/g, (line) => (flag ? line.replaceAll(before, after) : line.replace(before, after)));
};

const unpack: Decoder = (text, { operands }) => (operands.length === 0 ? text : undefined);

export const decoders = new Map<string, Decoder>([
  ['base64', base64],
  ['gbase64', base64],
  ['base32', (text, running) => (decodes(running) ? fromBase32(text) : undefined)],
  [
    'basenc',
    (text, running) => {
      const decode = running.has('--base16') ? fromHex : running.has('--base32') ? fromBase32 : fromBase64;
      return decodes(running) ? decode(text) : undefined;
    },
  ],
  [
    'openssl',
    (text, running) => {
      const isBase64 = /^(?:base64|enc)(?: -(?:d|e|a|A|base64|(?:in|out) \S+))*$/.test(running.run.args.join(' '));
      return isBase64 ? base64(text, running) : undefined;
    },
  ],
  ['xxd', xxd],
  ['rev', (text) => text.replace(/.+/g, (line) => [...line].reverse().join(''))],
  ['tr', tr],
  ['sed', sed],
  ...['gzip', 'gunzip', 'zcat', 'gzcat'].map((name) => [name, unpack] as const),
]);
