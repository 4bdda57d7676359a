import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateSQLiteDrizzleJson, generateSQLiteMigration } from 'drizzle-kit/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { deploy } from '../../scripts/deploy/steps.ts';
import { readMigrations } from '../../scripts/migrations.ts';
import { ERROR_STATUS } from '../../worker/errors.ts';
import { ROUTES } from '../../worker/routes/index.ts';
import * as tables from '../../worker/store/tables.ts';
import { clientFor, failureOf, reject, scratchDir } from './client.ts';
import { clockedFleet } from './clocked.ts';

const quietEnv = (home) => ({
  HOME: home,
  XDG_CONFIG_HOME: home,
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
});

test('`npm run deploy -- --dry-run` shows its steps, and bundles with the real wrangler', () => {
  const options = { env: quietEnv(scratchDir()), encoding: 'utf8' };
  const output = execFileSync(process.execPath, ['scripts/deploy/main.ts', '--dry-run'], options);
  expect(output).toMatch(
    /Would run: wrangler d1 create holdgate .*r2 bucket create holdgate-archive .*migrations apply DB --remote.*secret put/s,
  );
  expect(output).toMatch(/env\.DB.*D1.*env\.ARCHIVE.*R2.*The dry run passed/s);
});

/** Stands in for wrangler and an account, to check the order of the steps and what a second run leaves alone. */
function fakeAccount() {
  const account = { databases: [{ name: 'other' }], secrets: [], changes: [], failing: '', secret: undefined };
  Object.assign(account, { bucketFailure: 'The specified bucket does not exist. [code: 10006]', said: [] });
  const wrangler = {
    failureOf: () => account.bucketFailure,
    read: ([noun]) => JSON.stringify(noun === 'd1' ? account.databases : account.secrets),
    run(args, input) {
      const step = args.slice(0, 2).join(' ');
      if (step === account.failing) throw new Error('failed');
      account.changes.push(step);
      if (step === 'd1 create') account.databases.push({ name: args[2] });
      if (step === 'r2 bucket') account.bucketFailure = undefined;
      if (step === 'secret put') Object.assign(account, { secrets: [{ name: args[2] }], secret: input });
    },
  };
  const run = (secret) =>
    deploy({
      wrangler,
      database: 'holdgate',
      bucket: { name: 'archive' },
      configWithoutBucket: () => 'copy.json',
      newSecret: () => secret,
      say: (line) => account.said.push(line),
    });
  return { account, run };
}

test('a deployment creates what is missing, and an upgrade keeps the database and the secret', () => {
  const { account, run } = fakeAccount();
  expect([run('first'), run('second'), account.secret]).toEqual([true, false, 'first']);
  expect(account.changes).toEqual([
    'd1 create',
    'r2 bucket',
    'd1 migrations',
    'deploy',
    'secret put',
    'd1 migrations',
    'deploy',
  ]);
});

test('no Worker is deployed on a failed migration, and the next run goes on from there', () => {
  const { account, run } = fakeAccount();
  account.failing = 'd1 migrations';
  expect(() => run('first')).toThrow('failed');
  account.failing = '';
  run('second');
  expect(account.changes).toEqual(['d1 create', 'r2 bucket', 'd1 migrations', 'deploy', 'secret put']);
});

test('an account without R2 gets a fleet and is told why it has no archive, but any other failure stops', () => {
  const { account, run } = fakeAccount();
  account.bucketFailure = 'Authentication error [code: 10000]';
  expect(() => run('first')).toThrow(/10000.*Workers R2 Storage/s);
  account.bucketFailure = 'Please enable R2 through the Cloudflare Dashboard. [code: 10042]';
  run('first');
  expect(account.changes).toEqual(['d1 create', 'd1 migrations', 'deploy --config', 'secret put']);
  expect(account.said.at(-1)).toContain('has not turned R2 on');
});

test('the OpenAPI document describes every route', async () => {
  const { openapi, paths, components } = await (await clockedFleet()).get('/openapi.json');
  const operations = ROUTES.map(({ method, path }) => paths[path.replace(/:(\w+)/g, '{$1}')][method.toLowerCase()]);
  expect([openapi, new Set(operations.map(({ operationId }) => operationId)).size]).toEqual(['3.1.0', ROUTES.length]);
  for (const [index, { path, access, query }] of ROUTES.entries()) {
    const { security, parameters } = operations[index];
    const named = (place) => parameters.filter((parameter) => parameter.in === place).map(({ name }) => name);
    const expected = access === 'anyone' ? [[], undefined] : [[{ [access]: [] }], 'bearer'];
    expect([security, components.securitySchemes[access]?.scheme]).toEqual(expected);
    expect(named('path'), path).toEqual(path.match(/(?<=:)\w+/g) ?? []);
    expect(named('query'), path).toEqual(Object.keys(query?.entries ?? {}));
  }
  expect(paths['/tokens'].post.requestBody.content['application/json'].schema).toMatchObject({
    required: ['name', 'role'],
    properties: { role: { enum: ['viewer', 'approver', 'admin'] } },
  });
});

test("under wrangler.toml, the Worker asks for its migrations, and works with wrangler's", async () => {
  for (const [name, value] of Object.entries(quietEnv(scratchDir()))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { createTestHarness } = await import('wrangler');
  const harness = createTestHarness({
    workers: [{ configPath: 'wrangler.toml', secrets: { HOLDGATE_ADMIN_TOKEN: 'secret' } }],
  });
  onTestFinished(() => harness.close());
  const api = clientFor({ url: (await harness.listen()).url.origin, adminToken: 'secret' });

  const unmigrated = await api.init();
  expect([failureOf(unmigrated), unmigrated.body.error.message]).toEqual([
    '503 not_configured',
    expect.stringContaining('migrations apply'),
  ]);
  await harness.getWorker().applyD1Migrations('DB');
  await api.init();
  expect(await (await api.enrol()).push([reject()])).toMatchObject({ stored: 1 });
});

test('wrangler.toml closes old versions, keeps errors, and lets webhooks reach other Workers', async () => {
  for (const [name, value] of Object.entries(quietEnv(scratchDir()))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { unstable_readConfig: readConfig } = await import('wrangler');
  expect(readConfig({ config: 'wrangler.toml' })).toMatchObject({
    preview_urls: false,
    observability: { enabled: true, logs: { enabled: true, invocation_logs: false } },
    compatibility_flags: ['global_fetch_strictly_public'],
  });
});

test('the migrations are up to date with the tables', async () => {
  const number = readMigrations().at(-1).name.split('_')[0];
  const snapshot = JSON.parse(readFileSync(join('worker/store/migrations/meta', `${number}_snapshot.json`), 'utf8'));
  expect(await generateSQLiteMigration(snapshot, await generateSQLiteDrizzleJson(tables))).toEqual([]);
});

test('docs/api.md names every route and error', () => {
  const page = readFileSync('docs/api.md', 'utf8');
  const names = [...ROUTES.map(({ method, path }) => `${method} ${path}`), ...Object.keys(ERROR_STATUS)];
  expect(names.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
