import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../../base/paths.ts';
import { type Fence, globsForAgents, isTree } from './fences.ts';

export interface AgentPath {
  kind: 'read' | 'write';
  /** Absolute, or from the project. */
  path: string;
  isTree: boolean;
}

/**
 * The paths for an agent's settings. One outside the project is given only while it exists, since the agent's sandbox
 * would otherwise make a stand-in there, and fail where it may not.
 */
export function agentPaths(
  fences: readonly Fence[],
  { userHome, agentHome, holdgateHome }: { userHome: string; agentHome: string; holdgateHome: string },
): AgentPath[] {
  const folders: Record<string, string> = { '.': '.', '/': '/', '~': userHome, $AGENT_HOME: agentHome };
  return fences
    .filter((fence) => fence.kind !== 'fetch')
    .flatMap((fence) =>
      globsForAgents(fence).map((glob) => ({
        kind: fence.kind,
        path: join(folders[glob.anchor] ?? '.', ...glob.fixed),
        isTree: isTree(glob),
      })),
    )
    .filter(
      ({ path }) =>
        !path.startsWith('/') || (existsSync(path) && !isWithin(path, holdgateHome) && !isWithin(holdgateHome, path)),
    );
}
