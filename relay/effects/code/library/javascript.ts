// The libraries of Node, Bun and Deno and the usual packages, as far as they lead to an effect.
import { posix } from 'node:path';
import { UNKNOWN } from '../../../base/unknown.ts';
import { normalise } from '../../files.ts';
import { baseName, EVERY, hasMark, NAME, NONE } from '../../value.ts';
import { parentOf } from '../members.ts';
import { joinPaths } from '../operators.ts';
import {
  bag,
  either,
  forEachChoice,
  foreign,
  itemsOf,
  knownText,
  list,
  NULL,
  pathThing,
  SOMETHING,
  sourcesOf,
  type Thing,
  text,
  textOf,
  unknownFrom,
} from '../things.ts';
import {
  asValue,
  type Call,
  createLibrary,
  type Handler,
  type Handlers,
  isOn,
  type Library,
  option,
  type Values,
} from './call.ts';
import { nodeArguments } from './command-lines.ts';
import { common, copied, first, getVariable, mapped, search, shellQuoted } from './common.ts';
import * as files from './files.ts';
import { asLine, finished, requests, start, wordsOf } from './processes.ts';
import { services } from './services.ts';

const { onPath, pathOf } = files;

/** Node hands a result to a callback, after the place for an error. */
const withCallback =
  (handler: Handler): Handler =>
  (call) => {
    const result = handler(call) ?? undefined;
    const last = call.args.at(-1);
    if (result && last?.kind === 'function')
      call.machine.paths.perhaps(() => call.machine.call(last, [SOMETHING, result, SOMETHING]));
    return result;
  };

function url(address: string): Thing {
  const isFile = address.startsWith('file://');
  const fields = { href: text(address), ...(isFile && { pathname: text(address.slice('file://'.length)) }) };
  const host = hasMark(address) ? undefined : URL.parse(address)?.hostname;
  return bag(Object.entries(host ? { ...fields, hostname: text(host) } : fields), true);
}

function matches(call: Call): Thing {
  const folder = pathOf(option(call, 'cwd') ?? text('.'));
  const patterns = (call.args[0]?.kind === 'list' ? call.args[0].items : [call.args[0]]).map(textOf);
  const ignored = option(call, 'ignore') ?? list([]);
  const exclusions = [
    ...patterns.filter((one) => one[0] === '!').map((one) => one.slice(1)),
    ...(ignored.kind === 'list' ? ignored.items : [ignored]).map(textOf),
  ];
  const isExcluded = (path: string): boolean =>
    exclusions.some((one) => call.machine.truth(files.matchesPattern(path, one.replaceAll('**/', '*'))) === true);
  const found = patterns
    .filter((one) => one[0] !== '!')
    .flatMap((pattern) => files.glob(call.process, pattern, folder));
  return list(
    found
      .filter((path) => !isExcluded(path))
      .map((path) => text(isOn(call, 'absolute') ? call.process.absolute(joinPaths([folder, path])) : path)),
    true,
  );
}

