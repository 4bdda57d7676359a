// The format of Codex's apply_patch, which is both a tool and a command.

export interface PatchChange {
  path: string;
  isDeleted: boolean;
  added: string[];
}

/** OpenCode needs no space after the colon. */
const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to):(.+)$/s;

/** A move deletes the old path and writes the new one. */
export function changesInPatch(patch: string): PatchChange[] {
  const changes: PatchChange[] = [];
  for (const line of patch.split(/\r?\n/)) {
    // Codex takes an indented header too, so a context line that looks like one counts as one.
    const [, verb, path] = HEADER.exec(line.trim()) ?? [];
    const last = changes.at(-1);
    if (last && verb === 'Move to') last.isDeleted = true;
    if (path) changes.push({ path: path.trim(), isDeleted: verb === 'Delete File', added: [] });
    else if (line.startsWith('+')) last?.added.push(line.slice(1));
  }
  return changes;
}
