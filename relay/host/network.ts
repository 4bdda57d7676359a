// Proxies and private CAs are Node's to handle. This hands its settings on to the relay, and says which one is missing.
import { resolve } from 'node:path';

/** Flags that a variable can stand for. The relay does not take the caller's NODE_OPTIONS, which can load a project's code. */
const FLAGS = { NODE_USE_ENV_PROXY: '--use-env-proxy', NODE_USE_SYSTEM_CA: '--use-system-ca' };

/** No variable stands for this one. */
const OPENSSL_CA = '--use-openssl-ca';

const hasFlag = ({ NODE_OPTIONS = '' }: NodeJS.ProcessEnv, flag: string): boolean =>
  NODE_OPTIONS.split(/\s+/).includes(flag);

/** What the relay needs beyond the variables as they are. It runs in another folder. */
export function networkSettings(env: NodeJS.ProcessEnv): Record<string, string> {
  const flags = Object.entries(FLAGS).filter(([, flag]) => hasFlag(env, flag));
  return {
    ...Object.fromEntries(flags.map(([name]) => [name, '1'])),
    // The launcher keeps the setting from the hook's own Node.
    ...(env.HOLDGATE_RELAY_USES_PROXY === '1' && { NODE_USE_ENV_PROXY: '1' }),
    ...(hasFlag(env, OPENSSL_CA) && { NODE_OPTIONS: OPENSSL_CA }),
    ...(env.NODE_EXTRA_CA_CERTS && { NODE_EXTRA_CA_CERTS: resolve(env.NODE_EXTRA_CA_CERTS) }),
  };
}

export function networkAdvice(cause: unknown, env: NodeJS.ProcessEnv): string {
  const code = cause instanceof Error && 'code' in cause ? String(cause.code) : '';
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code)) {
    return "For a private CA, set NODE_EXTRA_CA_CERTS to its certificate's file, or NODE_USE_SYSTEM_CA=1.";
  }
  const proxy = ['https_proxy', 'HTTPS_PROXY', 'http_proxy', 'HTTP_PROXY'].find((name) => env[name]);
  if (!proxy) return 'Check the address and the network.';
  if (!process.allowedNodeEnvironmentFlags.has(FLAGS.NODE_USE_ENV_PROXY)) {
    return `Node ${process.versions.node} ignores ${proxy}. Use Node 22.21, or 24.5 or later, with NODE_USE_ENV_PROXY=1.`;
  }
  const isUsed = env.NODE_USE_ENV_PROXY === '1' || hasFlag(env, FLAGS.NODE_USE_ENV_PROXY);
  return isUsed
    ? `Check the address, and the proxy in ${proxy}.`
    : `Node ignores ${proxy} until you set NODE_USE_ENV_PROXY=1.`;
}
