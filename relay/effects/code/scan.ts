export { readCode as scanCode } from './interpret.ts';
