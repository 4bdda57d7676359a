import type { ExampleCall } from '../../schema/policy.ts';
import { isWithin, pathNames } from '../base/paths.ts';
import { absolute, normalise } from '../effects/files.ts';
import type { Disk, World } from '../effects/world.ts';

const HOME = '/home/user';
const PROJECT = `${HOME}/project`;
const FILES = ['README.md', 'package.json', 'src/index.ts', '.git/HEAD'];

export const examplePath = (path: string): string => normalise(absolute(path.replace(/^~(?=\/|$)/, HOME), PROJECT));

function diskWith(files: readonly string[], texts: ReadonlyMap<string, string>): Disk {
  const list = (folder: string): string[] => [
    ...new Set(
      files
        .filter((file) => isWithin(file, folder))
        .flatMap((file) => pathNames(file.slice(folder.length)).slice(0, 1)),
    ),
  ];
  return {
    list,
    kind(path) {
      if (list(path).length > 0 || path === '/tmp') return 'directory';
      return files.includes(path) ? 'file' : undefined;
    },
    linkTarget: () => undefined,
    readText: (path) => texts.get(path),
  };
}

/** The same imaginary machine for everyone, so that an example means the same on a laptop and in CI. */
export function exampleWorld({ repo, branch, files = [], committed = {}, changed = {}, shell }: ExampleCall): World {
  const texts = new Map(Object.entries({ ...committed, ...changed }).map(([path, text]) => [examplePath(path), text]));
  const repository = {
    root: PROJECT,
    name: repo ?? 'github.com/example/project',
    branch: branch ?? 'work',
    isCommitted: (path: string) => texts.has(path) && !Object.keys(changed).map(examplePath).includes(path),
  };
  return {
    cwd: PROJECT,
    roots: [PROJECT],
    home: HOME,
    tempDirs: ['/tmp', '/var/tmp'],
    holdgateHome: `${HOME}/.holdgate`,
    agentHome: `${HOME}/.claude`,
    shellVariables: { project: 'CLAUDE_PROJECT_DIR', agentHome: 'CLAUDE_CONFIG_DIR' },
    shell: shell === 'zsh' ? shell : undefined,
    caseInsensitive: false,
    disk: diskWith([...FILES, ...files, ...texts.keys()].map(examplePath), texts),
    repository: (folder) => (isWithin(folder, PROJECT) ? repository : undefined),
  };
}
