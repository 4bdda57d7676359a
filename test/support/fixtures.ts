// Machines and fleets that end with the test, and a policy whose forbidden calls are harmless.
import { onTestFinished } from 'vitest';
import { identityOf } from '../../relay/host/process-identity.ts';
import { createFleet, withScope } from './fleet.ts';
import { createMachine } from './machine.ts';

export function useMachine(options = {}) {
  const machine = createMachine(options);
  onTestFinished(() => machine.close(), 60_000);
  return machine;
}

export async function useFleet(runtime = 'node') {
  const fleet = await createFleet(runtime);
  onTestFinished(() => fleet.close(), 60_000);
  return fleet;
}

export const canaryPolicy = (head = 'mode: enforce') =>
  withScope(`version: 1
${head}
rules:
  - id: no-touch
    action: deny
    reason: Nothing is touched here.
    instead: Leave it alone.
    match: { run: { program: touch } }
  - id: frozen
    action: deny
    reason: That folder is frozen.
    match: { write: ["frozen/**"] }
`);

export const isRunning = (pid: number) => identityOf(pid) !== undefined;

export const PATIENTLY = { timeout: 40_000, interval: 100 };
