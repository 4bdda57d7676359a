import { onTestFinished } from 'vitest';
import { startMiniflare } from '../support/servers.ts';
import { clientFor, freshServer, scratchDir } from './client.ts';

/** The Worker's cron trigger, or on Node and Deno the run that follows each start. */
export async function scheduledServer(runtime, variables, { bucket = true } = {}) {
  const dir = scratchDir();
  if (runtime === 'workerd') {
    const settings = { HOLDGATE_ADMIN_TOKEN: 'secret', ...variables };
    const { url, stop, runJobs, r2 } = await startMiniflare(dir, 0, settings, { bucket });
    onTestFinished(stop);
    return { ...clientFor({ url, adminToken: 'secret' }), runJobs, r2 };
  }
  let server = await freshServer(runtime, { dir, variables, bucket });
  async function runJobs() {
    await server.stop();
    server = await freshServer(runtime, { dir, variables, bucket, port: server.port });
  }
  return { ...server, runJobs, dir };
}