const paths: Handlers = {
  'path.join': ({ args }) => {
    const joined = args.map(pathOf).filter(Boolean).join('/');
    return text(hasMark(joined) ? joined : posix.normalize(joined));
  },
  'path.resolve': ({ args, process }) => text(normalise(process.absolute(joinPaths(args.map(pathOf))))),
  'path.normalize fs.realpath url.fileURLToPath path.fromFileUrl Bun.fileURLToPath Deno.realPath': onPath((path) =>
    text(path),
  ),
  'path.dirname': onPath((path) => text(parentOf(path))),
  'path.basename': onPath((path, { args: [, suffix] }) => text(posix.basename(path, suffix && textOf(suffix)))),
  'path.extname': onPath((path) =>
    hasMark(posix.extname(path) || baseName(path)) ? SOMETHING : text(posix.extname(path)),
  ),
  'path.parse': onPath((path) =>
    hasMark(path) ? SOMETHING : bag(Object.entries(posix.parse(path)).map(([name, part]) => [name, text(part)])),
  ),
  'path.relative': ({ args, process }) => {
    const [from = '', to = ''] = args.map((path) => process.absolute(pathOf(path)));
    return from[0] === '/' && to[0] === '/' ? text(posix.relative(from, to)) : SOMETHING;
  },
  'url.pathToFileURL': onPath((path, { process }) => url(`file://${normalise(process.absolute(path))}`)),
  'URL url.URL': ({ args: [given, base] }) => {
    const [address, from] = [textOf(given), textOf(base)];
    if (!base || /^\w+:\/\//.test(address)) return url(address);
    if (!from.startsWith('file://')) return url(`${/^\w+:\/\/[^/]*/.exec(from)?.[0] ?? UNKNOWN}/${UNKNOWN}`);
    const path = normalise(joinPaths([pathOf(base).replace(/[^/]*$/, ''), address]));
    return url(`file://${path}${/(?:^|\/)\.{0,2}$/.test(address) ? '/' : ''}`);
  },
  'process.cwd Deno.cwd': ({ process }) => text(process.cwd),
  'os.homedir': ({ process }) => text(process.analysis.world.home),
  'os.tmpdir': ({ process }) => text(process.analysis.world.tempDirs[0]),
  'fs.mkdtemp': withCallback(onPath((prefix) => text(prefix + NAME))),
  'Deno.{makeTempDir,makeTempFile} tmpdir tmpfile': ({ process }) => text(files.temporary(process)),
  'fs.readdir Deno.readDir': withCallback(
    onPath((folder, call) => {
      const names = isOn(call, 'recursive')
        ? files.glob(call.process, '**/*', folder)
        : files.namesIn(call.process, folder);
      const isEntries = isOn(call, 'withFileTypes') || call.name === 'Deno.readDir';
      return list(
        names.map((name) => (isEntries ? pathThing(joinPaths([folder, name])) : text(name))),
        true,
      );
    }),
  ),
  'fs.{stat,lstat}': withCallback(onPath((path) => pathThing(path))),
  'Path.isDirectory': files.isA('directory'),
  'fs.{exists,pathExists}': (call) => (call.args.length === 1 ? files.exists(call) : undefined),
  'Path.isFile': files.isA('file'),
  'fs.glob glob glob.{glob,sync,async,globby} globby': withCallback(matches),
  'Bun.Glob().scan': (call) =>
    matches({
      ...call,
      args: [
        call.made[0] ?? SOMETHING,
        call.args[0]?.kind === 'text' ? bag([['cwd', call.args[0]]]) : (call.args[0] ?? NULL),
      ],
    }),
};

const fileEffects: Handlers = {
  'fs.{readFile,createReadStream,readJson,readJSON} Deno.{readTextFile,readFile}': withCallback(files.reads),
  'fs.{writeFile,outputFile,writeJson,writeJSON,outputJson} Deno.{writeTextFile,writeFile} Bun.write': (call) =>
    files.writes(textOf(option(call, 'flag'))[0] === 'a')({
      ...call,
      args: call.args.map((one) =>
        one.kind === 'foreign' && one.name === 'Bun.file()' && one === call.args[0] ? (one.made?.[0] ?? one) : one,
      ),
    }),
  'fs.appendFile': files.writes(true),
  'fs.{truncate,ensureFile,createFile} Deno.truncate': files.writesUnknown,
  'fs.createWriteStream Deno.create': onPath((path, call) =>
    files.open(call.process, path, textOf(option(call, 'flags') ?? text('w'))),
  ),
  'fs.open': withCallback(
    onPath((path, { process, args: [, mode] }) => files.open(process, path, mode?.kind === 'text' ? mode.text : 'r')),
  ),
  'Deno.open': onPath((path, call) =>
    files.open(call.process, path, isOn(call, 'write') || isOn(call, 'append') ? 'a' : 'r'),
  ),
  'Bun.file().{text,json,bytes,arrayBuffer,stream}': ({ made, process }) => process.read(pathOf(made[0])),
  'Bun.file().{write,writer}': ({ made, args, process }) => process.write(pathOf(made[0]), asValue(args[0])),
  'Bun.file().{delete,unlink}': ({ made, process }) => process.builder.delete(process.absolute(pathOf(made[0]))),
  'fs.{rm,unlink} Deno.remove': files.deletes((call) => isOn(call, 'recursive')),
  'fs.remove': files.deletes(() => true),
  'rimraf rimraf.{rimraf,sync} del del.{deleteAsync,delete,sync}': (call) =>
    files.deletes(() => true)({ ...call, args: [matches(call)] }),
  'fs.emptyDir': onPath((path, { process }) => process.builder.delete(process.absolute(`${path}/${EVERY}`), true)),
  'fs.{mkdir,mkdirp,mkdirs,ensureDir} Deno.mkdir mkdirp': files.makesFolder,
  'fs.rmdir': files.removesFolder,
  '{fs,Deno}.{chmod,chown} fs.utimes': files.changesMetadata,
  'fs.{copyFile,cp,copy} Deno.copyFile': files.transfers('copy', false),
  'fs.{rename,move} Deno.rename': files.transfers('move', false),
  '{fs,Deno}.{symlink,link}': files.links,
  'process.chdir Deno.chdir cd shelljs.cd': files.entersFolder,
  'dotenv.parse util.parseEnv': ({ args, process }) => process.noteLoaded(sourcesOf(args)),
};

function spawn(call: Call): Thing {
  const words = [call.args[0] ?? SOMETHING, ...wordsOf(call.args[1])];
  return start(call, isOn(call, 'shell') ? asLine(words) : words, call.args);
}

/** A template of zx, execa or Bun, which quotes each value as one word. */
const template: Handler = (call) => {
  const [pieces, ...given] = call.args;
  if (pieces?.kind === 'object') return { ...foreign('$'), made: [pieces] };
  if (pieces?.kind !== 'list') return finished(spawn(call));
  const quoted = (value: Thing | undefined): string =>
    (value?.kind === 'list' ? value.items : value ? [value] : []).map((word) => shellQuoted(textOf(word))).join(' ');
  const line = forEachChoice(given, (chosen) =>
    text(pieces.items.map((piece, at) => textOf(piece) + quoted(chosen[at])).join('')),
  );
  const cwd = call.machine.globals.get('$.cwd');
  return finished(start(call, line, [...call.made, cwd && bag([['cwd', cwd]])]));
};

const processes: Handlers = {
  'child_process.exec shelljs.exec execa.execaCommand': withCallback((call) =>
    start(call, call.args[0] ?? SOMETHING, call.args),
  ),
  'child_process.execFile': withCallback(spawn),
  'child_process.spawn cross-spawn cross-spawn.{sync,spawn} tinyexec.{x,exec}': (call) => finished(spawn(call)),
  'child_process.fork execa.execaNode': (call) =>
    finished(start(call, [text('node'), call.args[0] ?? SOMETHING, ...wordsOf(call.args[1])], call.args)),
  '$ $.sync Bun.$ execa execa.{execa,$,sync,$.sync}': template,
  'Bun.spawn Deno.run': (call) => finished(start(call, itemsOf(option(call, 'cmd') ?? call.args[0]), call.args)),
  'Deno.Command': (call) =>
    finished(start(call, [call.args[0] ?? SOMETHING, ...wordsOf(option(call, 'args'))], call.args)),
  'shelljs.{rm,cp,mv,mkdir,touch,cat,chmod,ln}': (call) => {
    const words = call.args.flatMap((word) => (word.kind === 'list' ? word.items : word));
    const escaped = words.map((word) => textOf(word).replace(/[ '"$;&|<>()`\\]/g, '\\$&'));
    return start(call, text([call.name.slice('shelljs.'.length), ...escaped].join(' ')), NONE);
  },
  [`fetch {http,https}.{get,request} http2.connect WebSocket ws ws.WebSocket undici.{fetch,request}
    {axios,axios.create(),got,got.extend(),ky,superagent}{,.get,.post,.put,.patch,.delete,.head,.request}`]:
    requests(0),
  '{net,tls}.{connect,createConnection} Deno.connect Bun.connect': (call) =>
    requests(0)({
      ...call,
      args:
        call.args[0]?.kind === 'object'
          ? call.args
          : [call.args[1]?.kind === 'text' ? call.args[1] : text('localhost'), ...call.args],
    }),
  Request: first,
};

const language: Handlers = {
  'require require.imported import module.createRequire()': ({ args, machine, scope }) =>
    machine.modules.load(textOf(args[0]), scope?.unit ?? { path: undefined }),
  'module.createRequire': () => foreign('require'),
  'util.promisify Object.freeze Promise.{resolve,all} structuredClone __toESM __importStar __importDefault': first,
  'Set Array.{from,fromAsync}': (call) =>
    call.args[1] ? list(mapped(call, call.args[1], call.args[0]), true) : copied(call.args[0]),
  'Buffer.from atob': ({ args: [value, encoding], name }) => {
    const isBase64 = name === 'atob' || textOf(encoding) === 'base64';
    if (!isBase64) return encoding ? undefined : value;
    return knownText(value) ? text(Buffer.from(textOf(value), 'base64').toString()) : undefined;
  },
  'String.raw': ({ args: [pieces, ...given] }) =>
    text(
      itemsOf(pieces)
        .map((piece, at) => textOf(piece) + (given[at] ? textOf(given[at]) : ''))
        .join(''),
    ),
  'RegExp().test text.match': (call) => {
    const [pattern, subject] = call.name === 'text.match' ? [call.args[0], call.self] : [call.self, call.args[0]];
    const [source, flags] = pattern?.kind === 'foreign' && pattern.name === 'RegExp()' ? (pattern.made ?? NONE) : NONE;
    return search(call, knownText(source), subject, knownText(flags)?.replace(/[^ims]/g, ''));
  },
  'promise.{then,catch,finally}': ({ self, args: [work, onError], machine, name }) => {
    const results: Thing[] = name === 'promise.then' ? [] : [self];
    const given = name === 'promise.then' ? self : unknownFrom([self]);
    if (work) machine.paths.perhaps(() => results.push(machine.call(work, [given])));
    if (onError) machine.paths.perhaps(() => machine.call(onError, [SOMETHING]));
    return name === 'promise.then' ? either(results) : self;
  },
  'function.call': ({ self, args, machine }) =>
    machine.call(self.kind === 'function' && args[0] ? { ...self, self: args[0] } : self, args.slice(1)),
  'function.apply': ({ self, args, machine }) => machine.call(self, wordsOf(args[1])),
  'function.bind': ({ self, args }) =>
    self.kind === 'function' && args.length === 1 && args[0] ? { ...self, self: args[0] } : undefined,
  'Deno.env.get': getVariable,
};

const values: Values = {
  'process.argv Bun.argv': ({ process, globals }) => {
    const { positional, scriptName } = process.context.scope;
    // Code that is given with -e has no script among its arguments.
    const script = scriptName.text === '' ? [] : [globals.get('__main__') ?? SOMETHING];
    return positional
      ? list([text('node'), ...script, ...positional.map((word) => text(word.text, word.from))])
      : SOMETHING;
  },
  'Deno.args': ({ process }) =>
    list(process.context.scope.positional?.map((word) => text(word.text, word.from)) ?? [SOMETHING]),
  'process.env Bun.env': ({ process }) => process.environment,
  'process.stdin Bun.stdin Deno.stdin': ({ process }) => foreign('process.stdin', process.context.stdin.from),
  'process.execPath': () => text('node'),
  'process.pid': () => text(NAME),
  'path.sep': () => text('/'),
  'require.imported.main': () => text('another module'),
};

const MODULES: Readonly<Record<string, string>> = {
  'fs/promises': 'fs',
  'fs-extra': 'fs',
  'fs-extra/esm': 'fs',
  'graceful-fs': 'fs',
  '@std/fs': 'fs',
  'path/posix': 'path',
  '@std/path': 'path',
  pathe: 'path',
  'fast-glob': 'glob',
  globby: 'glob',
  tinyglobby: 'glob',
  'node-fetch': 'fetch',
  'cross-fetch': 'fetch',
  bun: 'Bun',
  // What zx exports, it also makes global.
  zx: 'globalThis',
};

let library: Library | undefined;

export function javaScriptLibrary(): Library {
  library ??= createLibrary(
    [common, files.openFiles, paths, fileEffects, processes, services, language, nodeArguments],
    values,
    {
      canonical: (name) =>
        name.replace(/^(?:globalThis|global|window)\./, '').replace(/\.(?:promises|default|posix)$|Sync$/, ''),
      moduleName(specifier) {
        const name = specifier.replace(/^(?:node|npm|jsr):/, '').replace(/(?<=.)@[^/]*/, '');
        return Object.hasOwn(MODULES, name) ? (MODULES[name] ?? name) : name;
      },
      decorate: (_, value) => value,
    },
  );
  return library;
}
