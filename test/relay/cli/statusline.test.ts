import { readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import manifest from '../../../package.json';
import plugin from '../../../plugin/.claude-plugin/plugin.json';
import { claudeCode } from '../../../relay/agents/claude-code/index.ts';
import { OWN_VARIABLES } from '../../../relay/host/caller-env.ts';
import { canaryPolicy, useFleet, useMachine } from '../../support/fixtures.ts';

const inputOf = ({ session, project }) => JSON.stringify({ session_id: session, workspace: { project_dir: project } });
const line = (machine, input = inputOf(machine)) => machine.must(['statusline'], { input, env: { NO_COLOR: '1' } });

test('the line says what is off, and counts what observing would have refused', async () => {
  const machine = useMachine();
  expect(await line(machine)).toBe('Holdgate not wired: run `holdgate install`\n');
  await machine.must(['install']);
  expect(await line(machine, 'not JSON')).toBe('Holdgate no policy\n');
  await machine.use(canaryPolicy('mode: observe'));
  await machine.shell('touch frozen/a');
  expect(await line(machine)).toBe('Holdgate observe · 0 refused · 1 would be refused\n');
});

test("the line and the plugin's band show the release, the session's refusals and a sync that fails", async () => {
  const [fleet, machine] = [await useFleet(), useMachine()];
  await fleet.publish(canaryPolicy());
  await fleet.enrol(machine);
  expect(await line(machine)).toBe('Holdgate enforce · release 1 · 0 refused · synced\n');
  await fleet.stopServer();
  await machine.must(['relay', 'start']);
  await machine.shell('touch "\u001b[2Ja"');
  await machine.shell('touch b', { fields: { session_id: 'another' } });
  await machine.holdgate(['sync']);
  expect(await line(machine)).toMatch(/^Holdgate enforce · release 1 · 1 refused · sync failing, \d to send\n$/);

  const { band, rejects } = JSON.parse(await machine.must(['statusline', '--details'], { input: inputOf(machine) }));
  expect(rejects).toMatchObject([
    { detail: expect.not.stringContaining('\u001b'), reason: 'Nothing is touched here.' },
  ]);
  const socketPath = join(machine.holdgateHome, 'relay.sock');
  const served = await new Promise((resolve, reject) =>
    request({ socketPath, method: 'POST', path: '/band' }, (response) => resolve(json(response)))
      .on('error', reject)
      .end(JSON.stringify({ session: machine.session, project: machine.project })),
  );
  expect(served.slice(0, 3)).toEqual(band.slice(0, 3));
  expect(statSync(socketPath).mode & 0o777).toBe(0o600);
});

test('the plugin has the version of the package, and sends each variable that the launcher does', () => {
  expect(plugin.version).toBe(manifest.version);
  const source = readFileSync(join(import.meta.dirname, '../../../plugin/hooks/gate.ts'), 'utf8');
  const needed = [...OWN_VARIABLES, ...claudeCode.variables.perCall];
  expect(needed.filter((name) => !source.includes(name))).toEqual(['PWD', 'CLAUDE_ENV_FILE']);
});
