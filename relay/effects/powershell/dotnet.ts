// The usual .NET calls on files, paths, text, processes and the web. Any other that may have effects is unknown code.
import { posix } from 'node:path';
import { UNKNOWN } from '../../base/unknown.ts';
import { EMPTY, hasMark, join, literal, NAME, NONE, UNKNOWN_VALUE, type Value } from '../value.ts';
import { environmentVariable, expandWildcards } from '../windows/paths.ts';
import { findBeneath, look, runAs, type Site, writeFiles } from '../windows/site.ts';
import { fullPath, literalPaths, nameOf } from './cmdlets/files.ts';
import { closureText, filterItems, withEach } from './cmdlets/pipeline.ts';
import { startProgram, stopProcesses } from './cmdlets/processes.ts';
import { request } from './cmdlets/web.ts';
import { outputLines } from './command.ts';
import { callClosure } from './control.ts';
import {
  asFile,
  assignVariable,
  asText,
  type Item,
  type Items,
  isTrue,
  type Shell,
  truth,
  unknownFrom,
} from './item.ts';
import { invokeItem } from './run.ts';

const WITHOUT_EFFECTS =
  /^(?:math|string|char|convert|regex|guid|uri|version|datetime\w*|timespan|u?int\d*|long|double|decimal|bool|byte|array|enum|console|environment|bitconverter|random|path|stopwatch|parser|\w*encoding|\w*builder|(?:ps\w*)?object|hashtable|\w*exception)(?:\[\])?$/;
const HARMLESS_METHOD =
  /^(?:get|to|is|has|contains|starts|ends|index|lastindex|trim|pad|sub|split|add|append|remove(?:at)?$|clear|close|dispose|flush|exists|equals|compare|read|write|match|peek|push|pop|enqueue|dequeue|wait|stop|insert|sort|keys)/;

const shortName = (type: string): string =>
  type.startsWith('collections.') ? 'list' : type.slice(type.lastIndexOf('.') + 1);

function unread({ text, context }: Site, ...sources: Items[]): Items {
  context.analysis.open(text, context.scope).step.opaque = 'code';
  return unknownFrom(...sources);
}

function fileProperty(item: Item, name: string, shell: Shell): Items {
  const { text, from } = item;
  const base = nameOf(text);
  const extension = posix.extname(base);
  if (/^(?:fullname|path|providerpath|pspath|source|definition|current\w+|allusers\w+)$/.test(name)) return [item];
  if (/^(?:parent|directory|directoryname|psparentpath)$/.test(name))
    return [asFile({ text: text === UNKNOWN ? text : posix.dirname(text), from })];
  if (name === 'name' || name === 'pschildname') return [{ text: base, from }];
  if (name === 'basename') return [{ text: base.slice(0, base.length - extension.length), from }];
  if (name === 'extension')
    return [{ text: hasMark(base) && !extension ? NAME : base.replace(/^[^.]*$|^.*(?=\.)/s, ''), from }];
  const kind = name === 'psiscontainer' ? look({ text, context: shell.context }, text).kind : undefined;
  return kind ? truth(kind === 'directory') : unknownFrom([item]);
}

export function readProperty(items: Items, name: string, shell: Shell): Items {
  if (name === 'count' || name === 'length')
    return items[0]?.properties?.get(name) ?? [{ ...literal(NAME), type: 'int' }];
  return items.flatMap((item): Items => {
    if (item.properties)
      return (
        item.properties.get(name) ?? (name === 'values' ? [...item.properties.values()].flat() : unknownFrom([item]))
      );
    if (item.type === 'file') return fileProperty(item, name, shell);
    if (item.type === 'type' && name === 'currentdirectory') return [literal(shell.context.scope.cwd)];
    if (item.type === 'type' && item.text.endsWith('encoding')) return [{ ...literal(name), type: 'encoding' }];
    if (item.type === 'type' && name === 'directoryseparatorchar') return [literal('/')];
    if (item.type === 'type' && item.text.startsWith('io.')) return [literal(name)];
    if (item.type === 'process' || item.type === 'guid' || item.type === 'datetime' || name === 'ispresent')
      return [item];
    return item.type === 'type' && item.text === 'datetime'
      ? [{ ...literal(NAME), type: 'datetime' }]
      : unknownFrom([item]);
  });
}

