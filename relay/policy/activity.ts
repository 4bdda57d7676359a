// Whether tool calls go up to the fleet, and what its users are told of that. Ask only about the fleet's policy.
import type { CompiledPolicy } from '../../schema/policy.ts';
import { limitedScope } from '../rules/scope.ts';

export const sendsActivity = ({ ops: { activity } }: CompiledPolicy): boolean =>
  activity !== undefined && activity.enabled !== false;

/** What `join`, `sync`, `status` and the notice in a session disclose. Undefined when no activity goes up. */
export function describeActivity(policy: CompiledPolicy): string | undefined {
  if (!sendsActivity(policy)) return undefined;
  const scope = limitedScope(policy);
  const where = scope ? `in repositories that match ${scope.repos.join(', ')}` : 'on this machine';
  const effects =
    policy.privacy?.evidence === false ? '' : ', and the programs, paths and hosts that it uses, redacted';
  return (
    `Every tool call ${where} goes up to the fleet, allowed ones too: its time, session, tool and verdict${effects}. ` +
    'Whole commands, prompts and file contents do not.'
  );
}
