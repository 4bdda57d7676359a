// The dependencies that each kind of manifest declares.

import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import type { World } from '../world.ts';
import {
  addressName,
  type Ecosystem,
  goSpec,
  namesOfPackage,
  normalName,
  npmDependency,
  type Package,
  pythonSpec,
} from './names.ts';

export const LARGEST_MANIFEST = 2_000_000;

type Table = Record<string, unknown>;

const tableOf = (value: unknown): Table => (typeof value === 'object' && value !== null ? (value as Table) : {});
const at = (value: unknown, path: string): unknown =>
  path.split('.').reduce((inner, key) => tableOf(inner)[key], value);
const valuesAt = (value: unknown, path: string): unknown[] => Object.values(tableOf(at(value, path)));
const entriesAt = (value: unknown, paths: string): [string, unknown][] =>
  paths.split(' ').flatMap((path) => Object.entries(tableOf(at(value, path))));
const textsIn = (values: unknown[]): string[] => values.flat().filter((item) => typeof item === 'string');
const found = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map(([, name = '']) => name);

/** An override only pins a version, unless it puts other code in the package's place. */
const replacements = (overrides: unknown): string[] =>
  Object.values(tableOf(overrides)).flatMap((source) =>
    typeof source === 'string' ? npmDependency('', source) : replacements(source),
  );

function packageJson(text: string): string[] {
  const json: unknown = parseJson(text, [], { allowTrailingComma: true });
  return [
    ...entriesAt(json, 'dependencies devDependencies optionalDependencies peerDependencies').flatMap(([name, source]) =>
      npmDependency(name, String(source)),
    ),
    ...['overrides', 'resolutions', 'pnpm.overrides'].flatMap((path) => replacements(at(json, path))),
  ];
}

/** An entry of Cargo, Poetry or Pipenv, which is a version or a table. */
function tomlDependency([key, entry]: [string, unknown]): string[] {
  const { path, workspace, git, url, package: renamed } = tableOf(entry);
  if (path !== undefined || workspace === true) return [];
  return [typeof renamed === 'string' ? renamed : key, ...textsIn([git, url]).flatMap(addressName)];
}

function cargoToml(text: string): string[] {
  const toml = parseToml(text);
  const sections = 'dependencies dev-dependencies dev_dependencies build-dependencies build_dependencies';
  return [
    ...[toml, toml.workspace, ...valuesAt(toml, 'target')].flatMap((owner) => entriesAt(owner, sections)),
    ...valuesAt(toml, 'patch').flatMap((patches) => Object.entries(tableOf(patches))),
  ].flatMap(tomlDependency);
}

const PYTHON_LISTS = `project.dependencies project.optional-dependencies dependency-groups build-system.requires
  tool.uv.dev-dependencies tool.pdm.dev-dependencies tool.rye.dev-dependencies`.split(/\s+/);

function pythonToml(text: string): string[] {
  const toml = parseToml(text);
  const environments = valuesAt(toml, 'tool.hatch.envs').map((one) => at(one, 'dependencies'));
  const tables = [
    ...entriesAt(toml, 'tool.poetry.dependencies tool.poetry.dev-dependencies tool.uv.sources packages dev-packages'),
    ...valuesAt(toml, 'tool.poetry.group').flatMap((group) => entriesAt(group, 'dependencies')),
  ];
  return [
    ...textsIn([...PYTHON_LISTS.flatMap((path) => valuesAt(toml, path)), ...environments]).flatMap(pythonSpec),
    ...tables.filter(([name]) => name !== 'python').flatMap(tomlDependency),
  ];
}