export function construct(type: string, args: readonly Items[], site?: Site): Items {
  const name = shortName(type);
  const [first = NONE] = args;
  if (name === 'fileinfo' || name === 'directoryinfo') return first.map(asFile);
  if (name === 'list') return /dictionary|table/.test(type) ? unknownFrom() : first;
  if (name === 'uri') return first;
  const method = { streamreader: 'opentext', streamwriter: 'createtext', filestream: 'open' }[name];
  if (site && typeof method === 'string' && first[0]?.text !== UNKNOWN) return fileCall(method, args, site) ?? NONE;
  if (site && !WITHOUT_EFFECTS.test(name) && !/^(?:webclient|httpclient)$/.test(name)) unread(site);
  return [{ text: UNKNOWN, from: asText(args.flat()).from, type: name }];
}

/** The methods of File, Directory and ZipFile. Those of a file's own object are the same, with it as the first argument. */
function fileCall(
  method: string,
  [first, second = NONE, third = NONE]: readonly Items[],
  site: Site,
): Items | undefined {
  const paths = literalPaths(first, site);
  const others = (): Value[] => literalPaths(second, site);
  const done = (...words: (Value | string)[]): Items => unknownFrom([runAs(site, words)]);
  const isReadOnly =
    method === 'open' &&
    (/^read$/i.test(asText(third).text) || (third.length === 0 && /^open$/i.test(asText(second).text)));
  if (isReadOnly || /^(?:read|openread|opentext)/.test(method))
    return outputLines(runAs(site, ['cat', '--', ...paths]));
  if (/^(?:write|append|create$|createtext|open)/.test(method)) {
    writeFiles(site, paths, /all/.test(method) ? asText(second, '\n') : UNKNOWN_VALUE, method.startsWith('append'));
    return unknownFrom();
  }
  if (/^(?:get|enumerate)(?:files|directories|filesystem\w+)$/.test(method)) {
    const pattern = asText(second).text || '*';
    const found = paths.flatMap(({ text }) =>
      third.length > 0
        ? findBeneath(site, text, [pattern])
        : expandWildcards(literal(`${text}/${pattern}`), site.context, true),
    );
    return found.map(({ text }) => fullPath(literal(text), site));
  }
  switch (method) {
    case 'delete':
    case 'deletefile':
      return done('rm', ...(method === 'delete' && isTrue(second) !== false ? ['-r'] : []), '--', ...paths);
    case 'deletedirectory':
      return done('rm', '-r', '--', ...paths);
    case 'copy':
    case 'copyto':
      return done('cp', '--', ...paths, ...others());
    case 'move':
    case 'moveto':
    case 'replace':
      return done('mv', '--', ...paths, ...others());
    case 'createdirectory':
      done('mkdir', '-p', '--', ...paths);
      return paths.map((path) => fullPath(path, site));
    case 'createfromdirectory':
      return done('zip', '-r', ...others(), ...paths);
    case 'extracttodirectory':
      return done('unzip', ...paths, '-d', ...others());
    case 'getcurrentdirectory':
      return [literal(site.context.scope.cwd)];
    default:
      return /^set(?:attributes|unixfilemode|\w+time)/.test(method) ? done('chattr', '=', ...paths) : undefined;
  }
}

function staticCall(type: string, method: string, args: readonly Items[], site: Site, shell: Shell): Items {
  const name = shortName(type);
  const [first = NONE, second = NONE] = args;
  const { text, from } = asText(first);
  const [temp] = site.context.analysis.world.tempDirs;
  if (method === 'new') return construct(type, args, site);
  if (/^(?:file|directory|zipfile|filesystem)$/.test(name))
    return fileCall(method, args, site) ?? (/^(?:get|exists)/.test(method) ? unknownFrom() : unread(site));
  switch (`${name}.${method}`) {
    case 'path.combine':
    case 'path.join':
      return [
        join(
          args.flat().slice(
            method === 'join'
              ? 0
              : Math.max(
                  0,
                  args.flat().findLastIndex((part) => /^(?:[\\/]|[a-z]:)/i.test(part.text)),
                ),
          ),
          '/',
        ),
      ];
    case 'path.getfullpath':
      return literalPaths(first, site).map((path) => fullPath(path, site));
    case 'path.getdirectoryname':
    case 'path.getfilename':
    case 'path.getfilenamewithoutextension':
      return readProperty(
        literalPaths(first, site).map(asFile),
        { getdirectoryname: 'parent', getfilename: 'name' }[method] ?? 'basename',
        shell,
      );
    case 'path.gettemppath':
      return [literal(`${temp}/`)];
    case 'path.gettempfilename':
      return [literal(`${temp}/${NAME}`)];
    case 'path.getrandomfilename':
    case 'guid.newguid':
      return [{ ...literal(NAME), type: 'guid' }];
    case 'environment.getenvironmentvariable':
      return [environmentVariable(text, site.context)];
    case 'environment.setenvironmentvariable':
      assignVariable(`env:${text}`, second, shell);
      return NONE;
    case 'environment.getfolderpath': {
      const { home } = site.context.analysis.world;
      return [
        literal(
          /^userprofile$/i.test(text) ? home : /^\w+$/.test(text) ? `${home}/${text.replace(/^my/i, '')}` : UNKNOWN,
        ),
      ];
    }
    case 'convert.frombase64string':
      return [{ text, from, type: 'base64' }];
    case 'string.join':
      return [asText(args.slice(1).flat(), text.slice(0, 64))];
    case 'string.concat':
      return [asText(args.flat(), '')];
    case 'scriptblock.create':
      return [{ text, from, type: 'code' }];
    case 'process.start':
      startProgram(site, first, args.slice(1).flat());
      return unknownFrom();
    case 'webrequest.create':
    case 'httpwebrequest.create':
      return request(site, first);
    default:
      return WITHOUT_EFFECTS.test(name) || name === 'list' ? unknownFrom(...args) : unread(site, ...args);
  }
}

