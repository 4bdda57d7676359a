import { currentHome } from '../host/home.ts';
import { refreshConfinement } from '../ops/confine/refresh.ts';
import { print, remark } from './output.ts';

/** Has the agents' sandbox settings follow a change of policy or wiring, and says how they stand. */
export async function updateSandboxes(leaving: readonly string[] = []): Promise<void> {
  const { agents, failure } = await refreshConfinement(currentHome(), { leaving });
  if (failure) remark(`Warning: ${failure}`);
  for (const { agent, path, problem } of agents) {
    if (problem) remark(`Warning: ${agent} is not confined by ${path}. ${problem}`);
    else print(`${agent} runs its commands in a sandbox that backs the rules, through ${path}.`);
  }
}
