import { onTestFinished } from 'vitest';
import { startMiniflare } from '../support/servers.ts';
import { clientFor, freshServer, scratchDir } from './client.ts';

/** The Worker's cron trigger, or on Node and Deno the run that follows each start. */
export async function scheduledServer(runtime, variables) {
  const dir = scratchDir();
  if (runtime === 'workerd') {
    const { url, stop, runJobs } = await startMiniflare(dir, 0, { HOLDGATE_ADMIN_TOKEN: 'secret', ...variables });
    onTestFinished(stop);
    return { ...clientFor({ url, adminToken: 'secret' }), runJobs };
  }
  let server = await freshServer(runtime, { dir, variables });
  async function runJobs() {
    await server.stop();
    server = await freshServer(runtime, { dir, variables, port: server.port });
  }
  return { ...server, runJobs };
}
