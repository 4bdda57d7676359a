// A full disk, a read-only home and a damaged database: no deny becomes a pass, and nobody is locked out.
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, rmSync, statSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Store } from '../../relay/store/store.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { canaryPolicy, PATIENTLY, useFleet, useMachine } from '../support/fixtures.ts';
import { DIST, run } from '../support/machine.ts';
import { needsLinux } from '../support/system.ts';
import { devicePage } from './device-page.ts';

const POLICY = canaryPolicy('mode: enforce\nops: { exit_hold: { max_holds: 3 }, task_guard: {} }');
const NO_RELAY = { HOLDGATE_NO_RELAY: '1' };
const PAGE = 4096;

/** No file can grow. */
const ON_FULL_DISK = ['/bin/sh', '-c', 'ulimit -f 0; exec "$@"', 'sh'];
/** Root would write whatever the modes say. */
const AS_USER = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-dac_override'] : [];

async function enforcing() {
  const machine = useMachine();
  await machine.use(POLICY);
  await machine.must(['install']);
  return machine;
}

async function enrolled() {
  const [fleet, machine] = [await useFleet(), useMachine()];
  await fleet.publish(POLICY);
  await fleet.enrol(machine);
  return { fleet, machine, database: join(machine.holdgateHome, 'relay.db') };
}

const under = (prefix, machine, event = 'PreToolUse') => ({
  argv: [...prefix, ...machine.installedHook(event)],
  env: NO_RELAY,
});

async function expectVerdicts(machine, options) {
  expect((await machine.shell('touch a', options)).verdict).toBe('deny');
  expect((await machine.call('Write', { file_path: 'frozen/a', content: '' }, options)).verdict).toBe('deny');
  expect((await machine.call('Write', { file_path: 'src/a', content: '' }, options)).verdict).toBe('none');
}

async function doctor(machine, prefix = []) {
  const argv = [...prefix, process.execPath, join(DIST, 'holdgate.js'), 'doctor', '--json'];
  const { stdout } = await run(argv, { cwd: machine.project, env: { ...machine.env, ...NO_RELAY } });
  const { ok, checks } = JSON.parse(stdout);
  return { ok, said: checks.map(({ result, topic, detail }) => `${result} ${topic} ${detail}`).join('\n') };
}

describe('on a full disk', () => {
  test('verdicts stand, a session that owes a note can leave, and doctor names the cause', async () => {
    const machine = await enforcing();
    await machine.send('PostToolUse', { tool_name: 'Write', tool_input: { file_path: 'a' } }, { env: NO_RELAY });
    // While another process has it open, the store can still be read.
    const reader = new Store(join(machine.holdgateHome, 'relay.db'), 1000);
    await expectVerdicts(machine, under(ON_FULL_DISK, machine));
    expect((await machine.send('Stop', {}, under(ON_FULL_DISK, machine, 'Stop'))).verdict).toBe('none');
    reader.close();
    expect((await doctor(machine, ON_FULL_DISK)).said).toMatch(/problem home The disk that holds .* is full/);

    expect((await machine.send('Stop', {}, { env: NO_RELAY })).verdict).toBe('block');
    expect((await doctor(machine)).ok).toBe(true);
  });

  test('rejects that end with their process are counted as lost', async (context) => {
    needsLinux(context, 'prlimit');
    const { fleet, machine } = await enrolled();
    await expectVerdicts(machine, under(ON_FULL_DISK, machine));
    await machine.must(['relay', 'start']);
    execFileSync('prlimit', [`--pid=${(await machine.status()).relay.pid}`, '--fsize=0:']);
    await machine.shell('touch b');
    await machine.must(['relay', 'stop']);
    await machine.must(['sync'], { env: NO_RELAY });
    expect([await fleet.records(), await devicePage(fleet)]).toEqual([[], expect.stringContaining('waiting, 3 lost')]);
  });

  test('the relay keeps rejects until there is room', async (context) => {
    needsLinux(context, 'prlimit');
    const { machine } = await enrolled();
    await machine.must(['relay', 'start']);
    const { pid } = (await machine.status()).relay;
    execFileSync('prlimit', [`--pid=${pid}`, '--fsize=0:']);
    await expectVerdicts(machine, {});
    expect(await machine.rejects()).toEqual([]);
    execFileSync('prlimit', [`--pid=${pid}`, '--fsize=unlimited:']);
    await machine.must(['relay', 'stop']);
    expect((await machine.rejects()).map(({ rule }) => rule)).toEqual(['no-touch', 'frozen']);
    expect((await machine.status()).outbox.lost).toBe(0);
  });
});