export const requirementsIn = (text: string): string[] =>
  text.split('\n').flatMap((line) =>
    pythonSpec(
      line
        .trim()
        .replace(/^(?:-e|--editable)[ =]+/, '')
        .replace(/(?:^|\s)#.*/s, ''),
    ),
  );

/** Of `require`, `tool` and the right side of `replace`. */
function goMod(text: string): string[] {
  let block = '';
  return text.split('\n').flatMap((line) => {
    const words = line
      .replace(/\/\/.*/s, '')
      .replaceAll('"', '')
      .trim()
      .split(/\s+/);
    if (words[0] === ')') block = '';
    if (words[1] === '(') block = words[0] ?? '';
    const [verb, ...rest] = block ? [block, ...words] : words;
    if (verb === 'replace') return goSpec(rest[rest.indexOf('=>') + 1] ?? '');
    return verb === 'require' || verb === 'tool' ? goSpec(rest[0] ?? '') : [];
  });
}

function gemfile(text: string): string[] {
  return text.split(/[\n;]/).flatMap((line) => {
    const name = /^\s*(?:gem|\w+\.add_(?:\w+_)?dependency)[\s(]+["']([^"']+)/.exec(line)?.[1];
    if (!name || /\bpath(?::| =>)/.test(line)) return [];
    const [, kind, source = ''] = /\b(git|github)(?::| =>) *["']([^"']+)/.exec(line) ?? [];
    return [name, ...addressName(kind === 'github' ? `github:${source}` : source)];
  });
}

const tomlLines = (text: string): string[] =>
  found(text, /^[ \t]*(?!(?:rust-)?version|edition|resolver|python)([\w-]+) *= *(?:\{|"[\^~=>]*[\d*])/gm);

export interface Format {
  ecosystem: Ecosystem;
  read(text: string): string[];
  /** What looks like a dependency in a piece of such a file, for an edit whose result cannot be worked out. */
  guess(piece: string): string[];
}

const FORMATS: [RegExp, Format][] = [
  [
    /\/package\.json$/i,
    {
      ecosystem: 'npm',
      read: packageJson,
      guess: (piece) => found(piece, /"(?!(?:version|node|npm)")([@\w./-]{1,214})": *"(?:[\^~>=]*[\d*]|latest)/g),
    },
  ],
  [/\/Cargo\.toml$/i, { ecosystem: 'cargo', read: cargoToml, guess: tomlLines }],
  [
    /\/(?:pyproject\.toml|Pipfile)$/i,
    {
      ecosystem: 'pypi',
      read: pythonToml,
      guess: (piece) => [...tomlLines(piece), ...found(piece, /"([\w.-]{1,200}) ?[<>=~]=/g)],
    },
  ],
  [
    /\/(?:(?:[\w.]+[-_])?requirements(?:[-_.][\w.-]+)?|requirements\/[^/]+)\.(?:txt|in)$/i,
    { ecosystem: 'pypi', read: requirementsIn, guess: (piece) => found(piece, /(?<![\w.-])([\w.-]+) ?[<>=~]=/g) },
  ],
  [
    /\/go\.mod$/i,
    { ecosystem: 'go', read: goMod, guess: (piece) => found(piece, /(?<!\S)(\S+) v\d/g).flatMap(goSpec) },
  ],
  [
    /\/(?:Gemfile|gems\.rb|[^/]+\.gemspec)$/i,
    { ecosystem: 'gem', read: gemfile, guess: (piece) => found(piece, /\bgem ["']([\w.-]+)/g) },
  ],
];

export const formatOf = (path: string): Format | undefined =>
  path.includes('/node_modules/') ? undefined : FORMATS.find(([name]) => name.test(path.slice(-300)))?.[1];

/** Undefined when the text does not parse. */
export function declaredIn(text: string, { read }: Format): string[] | undefined {
  try {
    return read(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
  } catch {
    return undefined;
  }
}

/** A folder and those above it, up to the top of its repository or project. */
export function projectFolders(start: string, world: World): string[] {
  if (start[0] !== '/') return [];
  const top = world.repository(start)?.root;
  const folders: string[] = [];
  for (let folder = start; folder !== ''; folder = folder.slice(0, folder.lastIndexOf('/'))) {
    folders.push(folder);
    if (top ? folder === top : world.roots.includes(folder)) return folders;
  }
  return [start];
}

/** Leaves out the packages that a manifest in the folder, or above it in the project, already declares. */
export function notYetDeclared(packages: Package[], start: string, world: World): Package[] {
  const ecosystem = packages[0]?.ecosystem;
  if (!ecosystem) return [];
  const folders = projectFolders(start, world).flatMap((folder) =>
    ecosystem === 'pypi' ? [folder, `${folder}/requirements`] : folder,
  );
  const paths = folders.flatMap((folder) => world.disk.list(folder).map((name) => `${folder}/${name}`));
  const declared = new Set(
    paths.flatMap((path) => {
      const format = formatOf(path);
      const text = format?.ecosystem === ecosystem && world.disk.readText(path, LARGEST_MANIFEST);
      return ((format && text && declaredIn(text, format)) || []).map((name) => normalName(ecosystem, name));
    }),
  );
  return packages.filter((one) => !namesOfPackage(one).some((name) => declared.has(name)));
}
