// Starts the real fleet server on loopback. Node and Deno run what `npm run build` left in dist/.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { Miniflare } from 'miniflare';
import { readMigrations } from '../../scripts/migrations.ts';
import { COMPILE_CACHE } from './machine.ts';
import { D1_PATH, remoteD1, SERVE_D1 } from './remote-d1.ts';

export const RUNTIMES = ['workerd', 'node', 'deno'] as const;
export type Runtime = (typeof RUNTIMES)[number];

export interface ServerOptions {
  /** Holds the database: a server started again on it finds the same data. */
  dir: string;
  port?: number;
  /** '' starts a server that has none. */
  adminToken?: string;
  variables?: Record<string, string>;
  /** False starts a server without R2 or an archive folder. */
  bucket?: boolean;
}

export interface Server {
  url: string;
  port: number;
  adminToken: string;
  stop(): Promise<void>;
}

const root = join(import.meta.dirname, '../..');

export const SERVER_COMMANDS = {
  node: [process.execPath, join(root, 'dist/holdgate-server.js')],
  deno: [
    join(root, 'node_modules/deno/deno'),
    ...['run', '--no-config', '--allow-net=127.0.0.1', '--allow-read', '--allow-write', '--allow-env'],
    join(root, 'dist/holdgate-server-deno.js'),
  ],
};

export const scratchEnv = (dir: string) => ({ HOME: dir, DENO_NO_UPDATE_CHECK: '1', NO_COLOR: '1', ...COMPILE_CACHE });

/**
 * Bare workerd drops a connection whose request body was left unread, even under the caller's next request.
 * Cloudflare's edge hides that, and so does `wrangler dev`, in this same way.
 */
const draining = (entry: string) => `
import worker from ${JSON.stringify(entry)};
export default {
  ...worker,
  async fetch(request, env, context) {
    if (request.url.endsWith('${D1_PATH}')) return (${SERVE_D1})(request, env.DB);
    const response = await worker.fetch(request, env, context);
    if (request.body && !request.body.locked) await request.body.pipeTo(new WritableStream()).catch(() => {});
    return response;
  },
};`;

const bundles = {};

/** The Worker on workerd, with a migrated D1. The statements of `restore` run before the migrations. */
export async function startMiniflare(
  dir: string,
  port = 0,
  variables: Record<string, string> = {},
  { entry = './worker/runtimes/cloudflare.ts', restore = [] as string[], bucket = true } = {},
) {
  const stdin = { contents: draining(entry), resolveDir: root };
  bundles[entry] ??= build({ stdin, bundle: true, format: 'esm', write: false });
  const { outputFiles } = await bundles[entry];
  const texts = Object.entries(variables).map(([name, value]) => [name, { type: 'text', value }]);
  const miniflare = new Miniflare({
    host: '127.0.0.1',
    port,
    cf: false,
    enableDevRegistry: false,
    resourcePersistencePath: dir,
    workers: [
      {
        config: {
          name: 'holdgate',
          compatibilityDate: '2026-12-01',
          manifest: { mainModule: 'index.js', modules: { 'index.js': { type: 'esm', contents: outputFiles[0].text } } },
          env: {
            DB: { type: 'd1', id: 'DB' },
            ...(bucket && { ARCHIVE: { type: 'r2', name: 'archive' } }),
            ...Object.fromEntries(texts),
          },
        },
      },
    ],
  });
  try {
    const url = (await miniflare.ready).origin;
    const d1 = remoteD1(url);
    const table = 'create table if not exists d1_migrations (id integer primary key, name text unique)';
    await d1.prepare([...restore, table].join(';\n')).run();
    const applied = (await d1.prepare('select name from d1_migrations').raw()).flat();
    const due = readMigrations().filter(({ name }) => !applied.includes(name));
    const noted = ({ name, sql }) => `${sql}\n;insert into d1_migrations (name) values ('${name}')`;
    if (due.length > 0) await d1.batch(due.map((migration) => d1.prepare(noted(migration))));
    const runJobs = async () => (await miniflare.getWorker()).scheduled({ cron: '* * * * *' });
    const r2 = () => miniflare.getR2Bucket('ARCHIVE');
    return { d1, r2, runJobs, url, stop: () => miniflare.dispose() };
  } catch (error) {
    await miniflare.dispose();
    throw error;
  }
}

async function startProcess([program, ...args]: string[], dir: string, port: number, variables: object) {
  const child = spawn(program, [...args, '--port', String(port), '--db', join(dir, 'holdgate.db')], {
    cwd: dir,
    env: { ...scratchEnv(dir), ...variables },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const kill = () => child.kill();
  process.once('exit', kill);
  async function stop() {
    process.off('exit', kill);
    kill();
    await exited;
  }
  for await (const line of createInterface(child.stdout)) return { url: line.replace('Listening on ', ''), stop };
  await stop();
  throw new Error(`the server exited with status ${child.exitCode} before it listened`);
}

export async function startServer(runtime: Runtime, options: ServerOptions): Promise<Server> {
  const { dir, port = 0, bucket = true, adminToken = 'admin-token-for-loopback-tests' } = options;
  const variables = { ...(adminToken && { HOLDGATE_ADMIN_TOKEN: adminToken }), ...options.variables };
  mkdirSync(dir, { recursive: true });
  const { url, stop } = await (runtime === 'workerd'
    ? startMiniflare(dir, port, variables, { bucket })
    : startProcess([...SERVER_COMMANDS[runtime], ...(bucket ? [] : ['--no-archive'])], dir, port, variables));
  let stopping: Promise<void> | undefined;
  return { url, port: Number(new URL(url).port), adminToken, stop: () => (stopping ??= stop()) };
}
