// An agent's settings for Node are meant for its project. They can load code, print text or stop Node from starting, so
// Holdgate's own Node runs without them. Those for proxies and CAs are not among them.
import { networkSettings } from './network.ts';

/** The installer repeats this list. */
export const PROJECT_NODE_SETTINGS = [
  'NODE_OPTIONS',
  'NODE_PATH',
  'NODE_DEBUG',
  'NODE_DEBUG_NATIVE',
  'NODE_V8_COVERAGE',
  'NODE_ICU_DATA',
  'NODE_PRESERVE_SYMLINKS',
  'NODE_PRESERVE_SYMLINKS_MAIN',
  'NODE_PENDING_DEPRECATION',
  'NODE_REDIRECT_WARNINGS',
  'NODE_TLS_REJECT_UNAUTHORIZED',
  'NODE_CHANNEL_FD',
  'NODE_UNIQUE_ID',
  'OPENSSL_CONF',
];

/** The launcher and bin/holdgate keep each setting under its name with this prefix. */
export const SET_ASIDE = 'HOLDGATE_CALLER_';

/** For another Node that runs Holdgate. */
export function ownNodeEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  // Node hands NODE_V8_COVERAGE on to a child unless the name is there, so the names stay, without values.
  const cleared = Object.fromEntries(PROJECT_NODE_SETTINGS.map((name) => [name, undefined]));
  return { ...env, ...cleared, ...networkSettings(env) };
}

/** For a command of the user's, which gets back what was set aside. */
export function callersEnv(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const restored = { ...env };
  for (const name of PROJECT_NODE_SETTINGS.filter((name) => SET_ASIDE + name in env)) {
    restored[name] = env[SET_ASIDE + name];
    delete restored[SET_ASIDE + name];
  }
  return restored;
}
