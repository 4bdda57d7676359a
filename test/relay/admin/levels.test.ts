// A publisher of a later version, where `branch` is a level 2 key, works with a real server and device of this one.
import { expect, test, vi } from 'vitest';
import { startBacktest } from '../../../relay/admin/backtest.ts';
import { fetchReadiness, publishOn, readBase } from '../../../relay/admin/publish.ts';
import { recoverFleet, rotateKey } from '../../../relay/admin/rotate.ts';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { homeAt } from '../../../relay/host/home.ts';
import { MATCH_KEYS } from '../../../relay/rules/match-keys.ts';
import { canaryPolicy, useFleet, useMachine } from '../../support/fixtures.ts';

const LATER = vi.hoisted(() => 1000);
vi.mock('../../../schema/release.ts', async (original) => ({ ...(await original<object>()), FEATURE_LEVEL: LATER }));
MATCH_KEYS.branch.level = LATER;

test("a release or a draft has the level of what its policies use, and not its publisher's", async () => {
  const fleet = await useFleet();
  const device = useMachine();
  device.env.HOLDGATE_NO_RELAY = '1';
  await fleet.publish(canaryPolicy());
  await device.must(['join', await fleet.invite()]);
  await device.must(['sync']);
  const home = homeAt(fleet.admin.holdgateHome);
  const old = compilePolicy(canaryPolicy(), 'p.yaml').policy;
  const newer = compilePolicy(canaryPolicy().replace('{ write:', '{ branch: main, write:'), 'p.yaml').policy;
  const publish = async (content) => publishOn(await readBase(home), content, Date.now());

  const ways = {
    publish: (stable) => publish({ stable }),
    revert: (stable) => publish({ stable, revert: true }),
    finish: (stable) => publish({ stable, finish: true }),
    rotate: (policy) => rotateKey(home, policy, Date.now()),
    recover: (policy) => recoverFleet(home, { policy, skip: 1, newKey: false }, Date.now()),
    backtest: (policy) => startBacktest(home, policy, 0, Date.now()),
  };
  for (const [name, send] of Object.entries(ways)) {
    await expect(send(newer), name).rejects.toThrow('needs a newer version');
    await send(old);
  }
  await expect(publish({ stable: old, candidate: newer })).rejects.toThrow(`feature level ${LATER}`);
  await rotateKey(home, undefined, Date.now());

  expect((await fleet.get('/releases')).items.map(({ level }) => level)).toEqual([1, 1, 1, 1, 1, 1]);
  expect(await device.must(['sync'])).toContain('Release 6 is now in force');
  const { endpoint } = await readBase(home);
  expect(await fetchReadiness(endpoint, { stable: old })).toMatchObject({ devices: 1, too_old: 0 });
  expect(await fetchReadiness(endpoint, { stable: newer })).toMatchObject({ devices: 1, too_old: 1 });
});
