// The parsers are loaded by the first call that needs them. The build gives each a file of its own.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

export const loadAcorn = (): typeof import('acorn') => require('acorn');
export const loadLezerPython = (): typeof import('@lezer/python') => require('@lezer/python');
