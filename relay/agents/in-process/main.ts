// The entry of the file that is kept beside the launcher. Committed loaders call these exports, so they keep their form.
import { type OpenCode, openCodePlugin } from '../opencode/plugin.ts';
import { type Pi, piExtension } from '../pi/extension.ts';
import type { Setup } from './relay-client.ts';

declare const HOLDGATE_SETUP: Setup;

export const opencode = (host: OpenCode): object => openCodePlugin(HOLDGATE_SETUP, host);

export const pi = (host: Pi): void => piExtension(HOLDGATE_SETUP, host);
