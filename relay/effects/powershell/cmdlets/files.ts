import { posix } from 'node:path';
import { UNKNOWN } from '../../../base/unknown.ts';
import { absolute, normalise } from '../../files.ts';
import { withoutTags } from '../../selection.ts';
import { hasWildcard } from '../../shell/pattern.ts';
import {
  baseName,
  EMPTY,
  EVERY,
  FOUND,
  hasMark,
  join,
  literal,
  NAME,
  NONE,
  plainUnknowns,
  type Value,
} from '../../value.ts';
import { environmentVariable, expandWildcards, localPath } from '../../windows/paths.ts';
import { changeFolder, findBeneath, look, runAs, type Site, writeFiles } from '../../windows/site.ts';
import type { Cmdlets, Use } from '../cmdlet.ts';
import { outputLines } from '../command.ts';
import { asFile, assignVariable, asText, type Item, type Items, truth, unknownFrom } from '../item.ts';
import { isLike } from '../operators.ts';

const PATHS = '@Path= LiteralPath|PSPath|lp=';
const FILTERS = 'Force Filter= Include= Exclude= Credential=';
/** Drives that hold no files. */
const OTHER_DRIVE = /^(?:env|variable|function|alias|cert|wsman|hk[a-z]{1,2}|registry:):/i;

/** The last name of a path. Whatever is unknown in it cannot reach into another folder. */
export const nameOf = (path: string): string => plainUnknowns(baseName(path)).replaceAll(UNKNOWN, NAME);

const textsOf = (items: Items = NONE): string[] => items.map(({ text }) => text);

/** Paths taken as they stand, without wildcards. */
export const literalPaths = (items: Items | undefined, { context }: Site): Value[] =>
  (items ?? NONE)
    .map((item) => item.properties?.get('fullname')?.[0] ?? item.properties?.get('path')?.[0] ?? item)
    .filter(({ text }) => !OTHER_DRIVE.test(text) && text !== '')
    .map(({ text, from, allOf }) => ({ text: localPath(text, context), from, ...(allOf && { allOf }) }));

/** A summary of many paths keeps its spelling, by which rules find the paths behind it. */
export const fullPath = (path: Value, { context }: Site): Item =>
  asFile(
    withoutTags(path.text) === path.text ? { ...path, text: normalise(absolute(path.text, context.scope.cwd)) } : path,
  );

function passesFilters(paths: readonly Value[], use: Use): Value[] {
  const [filter, include, exclude] = ['filter', 'include', 'exclude'].map(
    (name) => use.get(name) && textsOf(use.get(name)),
  );
  if (!filter && !include && !exclude) return [...paths];
  return paths.flatMap(({ text, from }) => {
    const name = baseName(text);
    const fits = (patterns: string[] | undefined): boolean =>
      patterns?.some((pattern) => hasMark(pattern) || isLike(name, pattern)) ?? true;
    if (hasMark(name)) return [{ text: text.replaceAll(EVERY, FOUND), from }];
    const isExcluded = exclude?.some((pattern) => isLike(name, pattern));
    return fits(filter) && fits(include) && !isExcluded ? [{ text, from }] : [];
  });
}

const writtenPaths = (use: Use): Items => use.get('literalpath') ?? use.get('path') ?? use.input ?? NONE;

/** The files that a cmdlet is given by `-Path`, `-LiteralPath` or the pipeline. */
function pathsOf(use: Use, items = writtenPaths(use)): Value[] {
  const isLiteral = (item: Item): boolean => !!use.get('literalpath') || item.type === 'file';
  const paths = items.flatMap((item) =>
    literalPaths([item], use).flatMap((path) =>
      isLiteral(item) ? [path] : expandWildcards(path, use.context, use.has('force')),
    ),
  );
  return passesFilters(paths, use);
}

const nameFilters = (use: Use): string[] => textsOf(use.get('filter') ?? use.get('include'));

/** With `-Recurse`, a wildcard in the last name is looked for at every depth. */
function search(use: Use, paths: readonly Value[], tests: readonly string[]): Items {
  return paths.flatMap(({ text }) => {
    const isPattern = hasWildcard(baseName(text));
    const names = isPattern && nameFilters(use).length === 0 ? [baseName(text)] : nameFilters(use);
    return expandWildcards(literal(isPattern ? posix.dirname(text) : text), use.context, false).flatMap((start) =>
      findBeneath(use, start.text, names, tests).map((found): Item => {
        const [path] = use.get('exclude') ? passesFilters([found], use) : [found];
        const item = fullPath({ text: path?.text ?? `${start.text}/${FOUND}`, from: NONE }, use);
        return found.text.endsWith(EVERY) ? { ...item, beneath: { folder: start.text, tests } } : item;
      }),
    );
  });
}