/** WebClient's and HttpClient's methods are known by name, since their object is often out of sight. */
function webCall(method: string, [url = NONE, ...rest]: readonly Items[], site: Site): Items | undefined {
  const [file = EMPTY] = literalPaths(rest.at(-1), site);
  if (method.startsWith('downloadfile')) return request(site, url, ['-o', file]);
  if (method.startsWith('uploadfile')) return request(site, url, ['-T', file]);
  const isRequest =
    /^(?:(?:download|upload)(?:string|data|values)|(?:get(?:string|bytearray|stream)?|post|put|patch|delete)async$)/.test(
      method,
    );
  return isRequest
    ? request(site, url, method === 'deleteasync' ? ['-X', 'DELETE'] : NONE, asText(rest.flat()))
    : undefined;
}

function textCall(
  { text, from }: Item,
  method: string,
  [first = NONE, second = NONE]: readonly Items[],
): Items | undefined {
  const [a, b] = [asText(first).text, asText(second).text];
  if (method === 'tostring') return [{ text, from }];
  if (method === 'tolower' || method === 'toupper')
    return [{ text: method === 'tolower' ? text.toLowerCase() : text.toUpperCase(), from }];
  if (/^trim(?:end|start)?$/.test(method) && /^[\\/\s]*$/.test(a)) return [{ text: text.trim(), from }];
  if (hasMark(a) || a === '' || text.length * (b.length + 1) > 1_000_000) return undefined;
  if (method === 'replace') return [{ text: text.replaceAll(a, () => b), from }];
  if (hasMark(text)) return undefined;
  if (method === 'split') return text.split(a).map((piece) => ({ text: piece, from }));
  if (method === 'endswith' || method === 'startswith')
    return second.length > 0 ? undefined : truth(method === 'endswith' ? text.endsWith(a) : text.startsWith(a));
  return undefined;
}

export function callMember(target: Items, method: string, args: readonly Items[], site: Site, shell: Shell): Items {
  const block = args[0]?.[0]?.closure;
  if (block && method === 'foreach') return withEach(target, shell, () => callClosure(block, shell));
  if (block && method === 'where')
    return filterItems(target, closureText(block), () => callClosure(block, shell), site, shell);
  return target.flatMap((item): Items => {
    site.context.analysis.spend('expansion', item.text.length);
    if (item.type === 'type') return staticCall(item.text, method, args, site, shell);
    if (/^invoke/.test(method) && (item.closure || item.type === 'code'))
      return invokeItem(item, { args: args.map((items) => ({ items })), hasOwnScope: true }, site, shell);
    if (method === 'kill') return stopProcesses(site, [item]) ?? NONE;
    if (item.type === 'datetime' || item.type === 'guid') return [item];
    const [bytes] = args[0] ?? NONE;
    if (item.type === 'encoding' && method === 'getstring' && bytes?.type === 'base64' && !hasMark(bytes.text))
      return [
        {
          text: Buffer.from(bytes.text, 'base64').toString(item.text === 'unicode' ? 'utf16le' : 'utf8'),
          from: bytes.from,
        },
      ];
    const isFile = item.type === 'file' || /^(?:delete|moveto)$/.test(method);
    const known =
      textCall(item, method, args) ??
      webCall(method, args, site) ??
      (isFile && method !== 'replace' ? fileCall(method, [[item], ...args], site) : undefined);
    return (
      known ??
      (HARMLESS_METHOD.test(method) || method === 'replace'
        ? unknownFrom([item], ...args)
        : unread(site, [item], ...args))
    );
  });
}
