// The packs protect every agent, and policy/ may not import the agents, so their lists are handed in from here.
import type { Home } from '../host/home.ts';
import type { AgentLists } from '../policy/compile.ts';
import { LayerLoader } from '../policy/layers.ts';
import { fromEveryAgent } from './index.ts';

export const AGENT_LISTS: AgentLists = {
  settingsFiles: fromEveryAgent((agent) => agent.settingsFiles),
  tokenFiles: fromEveryAgent((agent) => agent.tokenFiles),
  startsWithoutHooks: fromEveryAgent((agent) => agent.startsWithoutHooks),
};

export const createLayerLoader = (home: Home): LayerLoader => new LayerLoader(home, AGENT_LISTS);
