// What dist/cli.cjs holds. The command and the library share it, so that the package has one copy of the engine.
export { main } from './main.ts';

/** An import would load the engine for every command. The bundler turns this into a call that loads it on demand. */
export const loadGate = (): typeof import('./library/gate.ts') => require('./library/gate.ts');
