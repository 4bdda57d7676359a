import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SERVER_COMMANDS, scratchEnv } from '../support/servers.ts';
import { freshServer, keys, scratchDir } from './client.ts';

describe.each(['node', 'deno'])('%s', (runtime) => {
  const [program, ...prefix] = SERVER_COMMANDS[runtime];
  const optionsFor = (dir, env) => ({ cwd: dir, env: { ...scratchEnv(dir), HOLDGATE_ADMIN_TOKEN: 'secret', ...env } });
  const run = (args, { dir = scratchDir(), env = {} } = {}) =>
    spawnSync(program, [...prefix, ...args], { ...optionsFor(dir, env), encoding: 'utf8', timeout: 30_000 });

  function expectOneLine({ status, stdout, stderr }, cause) {
    expect({ status, stdout, lines: stderr.trimEnd().split('\n') }).toEqual({
      status: 1,
      stdout: '',
      lines: [expect.stringMatching(cause)],
    });
  }

  test('--help names the flags and variables', () => {
    const { status, stdout } = run(['--help']);
    expect(status).toBe(0);
    for (const name of ['--port', '--db', '--host', 'HOLDGATE_ADMIN_TOKEN']) expect(stdout).toContain(name);
  });

  test.each([
    [['--port', '0'], /--db/],
    [['--port', '70000', '--db', 'x.db'], /0 to 65535/],
    [['--port', '0', '--db', ''], /--db.*Expected a value/],
    [['--port', '0', '--db', '.'], /cannot open the database \./],
  ])('%j fails in one line', (args, cause) => expectOneLine(run(args), cause));

  test('a bad variable fails in one line', () => {
    expectOneLine(
      run(['--port', '0', '--db', 'x.db'], { env: { HOLDGATE_POLL_SECONDS: '5m' } }),
      /HOLDGATE_POLL_SECONDS/,
    );
  });

  test('a taken port fails in one line', async () => {
    const { port } = await freshServer(runtime);
    expectOneLine(run(['--port', String(port), '--db', 'x.db']), /cannot listen.*already in use/i);
  });

  test('leaves alone a file that is not its database', () => {
    const dir = scratchDir();
    writeFileSync(join(dir, 'notes.txt'), 'Not a database.\n'.repeat(100));
    const other = new DatabaseSync(join(dir, 'other.db'));
    other.exec('create table orders (id)');
    other.close();
    for (const [file, cause] of Object.entries({ 'notes.txt': /not a database/, 'other.db': /another program/ })) {
      const before = readFileSync(join(dir, file));
      expectOneLine(run(['--port', '0', '--db', file], { dir }), cause);
      expect(readFileSync(join(dir, file)).equals(before)).toBe(true);
    }
  });

  test('refuses the database of a newer version', async () => {
    const dir = scratchDir();
    await (await freshServer(runtime, { dir })).stop();
    const sqlite = new DatabaseSync(join(dir, 'holdgate.db'));
    sqlite.exec("insert into d1_migrations (name) values ('9999_future.sql')");
    sqlite.close();
    expectOneLine(run(['--port', '0', '--db', 'holdgate.db'], { dir }), /newer version/);
  });

  test.each(['SIGTERM', 'SIGINT'])(
    'on %s, answers the request in flight and leaves one private file',
    async (signal) => {
      const dir = scratchDir();
      const child = spawn(program, [...prefix, '--port', '0', '--db', 'data/fleet.db'], optionsFor(dir, {}));
      onTestFinished(() => void child.kill('SIGKILL'));
      const [exited, stderr] = [once(child, 'exit'), text(child.stderr)];
      const [, url] = String(await once(child.stdout, 'data')).match(
        /^Listening on (http:\/\/127\.0\.0\.1:[1-9]\d*)\n$/,
      );

      const headers = { authorization: 'Bearer secret', expect: '100-continue' };
      const inFlight = request(`${url}/api/v1/fleet`, { method: 'POST', headers, agent: false });
      await once(inFlight, 'continue');
      await fetch(`${url}/healthz`);
      child.kill(signal);
      await vi.waitFor(async () => expect((await fetch(`${url}/healthz`)).status).toBe(503), 4000);
      inFlight.end(JSON.stringify({ public_key: keys.public_key }));
      expect((await once(inFlight, 'response'))[0].resume().statusCode).toBe(201);

      expect([await exited, await stderr]).toEqual([[0, null], '']);
      expect(readdirSync(join(dir, 'data'))).toEqual(['fleet.db']);
      expect(statSync(join(dir, 'data/fleet.db')).mode & 0o777).toBe(0o600);
    },
  );
});

test.each(['20.19.0', '22.18.0', '23.11.0'])('Node %s gets one clear line', (version) => {
  const [node, bin] = SERVER_COMMANDS.node;
  const pretend = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'${version}'})`;
  expect(spawnSync(node, ['--import', pretend, bin, '--help'], { env: {}, encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: `holdgate-server needs Node 22.19 or a later 22, or Node 24 or later; this is Node ${version}.\n`,
  });
});
