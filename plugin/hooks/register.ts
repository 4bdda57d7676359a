import type { Register } from 'claude-code';
import { registerDisplay } from './display.tsx';
import { registerGate } from './gate.ts';

export const register: Register = (on) => {
  registerGate(on);
  registerDisplay(on);
};
