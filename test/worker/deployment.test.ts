import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateSQLiteDrizzleJson, generateSQLiteMigration } from 'drizzle-kit/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readMigrations } from '../../scripts/migrations.ts';
import { ERROR_STATUS } from '../../worker/errors.ts';
import { ROUTES } from '../../worker/routes/index.ts';
import * as tables from '../../worker/store/tables.ts';
import { clientFor, failureOf, reject, scratchDir } from './client.ts';

const quietEnv = (home) => ({
  HOME: home,
  XDG_CONFIG_HOME: home,
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
});

test('wrangler.toml passes a dry run', () => {
  const dir = scratchDir();
  const args = ['node_modules/wrangler/bin/wrangler.js', 'deploy', '--dry-run', '--outdir', dir];
  expect(execFileSync(process.execPath, args, { env: quietEnv(dir), encoding: 'utf8' })).toMatch(/env\.DB.*D1/);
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