function readEnvironment(use: Use): Items | undefined {
  const name = /^env:[\\/]?(.*)/is.exec(writtenPaths(use)[0]?.text ?? '')?.[1];
  if (name === undefined) return undefined;
  const isOne = name !== '' && !hasWildcard(name);
  runAs(use, ['printenv', ...(isOne ? [name] : [])]);
  return isOne ? [environmentVariable(name, use.context)] : unknownFrom();
}

function listChildren(use: Use): Items {
  const written = writtenPaths(use);
  const paths = written.length > 0 ? literalPaths(written, use) : [literal('.')];
  const kind = use.has('file') ? 'f' : use.has('directory') ? 'd' : undefined;
  if (use.has('recurse') || use.get('depth')) return search(use, paths, kind ? ['-type', kind] : []);
  const listed = paths.flatMap((path) => {
    const isFolder = !hasWildcard(path.text) && look(use, path.text).kind !== 'file';
    const [filter = '*'] = isFolder ? textsOf(use.get('filter')) : [];
    const pattern = isFolder ? { ...path, text: `${path.text}/${filter}` } : path;
    // Only Unix hides names that start with a dot, and `.git` is hidden everywhere.
    const matches = expandWildcards(pattern, use.context, use.has('force') || use.has('hidden'));
    return matches.map((match) =>
      match.text.endsWith('*') ? { ...match, text: match.text.slice(0, -1) + NAME } : match,
    );
  });
  const kept = passesFilters(listed, use).flatMap((path) => {
    if (!kind) return [path];
    return hasMark(path.text) || (look(use, path.text).kind === 'directory') === (kind === 'd')
      ? [{ text: path.text, from: path.from }]
      : [];
  });
  const entries = kept.length > 0 || paths.length === 0 ? kept : [literal(`${paths[0]?.text}/${FOUND}`)];
  return entries.map((path) =>
    use.has('name')
      ? literal(baseName(path.text))
      : fullPath(path.allOf ? { ...path, allOf: absolute(path.allOf, use.context.scope.cwd) } : path, use),
  );
}

function remove(use: Use): undefined {
  const isSearch = use.has('recurse') && nameFilters(use).length > 0 && !use.input;
  const paths = isSearch ? search(use, literalPaths(writtenPaths(use), use), []) : pathsOf(use);
  if (paths.length > 0)
    runAs(use, ['rm', ...(use.has('recurse') ? ['-r'] : []), ...(use.has('force') ? ['-f'] : []), '--', ...paths]);
}

function transfer(program: 'cp' | 'mv', use: Use): undefined {
  // With input from the pipeline, a lone operand can only be the destination.
  const isShifted = use.input && !use.get('destination') && use.get('path');
  const sources = pathsOf(use, isShifted ? use.input : undefined);
  const [target = literal('.')] = literalPaths(isShifted || use.get('destination'), use);
  if (sources.length > 0) runAs(use, [program, ...(use.has('recurse') ? ['-r'] : []), '--', ...sources, target]);
}

function rename(use: Use): undefined {
  const [name] = use.get('newname') ?? NONE;
  const newName = !name || name.closure ? NAME : baseName(localPath(name.text, use.context)).replaceAll(UNKNOWN, NAME);
  for (const path of pathsOf(use)) runAs(use, ['mv', '-T', '--', path, `${posix.dirname(path.text)}/${newName}`]);
}

function setEnvironment(use: Use): void {
  const name = /^env:[\\/]?(\w+)$/i.exec(
    asText(use.get('path') ?? NONE).text + asText(use.get('name') ?? NONE).text,
  )?.[1];
  if (name) assignVariable(`env:${name}`, use.get('value') ?? NONE, use.shell);
}

function create(use: Use, type = asText(use.get('itemtype') ?? NONE).text.toLowerCase()): Items {
  setEnvironment(use);
  const name = use.get('name') && localPath(asText(use.get('name') ?? NONE).text, use.context);
  const paths = literalPaths(use.get('path') ?? [literal('.')], use).map((path) =>
    name ? { ...path, text: `${path.text}/${name}` } : path,
  );
  const value = use.get('value') ?? use.input ?? NONE;
  if (type[0] === 'd') runAs(use, ['mkdir', '-p', '--', ...paths]);
  else if (/^[sjh]/.test(type))
    for (const path of paths)
      runAs(use, ['ln', ...(type[0] === 'h' ? [] : ['-s']), '--', ...literalPaths(value, use), path]);
  // Without -Force, a file that is there is left alone.
  else if (value.length === 0 && !use.has('force')) runAs(use, ['touch', '--', ...paths]);
  else writeFiles(use, paths, asText(value, '\n'), false);
  return paths.map((path) => fullPath(path, use));
}

