// The agent loads a few lines that never change. They import the plugin from beside the launcher, where upgrades renew it.
import { dirname, join } from 'node:path';
import { UserError } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { homeAt, LAUNCHER_NAME } from '../../host/home.ts';
import type { Handler } from '../formats/hook-entries.ts';
import type { HookForm } from '../formats/hook-form.ts';
import { readSettingsText } from '../formats/settings-file.ts';
import type { Wiring } from '../wiring.ts';

export const LOADER_NAME = 'holdgate.js';

const PLUGIN_NAME = 'holdgate-plugin.mjs';

export const pluginBeside = (launcher: string): string => join(dirname(launcher), PLUGIN_NAME);

const loaderText = (agent: string, plugin: string): string =>
  `// Written by \`holdgate install\`. Where Holdgate is not installed, it does nothing.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';

const plugin = ${JSON.stringify(plugin)}.replace(/^~/, homedir);

export default async (host) => (existsSync(plugin) ? (await import(plugin)).${agent}(host) : {});
`;

const NAMES_PLUGIN = new RegExp(`["']([~/].*/${PLUGIN_NAME})["']`);

/** A project's formatter, or git's line ends, may have changed a committed loader's layout. */
const withoutLayout = (code: string): string => code.replace(/[\s'"();,]/g, '');

const inShell = (path: string): string =>
  path.startsWith('~/') ? `"$HOME"${shellQuote(path.slice(1))}` : shellQuote(path);

/** The command is what the plugin falls back to, which `doctor` runs. */
const handlerFor = (agent: string, event: string, plugin: string): Handler => ({
  type: 'command',
  command: `ls ${inShell(plugin)} >/dev/null && exec ${inShell(join(dirname(plugin), LAUNCHER_NAME))} ${agent} ${event}`,
  plugin,
});

export const loaderHandler =
  (agent: string): Wiring['handler'] =>
  (event, scope, { launcher }, { userHome }) => {
    const isPortable = scope === 'project' && launcher === homeAt(join(userHome, '.holdgate')).launcher;
    return handlerFor(agent, event, isPortable ? `~/.holdgate/bin/${PLUGIN_NAME}` : pluginBeside(launcher));
  };

function readLoader(folder: string): { path: string; text: string | undefined; plugin: string | undefined } {
  const { path, text } = readSettingsText(join(folder, LOADER_NAME));
  const quoted = NAMES_PLUGIN.exec(text ?? '')?.[1];
  return { path, text, plugin: quoted?.replace(/\\(.)/g, '$1') };
}

const isIntact = (agent: string, text: string, plugin: string): boolean =>
  withoutLayout(text) === withoutLayout(loaderText(agent, plugin));

/** The wiring's path is the folder from which the agent loads plugins. */
export const loaderFile: HookForm = {
  hooksAt({ name, events }, folder) {
    const { text = '', plugin } = readLoader(folder);
    if (!plugin) return [];
    const isNarrowed = !isIntact(name, text, plugin);
    return events.map((event) => ({ event, handler: handlerFor(name, event, plugin), isNarrowed }));
  },

  adding({ name }, folder, wanted) {
    const { path, text = '', plugin: named } = readLoader(folder);
    if (text.trim() && !named) throw new UserError(`${path} is not Holdgate's, and needs another name.`);
    const plugin = String([...wanted.values()][0]?.plugin);
    const changes = named !== plugin || !isIntact(name, text, plugin);
    return { edits: [{ path, text: loaderText(name, plugin), changes }], before: { existed: false, empty: [] } };
  },

  removing(_wiring, folder) {
    const { path, plugin } = readLoader(folder);
    return [{ path, text: undefined, changes: plugin !== undefined }];
  },
};
