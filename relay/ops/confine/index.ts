// Hands the rules about paths and hosts to the agent's own sandbox. The work is done when a policy changes, so all that
// is left for an event is to catch up with the disk, and to keep a command from leaving the sandbox unasked.
import type { SettingsOf } from '../../../schema/ops.ts';
import type { Op } from '../../engine/op.ts';
import { refreshConfinement, waitForReload } from './refresh.ts';

export const confine: Op<SettingsOf<'confine'>> = {
  name: 'confine',
  // The agent's settings, like the rules in them, apply outside the policy's scope too.
  impliedBy: ({ ops }) => ops.confine !== undefined,

  gate({ event, settings, layer }) {
    if (event.kind !== 'tool_call' || event.call.input.dangerouslyDisableSandbox !== true) return undefined;
    if (layer.name === 'repo') return undefined;
    return {
      action: settings.strict ? 'deny' : 'ask',
      reason: 'This command would run outside the sandbox that backs the rules.',
      evidence: 'dangerouslyDisableSandbox',
      instead: 'Run it inside the sandbox, or tell the user what it needs.',
    };
  },

  async record({ event, services, world }) {
    // A change to the agent's settings arrives as `other`.
    if (event.kind === 'session_start' || event.kind === 'other')
      await refreshConfinement(services.home, { project: world.roots[0] });
    if (event.kind === 'session_start') await waitForReload(services.home);
  },
};