function write(use: Use, appends = use.has('append')): Items {
  const named = use.get('literalpath') ?? use.get('path');
  const content = use.get('value') ?? (named && use.input) ?? NONE;
  setEnvironment(use);
  writeFiles(use, pathsOf(use, named ?? use.input), asText(content, '\n'), appends);
  return content;
}

function read(use: Use): Items {
  const paths = pathsOf(use);
  return readEnvironment(use) ?? (paths.length > 0 ? outputLines(runAs(use, ['cat', '--', ...paths])) : unknownFrom());
}

function selectString(use: Use): Items {
  const isGivenFiles = use.get('path') ?? use.get('literalpath');
  const files = pathsOf(use, isGivenFiles ?? use.input?.filter(({ type }) => type === 'file') ?? NONE);
  const texts = asText(use.input ?? NONE, '\n');
  const options = [...(use.has('quiet') ? ['-q'] : []), '-e', asText(use.get('pattern') ?? NONE)];
  return unknownFrom([runAs(use, ['grep', ...options, '--', ...files], files.length > 0 ? EMPTY : texts)]);
}

function enter(use: Use, otherwise: string): undefined {
  const [folder] = pathsOf(use);
  changeFolder(use, folder?.text === '-' ? use.context.scope.previousCwd : (folder?.text ?? otherwise));
}

function splitPath(use: Use): Items {
  return literalPaths(writtenPaths(use), use).map(({ text, from }) => {
    if (use.has('leaf')) return { text: nameOf(text), from };
    if (use.has('leafbase') || use.has('extension') || use.has('qualifier') || use.has('isabsolute'))
      return { text: NAME, from };
    return { text: baseName(text) === UNKNOWN ? UNKNOWN : posix.dirname(text), from };
  });
}

/** A file is known to be there only while nothing has run that could have removed it. */
function testPath(use: Use): Items {
  const isUntouched = use.context.analysis.steps.every(({ run }) =>
    /^(?:get-|write-|test-path$|\w+-(?:path|location)$)/i.test(run?.program ?? ''),
  );
  const paths = literalPaths(writtenPaths(use), use);
  const isThere =
    isUntouched &&
    paths.length === 1 &&
    !use.get('pathtype') &&
    use.rest.length === 0 &&
    look(use, paths[0]?.text ?? '').kind;
  if (isThere) return truth(true);
  for (const { text } of paths) use.context.analysis.files.noteTested(look(use, text).real);
  return unknownFrom();
}

const only =
  (add: (use: Use) => unknown) =>
  (use: Use): undefined =>
    void add(use);
const CONTENT = `${PATHS} @Value= PassThru NoNewline Encoding= AsByteStream Stream= ${FILTERS}`;
const OUTPUT =
  '@Path|FilePath= LiteralPath|PSPath|lp= Value|InputObject= Append Force NoClobber NoNewline Encoding= Width=';
const NEW_ITEM = '@Path= Name= ItemType|Type= Value|Target= Force Credential=';