test('in a read-only home verdicts stand, and doctor makes it writable', async () => {
  const machine = await enforcing();
  await machine.shell('ls', { env: NO_RELAY });
  execFileSync('chmod', ['-R', 'a-w', machine.holdgateHome]);
  await expectVerdicts(machine, { ...under(AS_USER, machine), env: {} });
  expect((await machine.send('Stop', {}, under(AS_USER, machine, 'Stop'))).verdict).toBe('none');

  const { ok, said } = await doctor(machine, AS_USER);
  expect(said).toMatch(/repaired home .* had mode 500.*\nrepaired home These were read-only: .*relay\.db/);
  expect(ok).toBe(true);
  await machine.shell('touch b', under(AS_USER, machine));
  expect((await machine.rejects()).at(-1).evidence).toBe('touch b');
});

test('without its enrolment nobody is locked out, and doctor fails until the machine leaves', async () => {
  const { machine } = await enrolled();
  rmSync(join(machine.holdgateHome, 'enrolment.json'));
  expect((await machine.shell('ls', { env: NO_RELAY })).verdict).toBe('none');
  expect(await doctor(machine)).toEqual({
    ok: false,
    said: expect.stringMatching(/problem policy .*enrolment\.json is missing.* not enforced.*holdgate join CODE/),
  });
  await machine.must(['leave']);
  expect((await doctor(machine)).ok).toBe(true);
});

describe('with a damaged database', () => {
  function fillOutbox(path: string, count: number) {
    const store = new Store(path, 1000);
    const ts = new Date().toISOString();
    store.db.transaction(() => {
      for (let n = 0; n < count; n++) {
        store.records.add({ id: timePrefixedId(Date.now()), format: 1, ts, kind: 'note', text: `note ${n};` }, true);
      }
    });
    store.close();
  }

  function wipePageWith(path: string, text: string) {
    const offset = readFileSync(path).indexOf(text);
    const file = openSync(path, 'r+');
    writeSync(file, Buffer.alloc(PAGE, 0xff), 0, PAGE, offset - (offset % PAGE));
    closeSync(file);
  }

  test('doctor saves what can be read, and each other record is counted as lost at the Worker', async () => {
    const { fleet, machine, database } = await enrolled();
    fillOutbox(database, 400);
    for (const text of ['note 100;', 'note 300;']) wipePageWith(database, text);

    const { said } = await doctor(machine);
    const [saved, lost] = /repaired store .* (\d+) saved, (\d+) lost\./.exec(said).slice(1).map(Number);
    expect([saved + lost, saved > 300, lost > 0]).toEqual([400, true, true]);
    expect(statSync(`${database}.damaged`).size).toBeGreaterThan(0);

    await machine.must(['sync'], { env: NO_RELAY });
    expect(await fleet.records('kind=note')).toHaveLength(saved);
    expect((await fleet.get('/devices')).items[0].health.outbox).toEqual({ pending: 0, lost });
  });

  test('that is no database at all, verdicts stand, later rejects arrive, and the admin sees the loss', async () => {
    const { fleet, machine, database } = await enrolled();
    fillOutbox(database, 300);
    for (const name of ['relay.db', 'relay.lock']) {
      writeFileSync(join(machine.holdgateHome, name), 'not a database'.repeat(500));
    }
    await expectVerdicts(machine, { env: NO_RELAY });
    expect((await machine.holdgate(['sync'])).stderr).toContain('holdgate doctor');
    expect(await doctor(machine)).toMatchObject({
      ok: true,
      said: expect.stringMatching(/repaired store .*not a database.* 0 saved, an unknown number lost/),
    });
    await machine.must(['sync'], { env: NO_RELAY });
    expect(await fleet.records()).toHaveLength(2);
    expect((await fleet.get('/devices')).items[0].problems).toContain('lost_records');
    expect(await devicePage(fleet)).toContain('0 records waiting, an unknown number lost');
  });

  test('the relay rebuilds it unasked, and doctor tells of that', async () => {
    const machine = await enforcing();
    const database = join(machine.holdgateHome, 'relay.db');
    fillOutbox(database, 300);
    // These bytes hold the schema's version.
    writeFileSync(database, readFileSync(database).fill(0, 60, 64));
    await machine.must(['relay', 'start']);
    await expectVerdicts(machine, {});
    await expect.poll(() => machine.rejects(), PATIENTLY).toHaveLength(2);
    expect((await machine.status()).outbox).toEqual({ pending: 300, lost: 0 });
    expect((await doctor(machine)).said).toMatch(/warning .* The database was damaged .* rebuilt/);
  });
});
