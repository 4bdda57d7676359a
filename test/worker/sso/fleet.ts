import { onTestFinished } from 'vitest';
import { startProvider } from '../../support/oidc.ts';
import { clockedFleet } from '../clocked.ts';

export async function useProvider() {
  const provider = await startProvider();
  onTestFinished(provider.stop);
  return provider;
}

/** A fleet with a provider and a clock that the test moves. Ada and Bo are admins. */
export async function fleetWithProvider(database = 'sqlite', settings = {}) {
  const provider = await useProvider();
  for (const login of ['ada', 'bo']) provider.add(login, ['admins']);
  const api = await clockedFleet(database, { ...provider.variables, ...settings });
  const whoami = (token) => api.call(token, 'GET', '/whoami');
  /** As a restart with other settings would. */
  function change(variables) {
    api.services.variables = { ...api.services.variables, ...variables };
  }
  return { api, provider, whoami, change };
}
