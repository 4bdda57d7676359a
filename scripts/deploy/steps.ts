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
}

export interface Deployment {
  wrangler: Wrangler;
  database: string;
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

/** True when the secret was set by this run. One that exists is never replaced. */
export function deploy({ wrangler, database, location, newSecret, say }: Deployment): boolean {
  say(`1/4 The database "${database}"`);
  if (lists(wrangler, ['d1', 'list', '--json'], database)) say('It exists.');
  else
    wrangler.run(
      ['d1', 'create', database, '--update-config=false', ...(location ? ['--location', location] : [])],
      '',
    );

  // Migrations come first, since old code runs on new tables and new code does not run on old ones.
  say('2/4 Migrations');
  wrangler.run(['d1', 'migrations', 'apply', BINDING, '--remote'], '');

  say('3/4 The Worker');
  wrangler.run(['deploy']);

  say(`4/4 The secret ${SECRET}`);
  const isSet = lists(wrangler, ['secret', 'list', '--format', 'json'], SECRET);
  if (isSet) say('It exists, and stays as it is.');
  else wrangler.run(['secret', 'put', SECRET], newSecret());
  return !isSet;
}

/** Says what a deployment to an empty account would run, and has wrangler bundle and check the Worker. */
export function dryRun({ wrangler, ...deployment }: Omit<Deployment, 'newSecret'>, scratch: string): void {
  const rehearsal: Wrangler = {
    read: () => '[]',
    run(args) {
      deployment.say(`Would run: wrangler ${args.join(' ')}`);
      if (args[0] === 'deploy') wrangler.run([...args, '--dry-run', '--outdir', scratch], '');
    },
  };
  deploy({ ...deployment, wrangler: rehearsal, newSecret: () => '' });
}
