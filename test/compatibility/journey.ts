// An admin and a device make every request that a device knows, and leave every kind of file that they keep.
import { canaryPolicy } from '../support/fixtures.ts';
import type { Machine } from '../support/machine.ts';

export const MAIL = 'Main is frozen until Monday.';

export const FLEET_POLICY = `${canaryPolicy('mode: enforce\ncontact: "#dev-platform"')}  - id: no-deploy
    action: deny
    reason: Deploys go through the pipeline.
    match: { run: deploy }
    exceptions: { max: 4h, by: approver }
ops: { journal: {}, mail: {} }
teams:
  infra: { rules: [{ id: no-sleep, action: ask, reason: Ask first., match: { run: sleep } }] }
`;

export async function journey(url: string, admin: Machine, device: Machine) {
  const policy = admin.write('holdgate.yaml', FLEET_POLICY);
  const next = admin.write('next.yaml', FLEET_POLICY.replace('#dev-platform', '#platform'));
  device.env.HOLDGATE_NO_RELAY = '1';

  await admin.must(['fleet', 'init', url]);
  await admin.must(['policy', 'publish', policy]);
  const invite = (await admin.must(['fleet', 'invite', '--team', 'infra'])).trim();
  await device.must(['join', invite, '--install', '--owner', 'dev@example.com']);

  await device.shell('touch a');
  await device.shell('ls');
  await device.send('SubagentStop', { agent_id: 'a1', agent_type: 'Explore', last_assistant_message: 'Two retries.' });
  await device.must(['note', 'The queue retries twice.']);
  const request = ['exception', 'request', 'no-deploy', '--reason', 'Incident 7', '--json'];
  await admin.must(['exception', 'grant', JSON.parse(await device.must(request)).id]);

  await admin.must(['fleet', 'rotate-key']);
  await admin.must(['policy', 'backtest', '--fleet', next]);
  await admin.must(['policy', 'publish', next, '--rollout', 'team:infra,100']);
  await admin.must(['mail', 'send', '--fleet', MAIL]);
  await device.must(['sync']);
  await device.must(['sync']);
  return { invite };
}
