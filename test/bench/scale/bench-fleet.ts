import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { openRelease } from '../../../schema/release.ts';
import { generateKeyPair, sign } from '../../../schema/signing.ts';
import { releaseOf } from '../../schema/release-fixture.ts';
import { apiOf } from '../../support/api.ts';
import { startMiniflare, startServer } from '../../support/servers.ts';
import { fullPolicy } from '../workload.ts';

const TEAMS = 10;

export interface Member {
  id: string;
  token: string;
  team: string;
}

export type BenchFleet = Awaited<ReturnType<typeof setUp>>;

async function setUp(server) {
  const admin = apiOf(server);
  const keys = await generateKeyPair();
  const { id } = await admin('POST', '/fleet', { public_key: keys.public_key });
  const policy = JSON.parse(fullPolicy());
  policy.ops.knowledge = { share: 'repo' };
  const stable = compilePolicy(JSON.stringify(policy), 'bench').policy;
  const opened = new Map();
  let serial = 0;

  async function verify(envelope) {
    const { release, refusal } = await openRelease(envelope, { publicKey: keys.public_key, fleet: id, minSerial: 0 });
    if (refusal) throw new Error(refusal.message);
    return release;
  }

  return {
    ...{ ...server, admin },
    /** A release with every pack and op. */
    async publish() {
      const envelope = await sign('release', releaseOf(id, ++serial, { stable }), keys);
      await admin('POST', '/releases', envelope);
      return { serial, bytes: envelope.payload.length };
    },
    /** Once for all devices, which in life each have a processor of their own. */
    open(envelope) {
      if (!opened.has(envelope.signature)) opened.set(envelope.signature, verify(envelope));
      return opened.get(envelope.signature);
    },
    /** The devices are dealt out to the teams. */
    async enrol(size: number, teams = TEAMS) {
      const members: Member[] = [];
      async function enrolTeam(_, team: number) {
        const invite = await admin('POST', '/invites', {
          team: `team-${team}`,
          uses: size,
          expires_in_seconds: 86_400,
        });
        for (let index = team; index < size; index += teams) {
          const who = { hostname: `laptop-${index}`, user: 'dev', owner: `dev-${index}@example.com` };
          const { device, token } = await admin('POST', '/enrol', who, invite.token);
          members.push({ id: device, token, team: `team-${team}` });
        }
      }
      await Promise.all(Array.from({ length: teams }, enrolTeam));
      return members;
    },
  };
}

/** A new fleet on a real server. `entry` is a Worker of this folder, which wraps the real one. */
export async function withFleet<Result>(
  { runtime = 'workerd', entry = undefined as string | undefined },
  work: (fleet: BenchFleet) => Promise<Result>,
) {
  const dir = mkdtempSync(join(tmpdir(), 'holdgate-bench-'));
  const adminToken = 'admin-token-for-benchmarks';
  const variables = { HOLDGATE_ADMIN_TOKEN: adminToken, HOLDGATE_MAX_DATABASE_MB: '9000' };
  const server = await (runtime === 'workerd'
    ? startMiniflare(dir, 0, variables, { entry: entry && join(import.meta.dirname, entry) })
    : startServer(runtime, { dir, variables }));
  try {
    return await work(await setUp({ ...server, adminToken, dir }));
  } finally {
    await server.stop();
    rmSync(dir, { recursive: true });
  }
}
