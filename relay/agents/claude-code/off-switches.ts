// The settings that keep Claude Code from running hooks.
import { isObject, type Settings } from '../formats/settings-file.ts';

/** The variables behind `--bare` and `--safe-mode`. */
const OFF_VARIABLES = ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE'];

/** The usual keys. A value of the wrong type under any key makes the client drop that whole file, silently. */
const KEY_TYPES: Record<string, readonly string[]> = {
  number: ['cleanupPeriodDays'],
  string: ['apiKeyHelper', 'model', 'outputStyle', 'language', 'agent', 'plansDirectory', 'otelHeadersHelper'],
  boolean: [
    'disableAllHooks',
    'includeCoAuthoredBy',
    'enableAllProjectMcpServers',
    'alwaysThinkingEnabled',
    'respectGitignore',
    'spinnerTipsEnabled',
  ],
  object: ['permissions', 'env', 'statusLine', 'sandbox', 'enabledPlugins', 'attribution'],
  list: [
    'permissions.allow',
    'permissions.deny',
    'permissions.ask',
    'permissions.additionalDirectories',
    'enabledMcpjsonServers',
    'disabledMcpjsonServers',
  ],
};

const typeOf = (value: unknown): string => (Array.isArray(value) ? 'list' : value === null ? 'null' : typeof value);

export function mistypedKey(settings: Settings): string | undefined {
  for (const [type, keys] of Object.entries(KEY_TYPES)) {
    for (const key of keys) {
      const value = key.split('.').reduce<unknown>((at, step) => (isObject(at) ? at[step] : undefined), settings);
      if (value !== undefined && typeOf(value) !== type) return `"${key}" is of type ${typeOf(value)}, not ${type}`;
    }
  }
  return undefined;
}

export const offVariable = (env: Record<string, unknown>): string | undefined =>
  OFF_VARIABLES.find((name) => /^(1|true|yes|on)$/i.test(String(env[name])));

/** Any settings file can turn off the hooks of all the others. */
export function offSwitch(settings: Settings): string | undefined {
  if (settings.disableAllHooks === true) return '"disableAllHooks" is true';
  const variable = isObject(settings.env) && offVariable(settings.env);
  return variable ? `"env" sets ${variable}` : undefined;
}
