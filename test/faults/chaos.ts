// What goes wrong between a device and its server, chosen by a seed.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';

/** `npm run test:faults` sets it. */
export const IS_LONG = Boolean(process.env.HOLDGATE_LONG);
export const SEED = Number(process.env.HOLDGATE_SEED ?? 1);

/** The first few cases, or in a long run all. */
export const shortened = <Case>(cases: Case[], count: number) => (IS_LONG ? cases : cases.slice(0, count));

const NETWORK_FAULTS = {
  'connection cut': (_forward, response) => response.destroy(),
  'acknowledgement dropped': async (forward, response) => {
    await forward();
    response.destroy();
  },
  'answer truncated': async (forward, response) => {
    const { status, body } = await forward();
    response.writeHead(status, { 'content-length': body.length + 1 });
    response.write(body.subarray(0, body.length >> 1), () => response.destroy());
  },
  429: (_forward, response) => response.writeHead(429, { 'retry-after': '1' }).end(),
  500: (_forward, response) => response.writeHead(500).end('<h1>Error</h1>'),
  '500 after storing': async (forward, response) => {
    await forward();
    response.writeHead(500).end();
  },
};

export const NETWORK_FAULT_NAMES = Object.keys(NETWORK_FAULTS);

async function passOn(forward, response) {
  const { status, headers, body } = await forward();
  const kept = [...headers].filter(([name]) => !/^(content-(length|encoding)|transfer-encoding)$/.test(name));
  response.writeHead(status, kept.flat()).end(body);
}

/** While `faulty`, every other upload meets the next fault in turn. */
export async function startFaultyProxy(targetPort: number, tally: (fault: string) => void) {
  const state = { faulty: false };
  const faults = Object.entries(NETWORK_FAULTS);
  let uploads = 0;
  const server = createServer(async (request, response) => {
    async function forward() {
      const sent = await buffer(request);
      const { host, connection, ...headers } = request.headers;
      const options = { method: request.method, headers, body: sent.length > 0 ? sent : undefined };
      const answer = await fetch(`http://127.0.0.1:${targetPort}${request.url}`, options);
      return { status: answer.status, headers: answer.headers, body: Buffer.from(await answer.arrayBuffer()) };
    }
    const fails = state.faulty && request.url.endsWith('/records') && uploads++ % 2 === 0;
    const [name, behave] = fails ? faults[(uploads >> 1) % faults.length] : [undefined, passOn];
    if (name) tally(name);
    try {
      await behave(forward, response);
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  return { state, url: `http://127.0.0.1:${server.address().port}`, close };
}

/** A process, with whatever it starts, that can be killed outright and started again. */
export function killable([program, ...args]: string[], env: object) {
  let child: ChildProcess;
  return {
    start() {
      child = spawn(program, args, { env, detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
    },
    listening: () => once(createInterface(child.stdout), 'line'),
    async kill() {
      if (child.exitCode !== null || child.signalCode !== null) return;
      process.kill(-child.pid, 'SIGKILL');
      await once(child, 'exit');
    },
  };
}

/**
 * Variables that load `source` into a Node process. It calls `tookEffect()` when it changes something, and the test fails
 * if no process did, as happens behind the launcher, which keeps NODE_OPTIONS from Node.
 */
function preloaded(folder: string, name: string, source: string) {
  const [preload, marks] = [join(folder, `${name}.cjs`), join(folder, `${name}.marks`)];
  writeFileSync(marks, '');
  writeFileSync(
    preload,
    `let marked;
const tookEffect = () => {
  if (!marked) require('node:fs').appendFileSync(${JSON.stringify(marks)}, process.argv[2] + '\\n');
  marked = true;
};
${source}`,
  );
  /** The commands, such as `relay` or `hook`, in which it took effect. */
  const affected = () => [...new Set(readFileSync(marks, 'utf8').split('\n').filter(Boolean))];
  onTestFinished(() => expect(affected(), `the commands that ${name} took effect in`).not.toEqual([]));
  return { affected, env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` } };
}

/** Node processes that get `env` have a clock that is off by whatever was last `set`. */
export function skewedClock(folder: string) {
  const offset = join(folder, 'skew');
  function set(ms: number) {
    // By a rename, since a running process may read it at any moment.
    writeFileSync(`${offset}.next`, String(Math.round(ms)));
    renameSync(`${offset}.next`, offset);
  }
  set(0);
  const source = `const real = Date.now;
Date.now = () => {
  const skew = Number(require('node:fs').readFileSync(${JSON.stringify(offset)}, 'utf8'));
  if (skew !== 0) tookEffect();
  return real() + skew;
};`;
  return { set, ...preloaded(folder, 'skewed-clock', source) };
}

/** Node processes that get these variables wait only a moment where they would wait exactly `ms`. */
export function withoutWaitOf(ms: number, folder: string) {
  const source = `for (const name of ['setTimeout', 'setInterval']) {
  const real = globalThis[name];
  globalThis[name] = (run, wait, ...rest) => {
    if (wait === ${ms}) tookEffect();
    return real(run, wait === ${ms} ? 50 : wait, ...rest);
  };
}`;
  return preloaded(folder, 'shortened-wait', source).env;
}
