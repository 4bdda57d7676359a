// A day in a small fleet. Every record that the dashboard shows comes from a real hook call and a real relay.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'yaml';
import { apiOf } from '../support/api.ts';
import type { Fleet } from '../support/fleet.ts';
import { createLaptop, type Laptop } from './laptop.ts';
import { AWAY, FOLLOW_UPS, NEWLY_REFUSED, PEOPLE, REPORTED, REQUESTS, STORIES, UNHOOKED } from './script.ts';

const LIVE_PAUSE_MS = 7000;

const policyIn = (file: string) => parse(readFileSync(join(import.meta.dirname, file), 'utf8'));
const emailOf = ({ name }) => `${name}@example.com`;
const each = (laptops: Laptop[], work: (laptop: Laptop) => unknown) => Promise.all(laptops.map(work));
const sync = ({ machine }: Laptop) => machine.must(['sync']);

async function confirmFinding({ machine }: Laptop, words: string) {
  const [{ id }] = JSON.parse(await machine.must(['knowledge', 'search', words, '--json']));
  await machine.must(['knowledge', 'confirm', String(id)]);
}

/** The main job's policy, grown: then the candidate, which enforces a rule that was observed and adds another. */
function policies() {
  const first = policyIn('policy.yaml');
  const { observed, added, exceptions, ops } = policyIn('additions.yaml');
  const rules = first.rules.map((rule) => ({ ...rule, exceptions }));
  return {
    stable: { ...first, ops, rules: [...rules, { ...observed, mode: 'observe' }] },
    candidate: { ...first, ops, rules: [...rules, observed, added] },
  };
}

/** `brief` leaves out the sessions that only fill the charts. */
export function createDemoFleet(fleet: Fleet, { brief = false } = {}) {
  const working = PEOPLE.map(createLaptop);
  const [away, unhooked] = [AWAY, UNHOOKED].map(createLaptop);
  const laptops = [...working, away, unhooked];
  const named = (wanted: string) => working.find(({ name }) => name === wanted);
  const api = apiOf(fleet);
  const admin = (...args: string[]) => fleet.admin.must(args);
  const fileOf = (name: string, policy: object) => fleet.admin.write(name, JSON.stringify(policy));

  async function enrolAll() {
    const teams = [...new Set(laptops.map(({ team }) => team))];
    const codes = await Promise.all(teams.map((team) => fleet.invite('--team', team, '--uses', '20')));
    await each(laptops, async (laptop) => {
      const install = laptop === unhooked ? [] : ['--install'];
      await laptop.machine.must(['join', codes[teams.indexOf(laptop.team)], '--owner', emailOf(laptop), ...install]);
      if (laptop !== unhooked) await laptop.startRelay();
    });
  }

  async function askForExceptions(approverToken: string) {
    for (const { by, rule, reason, verdict } of REQUESTS.toReversed()) {
      const { machine } = named(by);
      const { id } = JSON.parse(await machine.must(['exception', 'request', rule, '--reason', reason, '--json']));
      if (verdict) await api('POST', `/exceptions/${id}/${verdict}`, {}, approverToken);
    }
  }

  /** Gives an admin's token. `others` are machines that have joined already. */
  async function populate(others = []) {
    const { stable, candidate } = policies();
    const tokenFor = async (name: string, role: string) => (await api('POST', '/tokens', { name, role })).token;
    const [adminToken, approverToken] = await Promise.all([
      tokenFor('Demo admin', 'admin'),
      tokenFor('On-call', 'approver'),
      api('PUT', '/roster', { owners: [...laptops, { name: 'hana' }].map(emailOf) }),
    ]);
    fleet.admin.env.HOLDGATE_ADMIN_TOKEN = adminToken;
    await admin('policy', 'publish', fileOf('stable.json', stable));
    await enrolAll();
    await each([...working, away], async (laptop) => {
      for (const hours of laptop.hours) {
        const story = STORIES[`${laptop.name} ${hours}`];
        if (story || !brief) await laptop.work({ minutesAgo: 60 * hours + 7 * laptop.name.length, ...story });
      }
    });
    await Promise.all([away.stopRelay(), each(working, sync)]);

    const draft = fileOf('candidate.json', candidate);
    await admin('policy', 'backtest', '--fleet', draft);
    await admin(
      'policy',
      'publish',
      draft,
      '--rollout',
      'team:payments,50,100',
      '--min-devices',
      '2',
      '--stage-time',
      '4h',
    );
    await Promise.all([each([...working, unhooked], sync), ...others.map((machine) => machine.must(['sync']))]);
    await each(working, async (laptop) => {
      const { prompt, confirms } = FOLLOW_UPS[laptop.name] ?? {};
      await laptop.work({ minutesAgo: 20, prompt, slips: laptop === working[0] ? [NEWLY_REFUSED] : [] });
      if (confirms) await confirmFinding(laptop, confirms);
    });
    await askForExceptions(approverToken);
    await named(REPORTED.by).machine.must(['report', REPORTED.rule, '--reason', REPORTED.reason]);
    await each(working, sync);
    return adminToken;
  }

  /** A laptop at a time makes a few calls and a slip. */
  async function keepWorking(signal: AbortSignal) {
    for (let turn = 0; await sleep(LIVE_PAUSE_MS, true, { signal }).catch(() => false); turn++) {
      await working[turn % working.length].work();
    }
  }

  return {
    ...{ laptops, populate, keepWorking },
    close() {
      for (const laptop of laptops) laptop.close();
    },
  };
}
