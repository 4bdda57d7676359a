import type { Fleet } from '../support/fleet.ts';
import { createVisitor } from '../support/visitor.ts';

/** The dashboard's page for a fleet's only device, as its admin sees it. */
export async function devicePage(fleet: Fleet): Promise<string> {
  const visitor = createVisitor(fleet.url);
  await visitor.signIn(fleet.adminToken);
  const [{ id }] = (await fleet.get('/devices')).items;
  return (await visitor.get(`/devices/${id}`)).html;
}