export const fileCmdlets = (): Cmdlets => ({
  'Remove-Item ri rm del erase rd rmdir': { parameters: `${PATHS} Recurse ${FILTERS} Stream=`, apply: remove },
  'Copy-Item cpi cp copy': {
    parameters: `${PATHS} @Destination= Recurse Container PassThru ${FILTERS} FromSession= ToSession=`,
    apply: (use) => transfer('cp', use),
  },
  'Move-Item mi mv move': {
    parameters: `${PATHS} @Destination= PassThru ${FILTERS}`,
    apply: (use) => transfer('mv', use),
  },
  'Rename-Item rni ren': { parameters: `${PATHS} @NewName= PassThru Force`, apply: rename },
  'New-Item ni': { parameters: NEW_ITEM, apply: create },
  'mkdir md': { parameters: NEW_ITEM, apply: (use) => create(use, 'directory') },
  'Set-Item si': { parameters: `${PATHS} @Value= Force`, apply: only(setEnvironment) },
  'Get-Content gc cat type': {
    parameters: `${PATHS} Raw TotalCount|First|Head= Tail|Last= ReadCount= Delimiter= Wait Encoding= AsByteStream Stream= ${FILTERS}`,
    apply: read,
  },
  'Import-Csv ipcsv': { parameters: `${PATHS} @Delimiter= Header= Encoding=`, apply: (use) => unknownFrom(read(use)) },
  'Import-Clixml': { parameters: PATHS, apply: (use) => unknownFrom(read(use)) },
  'Import-PowerShellDataFile': { parameters: PATHS, apply: (use) => unknownFrom(read(use)) },
  'Format-Hex fhx': { parameters: `${PATHS} Count= Offset=`, apply: (use) => unknownFrom(use.input ?? read(use)) },
  'Select-String sls': {
    parameters: `@Pattern= ${PATHS} SimpleMatch CaseSensitive Quiet List NotMatch AllMatches Raw NoEmphasis Context= Encoding= Include= Exclude= InputObject= Culture=`,
    apply: selectString,
  },
  'Set-Content sc': { parameters: CONTENT, apply: only(write) },
  'Add-Content ac': { parameters: CONTENT, apply: only((use) => write(use, true)) },
  'Clear-Content clc': {
    parameters: `${PATHS} ${FILTERS}`,
    apply: only((use) => writeFiles(use, pathsOf(use), EMPTY, false)),
  },
  'Out-File': { parameters: OUTPUT, apply: only(write) },
  'Export-Csv epcsv': { parameters: `${OUTPUT} NoTypeInformation Delimiter=`, apply: only(write) },
  'Export-Clixml': { parameters: `${OUTPUT} Depth=`, apply: only(write) },
  'Start-Transcript': { parameters: OUTPUT, apply: only(write) },
  'Tee-Object tee': {
    parameters: `${OUTPUT} Variable=`,
    apply(use) {
      if (!use.get('variable')) return write(use);
      assignVariable(asText(use.get('variable') ?? NONE).text.toLowerCase(), use.input ?? NONE, use.shell);
      return use.input;
    },
  },
  'Set-ItemProperty sp': {
    parameters: `${PATHS} @Name= @Value= ${FILTERS}`,
    apply: only((use) => runAs(use, ['chattr', '=', ...pathsOf(use)])),
  },
  'Set-Acl': {
    parameters: `${PATHS} @AclObject=`,
    apply: only((use) => runAs(use, ['setfacl', '--', ...pathsOf(use)])),
  },
  'Compress-Archive': {
    parameters: `${PATHS} @DestinationPath= CompressionLevel= Update Force PassThru`,
    apply: only((use) => runAs(use, ['zip', '-r', ...literalPaths(use.get('destinationpath'), use), ...pathsOf(use)])),
  },
  'Expand-Archive': {
    parameters: `${PATHS} @DestinationPath= Force PassThru`,
    apply: only((use) =>
      runAs(use, ['unzip', ...pathsOf(use), '-d', literalPaths(use.get('destinationpath'), use)[0] ?? NAME]),
    ),
  },
  'Get-ChildItem gci ls dir': {
    parameters: `${PATHS} @Filter= Recurse|s Force File|af Directory|ad Hidden|ah|h Name Depth= Include= Exclude= Attributes= ReadOnly System FollowSymlink`,
    apply: (use) => readEnvironment(use) ?? listChildren(use),
  },
  'Get-Item gi': {
    parameters: `${PATHS} ${FILTERS}`,
    apply: (use) => readEnvironment(use) ?? pathsOf(use).map((path) => fullPath(path, use)),
  },
  'Resolve-Path rvpa Convert-Path cvpa': {
    parameters: `${PATHS} Relative`,
    apply: (use) => pathsOf(use).map((path) => fullPath(path, use)),
  },
  'Test-Path': { parameters: `${PATHS} PathType|Type=`, apply: testPath },
  'Join-Path': {
    parameters: '@Path= @ChildPath= AdditionalChildPath= Resolve',
    apply: (use) =>
      writtenPaths(use).map((path) =>
        join(
          [asText([path]), ...(use.get('childpath') ?? NONE), ...(use.get('additionalchildpath') ?? NONE), ...use.rest],
          '/',
        ),
      ),
  },
  'Split-Path': {
    parameters: `${PATHS} Parent Leaf LeafBase Extension Qualifier NoQualifier IsAbsolute Resolve`,
    apply: splitPath,
  },
  'New-TemporaryFile': {
    parameters: '',
    apply: ({ context }) => [asFile(literal(`${context.analysis.world.tempDirs[0]}/${NAME}`))],
  },
  'Get-Location gl pwd': { parameters: '', apply: ({ context }) => [asFile(literal(context.scope.cwd))] },
  'Set-Location sl cd chdir': {
    parameters: `${PATHS} PassThru`,
    apply: (use) => enter(use, use.context.analysis.world.home),
  },
  'cd..': { parameters: '', apply: only((use) => changeFolder(use, '..')) },
  'Push-Location pushd': {
    parameters: `${PATHS} PassThru StackName=`,
    apply(use) {
      const { scope } = use.context;
      scope.pushedFolders = [scope.cwd, ...scope.pushedFolders.slice(0, 64)];
      return enter(use, '.');
    },
  },
  'Pop-Location popd': {
    parameters: 'PassThru StackName=',
    apply: only((use) => {
      const { scope } = use.context;
      changeFolder(use, scope.pushedFolders[0] ?? '.');
      scope.pushedFolders = scope.pushedFolders.slice(1);
    }),
  },
});
