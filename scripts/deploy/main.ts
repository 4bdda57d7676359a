// `npm run deploy`
import { type StdioOptions, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Command, Option } from 'commander';
import { unstable_readConfig as readConfig, experimental_readRawConfig as readRawConfig } from 'wrangler';
import { randomHex } from '../../schema/bytes.ts';
import { type Deployment, deploy, dryRun, type Wrangler } from './steps.ts';

const root = join(import.meta.dirname, '../..');
const secretFile = join(root, '.wrangler/admin-token');
const config = join(root, 'wrangler.toml');
/** Beside wrangler.toml, since its paths are relative. */
const configCopy = join(root, 'wrangler.without-bucket.json');
const givenSecret = process.env.HOLDGATE_ADMIN_TOKEN?.trim();

const options = new Command('npm run deploy --')
  .description(
    "Create or upgrade the fleet server on Cloudflare: its database, bucket, migrations, Worker and admin's secret.",
  )
  .option('--dry-run', 'show the steps and bundle the Worker; needs no account and changes nothing')
  .addOption(
    new Option('--location <region>', 'where a new database and bucket should be').choices([
      'weur',
      'eeur',
      'apac',
      'oc',
      'wnam',
      'enam',
    ]),
  )
  .addHelpText('after', '\nFirst run `npx wrangler login`, or set CLOUDFLARE_API_TOKEN and CLOUDFLARE_ACCOUNT_ID.')
  .parse()
  .opts<{ dryRun?: boolean; location?: string }>();

const scratch = mkdtempSync(join(tmpdir(), 'holdgate-deploy-'));
const reportFile = join(scratch, 'wrangler.jsonl');

const start = (args: string[], input: string | undefined, stdio: StdioOptions) =>
  spawnSync(process.execPath, ['node_modules/wrangler/bin/wrangler.js', ...args], {
    cwd: root,
    env: { ...process.env, WRANGLER_OUTPUT_FILE_PATH: reportFile },
    stdio,
    input,
    encoding: 'utf8',
  });

function spawnWrangler(args: string[], input: string | undefined, output: 'inherit' | 'pipe'): string {
  const { status, stdout } = start(args, input, [input === undefined ? 'inherit' : 'pipe', output, 'inherit']);
  if (status === 0) return stdout;
  throw new Error(`\`wrangler ${args.join(' ')}\` failed. Mend what it says above, and run this again.`);
}

const wrangler: Wrangler = {
  run: (args, input) => void spawnWrangler(args, input, 'inherit'),
  read: (args) => spawnWrangler(args, '', 'pipe'),
  failureOf(args) {
    const { status, stderr } = start(args, '', 'pipe');
    return status === 0 ? undefined : stderr;
  },
};

/** A generated secret is saved to a file, because a printed one would stay in a CI log. */
function newSecret(): string {
  if (givenSecret) return givenSecret;
  mkdirSync(dirname(secretFile), { recursive: true });
  if (!existsSync(secretFile)) writeFileSync(secretFile, `${randomHex(32)}\n`, { mode: 0o600 });
  return readFileSync(secretFile, 'utf8').trim();
}

function deployedUrl(): string | undefined {
  const entries = readFileSync(reportFile, 'utf8').trim().split('\n');
  const targets: string[] = entries.flatMap((line) => JSON.parse(line).targets ?? []);
  return targets.find((target) => target.startsWith('https://'));
}

function databaseName(): string {
  const [binding] = readConfig({ config }).d1_databases;
  if (!binding?.database_name) throw new Error('wrangler.toml must have a [[d1_databases]] with a database_name.');
  return binding.database_name;
}

function namedBucket(): Deployment['bucket'] {
  const [binding] = readConfig({ config }).r2_buckets;
  return binding?.bucket_name ? { name: binding.bucket_name, jurisdiction: binding.jurisdiction } : undefined;
}

function configWithoutBucket(): string {
  writeFileSync(configCopy, JSON.stringify({ ...readRawConfig({ config }).rawConfig, r2_buckets: [] }));
  return configCopy;
}

function deployForReal(deployment: Omit<Deployment, 'newSecret'>): void {
  const isNew = deploy({ ...deployment, newSecret });
  const url = deployedUrl() ?? 'URL';
  console.log(`\nThe server is deployed at ${url}.${isNew ? ' Create its fleet:' : ''}`);
  if (!isNew) return;
  if (!givenSecret)
    console.log('  export HOLDGATE_ADMIN_TOKEN=$(cat .wrangler/admin-token)  # then move that file to your vault');
  console.log(`  holdgate fleet init ${url}`);
  console.log(`For single sign-on (docs/sign-in.md), give your provider the redirect address ${url}/sign-in/callback.`);
}

try {
  const deployment = {
    wrangler,
    database: databaseName(),
    bucket: namedBucket(),
    configWithoutBucket,
    location: options.location,
    say: console.log,
  };
  // `npm run deploy --dry-run`, without the `--`, reaches this script only as a variable. It must not deploy.
  if (options.dryRun || process.env.npm_config_dry_run === 'true') {
    dryRun(deployment, scratch);
    console.log('\nThe dry run passed. Nothing was sent to Cloudflare.');
  } else deployForReal(deployment);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
  rmSync(configCopy, { force: true });
}
