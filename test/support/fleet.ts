import { join } from 'node:path';
import { apiOf } from './api.ts';
import { createMachine, type Machine } from './machine.ts';
import { type Runtime, startServer } from './servers.ts';

export type Fleet = Awaited<ReturnType<typeof createFleet>>;

/** Publishing needs a scope. A policy that has none, in YAML or JSON, gets the one that takes in every folder. */
export function withScope(policy: string) {
  if (policy.startsWith('{')) return JSON.stringify({ scope: { repos: ['*', 'unknown'] }, ...JSON.parse(policy) });
  return /^scope:/m.test(policy) ? policy : policy.replace(/^version: 1$/m, '$&\nscope: { repos: ["*", unknown] }');
}

/** A real server, and an admin's machine that has set the fleet up. */
export async function createFleet(runtime: Runtime = 'node', port = 0, variables = {}) {
  const admin = createMachine({ user: 'admin' });
  const dir = join(admin.root, 'server');
  let server = await startServer(runtime, { dir, port, variables });
  const { url, adminToken } = server;
  admin.env.HOLDGATE_ADMIN_TOKEN = adminToken;
  await admin.must(['fleet', 'init', url]);

  const get = (path: string) => apiOf(server)('GET', path);
  const invite = async (...flags: string[]) => (await admin.must(['fleet', 'invite', ...flags])).trim();

  return {
    ...{ admin, url, adminToken, get, invite },
    publish: (policy: string) => admin.must(['policy', 'publish', admin.write('holdgate.yaml', withScope(policy))]),
    enrol: async (device: Machine, ...flags: string[]) => device.must(['join', await invite(...flags), '--install']),
    records: async (query = 'kind=reject') => (await get(`/records?order=arrival&limit=500&${query}`)).items,
    stopServer: () => server.stop(),
    async startServer() {
      server = await startServer(runtime, { dir, port: server.port, variables });
    },
    async close() {
      await server.stop();
      admin.close();
    },
  };
}
