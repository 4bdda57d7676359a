import { MINUTE_MS } from '../../schema/time.ts';
import { runJobs } from '../jobs/index.ts';
import type { Services } from '../services.ts';

const PAUSE_MS = MINUTE_MS;

/** What a cron trigger does on Cloudflare. The first run starts at once; `stop` waits for one that is under way. */
export function scheduleJobs(services: Services): { stop: () => Promise<unknown> } {
  let running: Promise<unknown> | undefined;
  function tick(): void {
    running ??= runJobs(services).finally(() => {
      running = undefined;
    });
  }
  const timer = setInterval(tick, PAUSE_MS);
  tick();
  return {
    async stop() {
      clearInterval(timer);
      return running;
    },
  };
}
