// Real devices and the real server in one process, with one clock and a policy that shares findings.
import { onTestFinished, vi } from 'vitest';
import { compilePolicy } from '../../relay/cli/policy-file.ts';
import { postNote } from '../../relay/ops/exit-hold/actions.ts';
import { listFindings } from '../../relay/ops/knowledge/actions.ts';
import { removeUserPolicy } from '../../relay/policy/user-policy.ts';
import { enrol } from '../../relay/sync/membership.ts';
import { syncNow } from '../../relay/sync/sync-now.ts';
import { timestamp } from '../../schema/common.ts';
import { fingerprint } from '../../schema/signing.ts';
import { keys } from '../worker/client.ts';
import { clockedFleet } from '../worker/clocked.ts';
import { actionContextOf } from './action-context.ts';
import { useOps } from './ops.ts';

export const SHOP = 'github.com/example/shop';
export const SHARING = { knowledge: { share: 'repo' } };

export async function sharingServer(ops = SHARING, database = 'sqlite') {
  const fleet = await clockedFleet(database);
  const { clock } = fleet;
  async function use(ops, more = {}) {
    const written = { version: 1, mode: 'enforce', scope: { repos: ['github.com/example/*'] }, ops, ...more };
    const { policy: stable } = compilePolicy(JSON.stringify(written), 'test');
    const release = await fleet.nextRelease({ stable, level: 2, created_at: timestamp(clock.now) });
    const { status, text } = await fleet.publish(release);
    if (status !== 201) throw new Error(text);
  }
  await use(ops);
  return {
    ...{ ...fleet, use },
    board: async (filter = {}) =>
      (await fleet.get(`/findings?${new URLSearchParams({ limit: 500, ...filter })}`)).items,
    takeDown: (id: string, body = {}) => fleet.admin('POST', `/findings/${id}/take-down`, body),
  };
}

export async function sharingFleet(ops = SHARING) {
  const fleet = await sharingServer(ops);
  /** `answer` can stand in for the server, or throw as a network does. */
  const wire = { paths: [], answer: (_path, _body) => undefined };
  vi.stubGlobal('fetch', async (url, init) => {
    const path = new URL(url).pathname.replace('/api/v1', '');
    wire.paths.push(path);
    const forged = await wire.answer(path, init.body && JSON.parse(init.body), () => fleet.transport(url, init));
    return forged ? Response.json(forged) : fleet.transport(url, init);
  });
  onTestFinished(() => void vi.unstubAllGlobals());

  async function machine(name: string, team?: string, origin = 'git@github.com:example/shop.git') {
    const box = useOps();
    removeUserPolicy(box.home);
    Object.defineProperty(box.clock, 'now', { get: () => fleet.clock.now });
    box.git('remote', 'add', 'origin', origin);
    const { token } = await fleet.invite({ team });
    const invite = { url: fleet.url, token, fleet: (await fleet.get('/fleet')).id, serial: 0 };
    const enrolment = await enrol(
      box.device,
      { ...invite, fingerprint: await fingerprint(keys.public_key) },
      { hostname: 'laptop', user: name, owner: `${name}@example.com` },
    );
    const act = async (action, ...args) => action(await actionContextOf(box), args.map(String), { limit: 500 });
    const findings = async () => (await act(listFindings)).data;
    const trySync = async () => (await syncNow(box.device, enrolment, box.world())).errors;
    async function sync() {
      const errors = await trySync();
      if (errors.length > 0) throw new Error(errors.join('\n'));
    }
    await sync();
    return {
      ...{ ...box, enrolment, act, findings, sync, trySync },
      note: (text: string) => postNote(box.device, box.world(), { text, session: 'writer' }),
      texts: async () => (await findings()).map(({ text }) => text).sort(),
    };
  }
  return { ...fleet, wire, machine };
}
