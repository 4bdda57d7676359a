// The resident relay: by its own clock, and from sending an event to reading its answer.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { homeAt } from '../../relay/host/home.ts';
import { readAddress } from '../../relay/host/relay-address.ts';
import { Store } from '../../relay/store/store.ts';
import { timePrefixedId } from '../../schema/bytes.ts';
import { createFleet } from '../support/fleet.ts';
import { createMachine } from '../support/machine.ts';
import { against, median, quantile, report } from './measure.ts';
import { fullPolicy } from './workload.ts';

const WARM_UP = 1000;
const ROUNDS = 2000;
const BACKLOG = 100_000;
const CALLS_PER_SESSION = 500;

/** Speaks as the launcher does. Each call resolves to the milliseconds from the event to its answer. */
function callerOf(machine, commands: string[]) {
  const { port, token, pid } = readAddress(homeAt(machine.holdgateHome));
  let calls = 0;
  function nextBody(command = commands[calls % commands.length]) {
    const session_id = `session-${Math.floor(calls++ / CALLS_PER_SESSION)}`;
    const event = machine.payload('PreToolUse', {
      session_id,
      agent_id: 'a1',
      tool_name: 'Bash',
      tool_input: { command },
    });
    const fields = { agent: 'claude-code', call_id: randomUUID(), CLAUDE_PROJECT_DIR: machine.project, ...machine.env };
    return Buffer.from([...Object.entries(fields).map((field) => field.join('=')), event].join('\0'));
  }
  async function call() {
    const body = nextBody();
    const socket = connect({ port, host: '127.0.0.1', noDelay: true });
    socket.write(
      `POST /hook HTTP/1.1\r\nAuthorization: Bearer ${token}\r\nExpect: 100-continue\r\nContent-Length: ${body.length}\r\n\r\n`,
    );
    await once(socket, 'data');
    const started = performance.now();
    socket.write(body);
    let answer = '';
    while (!answer.endsWith('}\n')) answer += (await once(socket, 'data'))[0];
    const took = performance.now() - started;
    socket.destroy();
    // Undo's git fails, as the command itself would, on a path from another machine.
    if (/could not be checked|(?<!git [\w-]+ )failed/.test(answer)) throw new Error(`A hook failed: ${answer}`);
    return took;
  }
  /** As the plugin sends them, over connections that stay open, since a million new ones would use up the ports. */
  async function flood(count: number) {
    const options = { socketPath: homeAt(machine.holdgateHome).socket, path: '/hook', method: 'POST' };
    for (let n = 0; n < count; n++) {
      const [response] = await once(request(options).end(nextBody(`echo ${n}`)), 'response');
      if (response.statusCode !== 200) throw new Error(`The relay answered ${response.statusCode}`);
      await once(response.resume(), 'end');
    }
  }
  const residentMb = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;
  return { call, flood, residentMb };
}

/** The two relays take turns for as long as `holds`. */
async function compare(name: string, subject, fresh, holds: (round: number) => boolean) {
  const [own, beside] = [[], []];
  for (let round = 0; holds(round); round++) {
    own.push(await subject.call());
    beside.push(await fresh.call());
  }
  const [ms, ratio] = [median(own), median(own) / median(beside)];
  return [name, String(own.length), ms.toFixed(3), quantile(own, 0.99).toFixed(2), ratio.toFixed(2)];
}

function addBacklog({ db, records }: Store) {
  const reject = { format: 1, kind: 'reject', event: 'PreToolUse', op: 'rules', action: 'deny', reason: 'No.' };
  const ts = new Date().toISOString();
  db.transaction(() => {
    for (let n = 0; n < BACKLOG; n++) {
      records.add({ ...reject, id: timePrefixedId(Date.now()), ts, evidence: `touch ${n}` }, true);
    }
  });
}

/** The median of the last 500 calls as the relay reports it to the fleet: from the event in hand to its answer stored. */
async function ownMedian(machine, store: Store) {
  store.facts.set('latency', null);
  await machine.send('SessionEnd');
  while (!store.facts.get('latency')) await sleep(100);
  return store.facts.get('latency').p50_ms;
}

/** `size` is in events, which go through the relay at about a thousand a second. */
export async function benchRelay(commands: string[], { size: events = 1_000_000 } = {}) {
  const fleet = await createFleet();
  const machines = [createMachine(), createMachine()];
  const [agedMachine, freshMachine] = machines;
  try {
    await fleet.publish(fullPolicy());
    await fleet.enrol(agedMachine);
    // In no fleet, so that it takes no part in the sync or the backtest.
    await freshMachine.use(fullPolicy());
    for (const machine of machines) await machine.must(['relay', 'start'], { env: { HOLDGATE_IDLE_SECONDS: '86400' } });
    const [aged, fresh] = machines.map((machine) => callerOf(machine, commands));
    const store = new Store(homeAt(agedMachine.holdgateHome).database, 5000);

    await compare('', aged, fresh, (round) => round < WARM_UP);
    const rows = [await compare('at the start', aged, fresh, (round) => round < ROUNDS)];
    const own = [await ownMedian(agedMachine, store)];

    const resident = [aged.residentMb()];
    for (let tenth = 0; tenth < 10; tenth++) {
      await Promise.all([aged.flood(events / 20), aged.flood(events / 20)]);
      resident.push(aged.residentMb());
    }
    const soaked = `after ${events.toLocaleString('en')} events`;
    rows.push(await compare(soaked, aged, fresh, (round) => round < ROUNDS));
    own.push(await ownMedian(agedMachine, store));

    addBacklog(store);
    while (store.records.pendingCount() >= BACKLOG) await sleep(100);
    const isSyncing = (round) => round % 20 > 0 || store.records.pending(1).length > 0;
    rows.push(await compare(`while ${BACKLOG.toLocaleString('en')} records go up`, aged, fresh, isSyncing));

    await fleet.admin.must(['policy', 'backtest', '--fleet', 'holdgate.yaml']);
    const isReplaying = () => store.facts.get('backtests').ids.length > 0;
    while (!isReplaying()) await aged.call().then(() => sleep(100));
    rows.push(await compare('during a fleet backtest', aged, fresh, isReplaying));
    store.close();

    report("A call over loopback, with all packs and ops, the store's write included", [
      ['', 'calls', 'median ms', 'p99 ms', 'of a fresh relay'],
      ...rows,
    ]);
    console.log(`By its own clock: ${own[0]} ms, and ${own[1]} ${soaked}. Target ${against(Math.max(...own), 0.5)}`);
    const most = Math.max(...resident, aged.residentMb());
    console.log(`Resident MB at each tenth of the soak: ${resident.map(Math.round).join(', ')}`);
    console.log(`After the sync and the backtest: ${Math.round(aged.residentMb())}. Target ${against(most, 150)}`);
  } finally {
    for (const machine of machines) machine.close();
    await fleet.close();
  }
}
