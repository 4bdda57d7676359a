import { currentInstallation } from '../host/installation.ts';
import { ProgramGate } from './library/gate.ts';
import type { Decision } from './library/types.ts';
import { remark } from './output.ts';

export const currentGate = (): ProgramGate => new ProgramGate({}, currentInstallation());

/** Prints the decision's messages to stderr, since stdout belongs to the command. */
export function printDecision({ reason, context, notice }: Decision): void {
  for (const text of [reason, context, notice]) if (text) remark(text);
}
