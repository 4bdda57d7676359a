// rimraf and del-cli expand the globs that they are given in quotes, `**` included.
import type { Running } from '../invoke.ts';
import { hasWildcard } from '../shell/pattern.ts';
import { expandZshGlob } from '../shell/zsh/globs.ts';
import { hasMark } from '../value.ts';

export function rimraf({ operands, builder, context }: Running): void {
  // What a `!pattern` keeps is not worked out, so such a call is judged only by its words.
  if (operands.some(({ text }) => text[0] === '!')) return;
  for (const { text } of operands) {
    if (hasMark(text) || !hasWildcard(text)) continue;
    for (const path of expandZshGlob(text, context).paths) builder.delete(path, builder.isFolder(path));
  }
}
