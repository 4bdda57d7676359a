import type { Running } from '../../invoke.ts';
import { literal } from '../../value.ts';
import { type Scope, setVariable } from '../scope.ts';

/** Options are kept among the variables, under names that no variable can have. */
export const hasOption = ({ variables }: Scope, name: string): boolean => variables.get(`-${name}`)?.length === 1;

export function setOptions({ program, args, context: { scope } }: Running): void {
  for (const { text } of args) {
    const name = text.toLowerCase().replaceAll('_', '');
    if (program === 'emulate' && /^(?:ba|k)?sh$/.test(name)) scope.dialect = 'bash';
    const isOn = (program !== 'unsetopt') !== name.startsWith('no');
    setVariable(scope, `-${name.replace(/^no/, '')}`, isOn ? [literal('on')] : []);
  }
}
