// Python's standard library and the usual packages, as far as they lead to an effect.
import { posix } from 'node:path';
import { UNKNOWN } from '../../../base/unknown.ts';
import { normalise } from '../../files.ts';
import { baseName, hasMark, NAME, NONE } from '../../value.ts';
import type { Interpreter } from '../interpreter.ts';
import { memberOf, parentOf, setMember } from '../members.ts';
import { joinPaths } from '../operators.ts';
import {
  bag,
  constant,
  either,
  foreign,
  isExact,
  itemsOf,
  knownText,
  list,
  NULL,
  optionsOf,
  pathThing,
  SOMETHING,
  sourcesOf,
  type Thing,
  text,
  textOf,
} from '../things.ts';
import {
  argument,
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
import { argparse, clickAndTyper, decorate } from './command-lines.ts';
import {
  common,
  copied,
  filtered,
  first,
  getVariable,
  mapped,
  numbered,
  quantified,
  search,
  shellQuoted,
} from './common.ts';
import * as files from './files.ts';
import { asLine, fetchedValue, finished, requests, start, wordsOf } from './processes.ts';
import { services } from './services.ts';

const { onPath } = files;

/** A function of os.path gives text, and the same method of a path gives a path. */
const pathFunction = (change: (path: string, call: Call) => string): Handler =>
  onPath((path, call) => (call.name.startsWith('Path.') ? pathThing : text)(change(path, call)));

const paths: Handlers = {
  'Path Path.joinpath': (call) =>
    pathThing(joinPaths((call.self.kind === 'text' ? [call.self, ...call.args] : call.args).map(textOf))),
  'os.path.join': ({ args }) => text(joinPaths(args.map(textOf))),
  'os.path.{abspath,realpath} Path.{resolve,absolute}': pathFunction((path, { process }) =>
    normalise(process.absolute(path)),
  ),
  'os.path.normpath': pathFunction((path) => posix.normalize(path)),
  'os.path.dirname': pathFunction((path) => (path.includes('/') || hasMark(path) ? parentOf(path) : '')),
  'os.path.basename': pathFunction(baseName),
  'os.path.expanduser Path.expanduser': pathFunction((path, { process }) =>
    path.replace(/^~(?=\/|$)/, () => process.analysis.world.home),
  ),
  'os.path.expandvars': pathFunction((path, { process }) =>
    path.replace(/\$\{?(\w+)\}?/g, (_, name) => textOf(process.environment.fields.get(name))),
  ),
  'os.path.relpath Path.relative_to': pathFunction((path, { process, args: [, base = text('.')] }) => {
    const [from, to] = [process.absolute(textOf(base)), process.absolute(path)];
    return from[0] === '/' && to[0] === '/' ? posix.relative(from, to) : UNKNOWN;
  }),
  'os.path.splitext': onPath((path) =>
    hasMark(posix.extname(path) || path)
      ? SOMETHING
      : list([text(path.slice(0, path.length - posix.extname(path).length)), text(posix.extname(path))]),
  ),
  'os.path.split': onPath((path) => list([text(parentOf(path)), text(baseName(path))])),
  'Path.with_name': pathFunction((path, { args }) => joinPaths([parentOf(path), textOf(args[1])])),
  'Path.with_suffix': pathFunction(
    (path, { args }) => path.slice(0, path.length - posix.extname(path).length) + textOf(args[1]),
  ),
  'Path.{as_posix,__str__}': ({ self }) => text(textOf(self)),
  'Path.home': ({ process }) => pathThing(process.analysis.world.home),
  'Path.cwd': ({ process }) => pathThing(process.cwd),
  'os.getcwd': ({ process }) => text(process.cwd),
  'os.path.exists Path.exists': files.exists,
  'os.path.isdir Path.is_dir': files.isA('directory'),
  'os.path.isfile Path.is_file': files.isA('file'),
  'tempfile.gettempdir': ({ process }) => text(process.analysis.world.tempDirs[0]),
  'tempfile.{mkdtemp,mktemp,TemporaryDirectory}': (call) => text(files.temporary(call.process, option(call, 'dir'))),
  'tempfile.mkstemp': (call) => list([constant(3), text(files.temporary(call.process, option(call, 'dir')))]),
  'tempfile.{NamedTemporaryFile,TemporaryFile}': (call) => ({
    ...foreign('file'),
    made: [text(files.temporary(call.process, option(call, 'dir')))],
  }),
  'os.listdir': (call) =>
    list(
      files.namesIn(call.process, textOf(argument(call, 0, 'path') ?? text('.'))).map((name) => text(name)),
      true,
    ),
  'os.scandir Path.iterdir': (call) => {
    const folder = textOf(files.pathArguments(call).args[0] ?? text('.'));
    return list(
      files.namesIn(call.process, folder).map((name) => pathThing(joinPaths([folder, name]))),
      true,
    );
  },
  'os.walk Path.walk': onPath((top, { process, name }) => {
    const levels = files.foldersIn(process, top).map((folder) => {
      const names = Object.groupBy(
        files.namesIn(process, folder),
        (one) => `${process.look(`${folder}/${one}`).kind === 'directory'}`,
      );
      const [folders, others] = [names.true, names.false].map((group = []) =>
        list(
          group.map((one) => text(one)),
          true,
        ),
      );
      return list([name === 'os.walk' ? text(folder) : pathThing(folder), folders ?? SOMETHING, others ?? SOMETHING]);
    });
    return list(levels, true);
  }),
  'glob.{glob,iglob}': (call) => {
    const pattern = textOf(argument(call, 0, 'pathname'));
    const spelt = isOn(call, 'recursive') ? pattern : pattern.replaceAll('**', '*');
    return list(
      files.glob(call.process, spelt, textOf(option(call, 'root_dir') ?? text('.'))).map((path) => text(path)),
      true,
    );
  },
  'Path.{glob,rglob}': onPath((folder, { process, args, name }) => {
    const pattern = (name === 'Path.rglob' ? '**/' : '') + textOf(args[1]);
    return list(
      files.glob(process, pattern, folder).map((path) => pathThing(joinPaths([folder, path]))),
      true,
    );
  }),
  'fnmatch.{fnmatch,fnmatchcase}': ({ args }) => files.matchesPattern(textOf(args[0]), textOf(args[1])),
};

const fileEffects: Handlers = {
  'open {io,codecs,gzip,bz2,lzma,aiofiles,tarfile,Path}.open zipfile.ZipFile': onPath((path, call) =>
    either(
      optionsOf(argument(call, 1, 'mode') ?? text('r')).map((mode) =>
        files.open(call.process, path, textOf(mode).split(':')[0] ?? ''),
      ),
    ),
  ),
  'os.open': onPath((path, { process }) =>
    files.open(process, path, /O_(?:WRONLY|RDWR|TRUNC)/.test(process.code) ? 'a' : 'r'),
  ),
  '{Path,*}.{read_text,read_bytes} {pandas,polars}.read_{csv,json,excel,parquet,table} numpy.{load,loadtxt} dotenv.dotenv_values':
    files.reads,
  'configparser.ConfigParser().read': files.reads,
  '{Path,*}.{write_text,write_bytes}': files.writes(false),
  'Path.touch os.truncate numpy.{save,savetxt} dotenv.{set_key,unset_key} logging.FileHandler': files.writesUnknown,
  '*.{to_csv,to_json,to_excel,to_parquet,to_pickle,savefig}': (call) =>
    files.writesUnknown({ ...call, name: 'save', self: SOMETHING }),
  '*.save': (call) =>
    call.args[0]?.kind === 'text' && /\.\w+$/.test(call.args[0].text)
      ? call.process.write(call.args[0].text)
      : undefined,
  'fileinput.{input,FileInput}': (call) => {
    const edit = onPath((path, { process }) => files.open(process, path, isOn(call, 'inplace') ? 'r+' : 'r'));
    return edit({
      ...call,
      args: [argument(call, 0, 'files') ?? list(itemsOf(call.machine.global('sys.argv')).slice(1))],
    });
  },
  '{json,yaml,toml,pickle}.{dump,safe_dump}': ({ args: [value, file], process }) => {
    if (file?.kind === 'foreign' && file.name === 'file')
      process.fillWith(textOf(file.made?.[0]), { ...asValue(value), text: UNKNOWN }, true, true);
  },
  'shutil.copyfileobj': ({ args: [source, file], process }) => {
    if (file?.kind === 'foreign' && file.name === 'file')
      process.fillWith(textOf(file.made?.[0]), asValue(source), true, true);
  },
  'os.{remove,unlink} {Path,*}.unlink': files.deletes(() => false),
  'shutil.rmtree send2trash.send2trash': files.deletes(() => true),
  'os.{mkdir,makedirs} Path.mkdir': files.makesFolder,
  'os.{rmdir,removedirs} Path.rmdir': files.removesFolder,
  'os.{chmod,chown,utime} shutil.chown Path.chmod': files.changesMetadata,
  'shutil.{copy,copy2}': files.transfers('copy', true),
  'shutil.{copyfile,copytree} Path.copy': files.transfers('copy', false),
  'shutil.move': files.transfers('move', true),
  'os.{rename,renames,replace} Path.{rename,replace,move}': files.transfers('move', false),
  'os.{symlink,link}': files.links,
  'Path.{symlink_to,hardlink_to}': onPath((path, { process, args }) => files.link(process, textOf(args[1]), path)),
  'file.extractall shutil.unpack_archive': (call) => {
    const folder = argument(call, call.name === 'file.extractall' ? 0 : 1, 'path', 'extract_dir') ?? text('.');
    call.process.builder.fill(call.process.absolute(textOf(folder)));
  },
  'os.chdir contextlib.chdir': files.entersFolder,
};

function subprocess(call: Call): Thing {
  const command = argument(call, 0, 'args', 'cmd', 'command') ?? SOMETHING;
  const outputs = optionsOf(command).map((one) => {
    if (one.kind !== 'list') return start(call, one, [call.keywords]);
    // With a shell, only the first item is code.
    const isShell = call.machine.truth(option(call, 'shell') ?? NULL) === true;
    return start(call, isShell ? (one.items[0] ?? SOMETHING) : one.items, [call.keywords]);
  });
  return either(outputs);
}

const CLIENTS =
  '{requests,requests.Session(),requests.session(),httpx,httpx.Client(),httpx.AsyncClient(),aiohttp.ClientSession()}';

const processes: Handlers = {
  'subprocess.{check_output,getoutput} os.popen': subprocess,
  'subprocess.{run,Popen,call,check_call,getstatusoutput} os.system asyncio.create_subprocess_shell pexpect.{run,spawn} pty.spawn':
    (call) => finished(subprocess(call)),
  'asyncio.create_subprocess_exec': (call) => finished(start(call, call.args, [call.keywords])),
  'os.{execv,execvp,execve,execvpe}': (call) =>
    start(call, [call.args[0] ?? SOMETHING, ...wordsOf(call.args[1]).slice(1)], NONE),
  'os.{execl,execlp}': (call) => start(call, call.args.toSpliced(1, 1), NONE),
  'shutil.which': first,
  'shlex.quote': ({ args }) => text(shellQuoted(textOf(args[0])), sourcesOf(args)),
  'shlex.join': ({ args }) => asLine(itemsOf(args[0]).map((word) => text(shellQuoted(textOf(word))))),
  'shlex.split': ({ args }) => {
    const words = textOf(args[0]).match(/(?:[^\s'"]|'[^']*'|"[^"]*")+/g) ?? [];
    return list(
      words.map((word) => text(word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'))),
      hasMark(textOf(args[0])),
    );
  },
  [`${CLIENTS}.{get,post,put,patch,delete,head,options} urllib.request.{urlopen,build_opener().open} http.client.{HTTPConnection,HTTPSConnection}
    socket.{create_connection,socket().connect} {smtplib.SMTP,smtplib.SMTP_SSL,ftplib.FTP,websockets.connect,paramiko.SSHClient().connect}`]:
    requests(0),
  [`${CLIENTS}.{request,stream} urllib3.{request,PoolManager().request}`]: requests(1),
  'urllib.request.Request': (call) => argument(call, 0, 'url'),
  'urllib.parse.urljoin': ({ args: [base, rest] }) =>
    /^\w+:\/\//.test(textOf(rest)) ? rest : text(`${textOf(base)}/${UNKNOWN}`),
  'urllib.request.urlretrieve': (call) => {
    requests(0)(call);
    const file = argument(call, 1, 'filename');
    if (file) call.process.write(textOf(file), fetchedValue);
  },
};

const callsFirst: Handler = ({ args: [work = SOMETHING, ...rest], keywords, machine }) =>
  machine.call(work, rest, keywords);

const language: Handlers = {
  'list tuple set frozenset sorted reversed iter tqdm.tqdm collections.deque': ({ args }) => copied(args[0]),
  'asyncio.run compile contextlib.closing copy.{copy,deepcopy} textwrap.dedent': first,
  len: ({ args: [value] }) => (isExact(value) ? constant(itemsOf(value).length) : SOMETHING),
  range: () => list([text(NAME)], true),
  enumerate: ({ args, keywords }) => numbered(args[0], isExact(args[0]) && args.length === 1 && !keywords),
  zip: ({ args }) => {
    const columns = args.map(itemsOf);
    const length = Math.max(0, ...columns.map((column) => column.length));
    return list(
      Array.from({ length }, (_, at) => list(columns.map((column) => column[at] ?? SOMETHING))),
      !args.every(isExact),
    );
  },
  'itertools.chain': ({ args }) => list(args.flatMap(itemsOf), true),
  'next max min random.choice': ({ args }) =>
    args[0]?.kind === 'list' ? either([...args[0].items, ...args.slice(1)]) : undefined,
  'map *.{map,imap,imap_unordered}': (call) =>
    call.args.length > 1 ? list(mapped(call, call.args[0], call.args[1]), true) : undefined,
  filter: (call) => filtered(call, call.args[0], call.args[1]),
  'any all': (call) =>
    call.args[0]?.kind === 'list' ? quantified(call, call.args[0].items, call.name === 'any') : undefined,
  getattr: ({ args: [object = SOMETHING, name = SOMETHING], machine }) => memberOf(machine, object, name, false),
  'setattr os.putenv': ({ args, machine, process, name }) => {
    const [object = SOMETHING, key = SOMETHING, value = SOMETHING] =
      name === 'setattr' ? args : [process.environment, ...args];
    setMember(machine, object, key, value);
    return NULL;
  },
  'globals vars': ({ scope, args }) => {
    let top = scope;
    while (top?.parent) top = top.parent;
    return args[0] ?? (top && { ...bag(NONE, true), fields: top.values });
  },
  'os.getenv': getVariable,
  'base64.b64decode': ({ args }) =>
    knownText(args[0]) ? text(Buffer.from(textOf(args[0]), 'base64').toString()) : undefined,
  're.{search,match,fullmatch} re.compile().{search,match,fullmatch}': (call) => {
    const [pattern, subject, flags] = call.name.includes('()') ? [call.made[0], call.args[0], call.made[1]] : call.args;
    const source = flags || call.keywords ? undefined : knownText(pattern);
    const anchored = call.name.endsWith('search')
      ? source
      : source && `^(?:${source})${call.name.endsWith('fullmatch') ? '$' : ''}`;
    return search(call, anchored, subject);
  },
  'functools.partial': ({ args, keywords }) => ({ ...foreign('partial'), made: [list([...args]), keywords ?? bag()] }),
  partial: (call) => {
    const [earlier, keywords] = call.made;
    const fields = [...(keywords?.kind === 'object' ? keywords.fields : NONE), ...(call.keywords?.fields ?? NONE)];
    return callsFirst({ ...call, args: [...itemsOf(earlier), ...call.args], keywords: bag(fields) });
  },
  'atexit.register asyncio.to_thread *.submit': callsFirst,
  'threading.Thread multiprocessing.Process': (call) => {
    call.machine.paths.perhaps(() =>
      call.machine.call(option(call, 'target') ?? SOMETHING, wordsOf(option(call, 'args'))),
    );
    return SOMETHING;
  },
  '__import__ importlib.import_module': ({ args, machine, name }) => {
    const module = machine.modules.load(textOf(args[0]), { path: undefined });
    return name === '__import__' && args.length === 1
      ? machine.modules.load(textOf(args[0]).split('.')[0] ?? '', { path: undefined })
      : module;
  },
  'runpy.run_path': onPath((path, { machine }) => machine.modules.runPath(path)),
};

function searchPath({ process, globals }: Interpreter): Thing {
  const { scope } = process.context;
  const { cwd } = scope;
  const main = process.running.has('-m') ? cwd : parentOf(textOf(globals.get('__main__')));
  // A project whose packages are in src/ is usually installed so that they are found there.
  const folders = [main, ...(scope.exported.get('PYTHONPATH')?.split(':') ?? NONE), cwd, `${cwd}/src`];
  return list(
    [...new Set(folders)].map((folder) => text(folder)),
    true,
  );
}

const values: Values = {
  'sys.argv': ({ process: { context } }) => {
    const { scriptName, positional } = context.scope;
    return positional ? list([scriptName, ...positional].map((word) => text(word.text, word.from))) : SOMETHING;
  },
  'sys.path': searchPath,
  'sys.executable': () => text('python3'),
  'sys.stdin': ({ process }) => ({
    ...foreign('file', process.context.stdin.from),
    made: [text('/dev/stdin'), process.read('0')],
  }),
  'os.environ': ({ process }) => process.environment,
  'os.{sep,path.sep}': () => text('/'),
  'os.{curdir,path.curdir}': () => text('.'),
  'os.{pardir,path.pardir}': () => text('..'),
  'os.devnull': () => text('/dev/null'),
  'typing.TYPE_CHECKING': () => constant(false),
};

let library: Library | undefined;

export function pythonLibrary(): Library {
  library ??= createLibrary(
    [common, files.openFiles, paths, fileEffects, processes, services, language, argparse, clickAndTyper],
    values,
    {
      canonical: (name) =>
        name
          .replace(/^(?:pathlib\.)?(?:Pure)?(?:Posix)?Path\b/, 'Path')
          .replace(/^(?:__)?builtins(?:__)?\./, '')
          .replace(/^posixpath\b/, 'os.path'),
      moduleName: (specifier) => specifier,
      decorate,
    },
  );
  return library;
}
