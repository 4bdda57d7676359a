// From an empty Cloudflare account to a running server. Each step checks what exists first, so it is safe to rerun.
import * as v from 'valibot';

/** These names match wrangler.toml. Wrangler finds the database by its name, so that file needs no id. */
const BINDING = 'DB';
const SECRET = 'HOLDGATE_ADMIN_TOKEN';

export interface Wrangler {
  /** Shows wrangler's output. With `input`, wrangler asks no questions. Throws if it fails. */
  run(args: string[], input?: string): void;
  /** Gives wrangler's output. */
  read(args: string[]): string;
  /** Gives what wrangler said if it failed, and shows nothing. */
  failureOf(args: string[]): string | undefined;
}

export interface Deployment {
  wrangler: Wrangler;
  database: string;
  /** Absent when wrangler.toml names none. */
  bucket: { name: string; jurisdiction?: string | undefined } | undefined;
  /** Writes wrangler.toml's settings without the bucket to a file, and gives its path. */
  configWithoutBucket(): string;
  location: string | undefined;
  /** Called only when the Worker has no secret yet. */
  newSecret(): string;
  say(line: string): void;
}

const Named = v.pipe(v.string(), v.parseJson(), v.array(v.object({ name: v.string() })));

function lists(wrangler: Wrangler, args: string[], name: string): boolean {
  const listed = v.safeParse(Named, wrangler.read(args));
  if (!listed.success) throw new Error(`\`wrangler ${args.join(' ')}\` did not print a list. Run it to see why.`);
  return listed.output.some((item) => item.name === name);
}

/** Cloudflare's codes for a bucket that does not exist, and for an account that has not turned R2 on. */
const NO_SUCH_BUCKET = '[code: 10006]';
const NO_R2 = '[code: 10042]';

/** False when the account cannot have one. Any other failure stops here, or a passing one would cut off an archive. */
function provideBucket({ wrangler, location, say }: Deployment, bucket: NonNullable<Deployment['bucket']>): boolean {
  const jurisdiction = bucket.jurisdiction && ['--jurisdiction', bucket.jurisdiction];
  const failure = wrangler.failureOf(['r2', 'bucket', 'info', bucket.name, ...(jurisdiction || [])]);
  if (failure?.includes(NO_R2)) return false;
  if (failure === undefined) say('It exists.');
  else if (failure.includes(NO_SUCH_BUCKET)) {
    // Wrangler takes a jurisdiction or a location, but not both.
    const place = jurisdiction || (location ? ['--location', location] : []);
    wrangler.run(['r2', 'bucket', 'create', bucket.name, '--update-config=false', ...place], '');
    say('wrangler.toml has the binding already, so add nothing to it.');
  } else {
    throw new Error(
      `${failure.trim()}\nThe bucket could not be looked up. An API token needs the permission Workers R2 Storage: Edit. For a fleet without an archive, delete [[r2_buckets]] from wrangler.toml.`,
    );
  }
  return true;
}

/** True when the secret was set by this run. One that exists is never replaced. */
export function deploy(deployment: Deployment): boolean {
  const { wrangler, database, bucket, location, newSecret, say } = deployment;
  say(`1/5 The database "${database}"`);
  if (lists(wrangler, ['d1', 'list', '--json'], database)) say('It exists.');
  else
    wrangler.run(
      ['d1', 'create', database, '--update-config=false', ...(location ? ['--location', location] : [])],
      '',
    );

  say(bucket ? `2/5 The bucket "${bucket.name}"` : '2/5 No bucket, since wrangler.toml names none');
  const lacksR2 = bucket !== undefined && !provideBucket(deployment, bucket);

  // Migrations come first, since old code runs on new tables and new code does not run on old ones.
  say('3/5 Migrations');
  wrangler.run(['d1', 'migrations', 'apply', BINDING, '--remote'], '');

  say('4/5 The Worker');
  wrangler.run(['deploy', ...(lacksR2 ? ['--config', deployment.configWithoutBucket()] : [])]);

  say(`5/5 The secret ${SECRET}`);
  const isSet = lists(wrangler, ['secret', 'list', '--format', 'json'], SECRET);
  if (isSet) say('It exists, and stays as it is.');
  else wrangler.run(['secret', 'put', SECRET], newSecret());
  if (lacksR2) {
    say(
      "\nThis account has not turned R2 on, so the fleet works without an archive: records that do not fit the database are deleted. To get one, turn on R2 in Cloudflare's dashboard, and run this again.",
    );
  }
  return !isSet;
}

/** Says what a deployment to an empty account would run, and has wrangler bundle and check the Worker. */
export function dryRun({ wrangler, ...deployment }: Omit<Deployment, 'newSecret'>, scratch: string): void {
  const rehearsal: Wrangler = {
    read: () => '[]',
    failureOf: () => NO_SUCH_BUCKET,
    run(args) {
      deployment.say(`Would run: wrangler ${args.join(' ')}`);
      if (args[0] === 'deploy') wrangler.run([...args, '--dry-run', '--outdir', scratch], '');
    },
  };
  deploy({ ...deployment, wrangler: rehearsal, newSecret: () => '' });
}
