// Asking the provider again, on the real runtimes. Their clocks cannot be moved, so the last check is dated back.
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { RUNTIMES, startMiniflare } from '../../support/servers.ts';
import { clientFor, failureOf, freshServer, scratchDir, times } from '../client.ts';
import { useProvider } from './fleet.ts';

const DATE_BACK = 'update person_sign_ins set checked_at = checked_at - 300000';

async function start(runtime, variables) {
  const dir = scratchDir();
  if (runtime === 'workerd') {
    const { url, d1, stop } = await startMiniflare(dir, 0, { ...variables, HOLDGATE_ADMIN_TOKEN: 'secret' });
    onTestFinished(stop);
    return { api: clientFor({ url, adminToken: 'secret' }), run: (sql) => d1.exec(sql) };
  }
  const api = await freshServer(runtime, { dir, variables });
  const sqlite = new DatabaseSync(join(dir, 'holdgate.db'), { timeout: 5000 });
  onTestFinished(() => sqlite.close());
  return { api, run: (sql) => sqlite.exec(sql) };
}

test.each(RUNTIMES)('on %s, parallel requests share one check, which follows the provider', async (runtime) => {
  const provider = await useProvider();
  const { api, run } = await start(runtime, provider.variables);
  const { token } = await provider.logIn(api, provider.add('ada', ['admins']));
  async function askLater() {
    await run(DATE_BACK);
    const answers = await Promise.all(times(6, () => api.call(token, 'GET', '/whoami')));
    return [...new Set(answers.map((answer) => answer.body.role ?? failureOf(answer)))];
  }
  expect(await askLater()).toEqual(['admin']);
  provider.add('ada', ['viewers']);
  expect(await askLater()).toEqual(['viewer']);
  provider.people.delete('ada');
  expect([await askLater(), provider.seen.refreshes]).toEqual([['401 sign_in_ended'], 3]);
});
