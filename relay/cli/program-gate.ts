import { currentInstallation } from '../host/installation.ts';
import { ProgramGate } from './library/gate.ts';
import type { Decision } from './library/types.ts';
import { remark } from './output.ts';

export const currentGate = (): ProgramGate => new ProgramGate({}, currentInstallation());

/** On stderr, since stdout belongs to the command. */
export function remarkOn({ reason, context, notice }: Decision): void {
  for (const text of [reason, context, notice]) if (text) remark(text);
}
