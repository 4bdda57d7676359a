// An agent attaches the file that a prompt names with `@`, and fires no tool's hook for it.
import type { Action, ToolCall } from './call.ts';
import { absolute, Files } from './files.ts';
import type { World } from './world.ts';

const MENTION = /(?<=^|[\s。、？！])@(?:"([^"\n]+)"|((?:\\ |\S){1,4096}))/g;

/** The paths that a prompt may mean. A range of lines and the end of a sentence are no part of one. */
export function mentionsIn(prompt: string): string[] {
  const paths = [...prompt.matchAll(MENTION)].flatMap(([, quoted, bare = '']) => {
    const path = (quoted ?? bare.replaceAll('\\ ', ' ')).replace(/#.*/, '');
    const end = path.split('').findLastIndex((character) => /[\p{L}\p{N}_]/u.test(character)) + 1;
    return [path, path.slice(0, end), path.split(/[,;!?()[\]{}]/, 1)[0] ?? ''];
  });
  return [...new Set(paths)].filter(Boolean);
}

/** The reading of those that are files. Anything else, such as `@types/node` or a person, stays text. */
export function readingOf(mentions: readonly string[], world: World): ToolCall | undefined {
  const files = new Files(world, () => undefined);
  const actions = mentions
    .map((path) =>
      absolute(
        path.replace(/^~(?=\/)/, () => world.home),
        world.cwd,
      ),
    )
    .filter((path) => files.resolve(path).kind === 'file')
    .map((path): Action => ({ kind: 'read', path }));
  return actions.length > 0 ? { tool: '@', aliases: ['Read'], input: {}, actions } : undefined;
}
