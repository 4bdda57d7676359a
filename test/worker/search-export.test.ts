import { describe, expect, test } from 'vitest';
import { RUNTIMES } from '../support/servers.ts';
import { signedIn } from '../support/visitor.ts';
import { record, reject, times, useFleet } from './client.ts';

const cellsOf = (row) =>
  [...`${row},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,"]*)),/g)].map(
    ([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare,
  );

describe.each(RUNTIMES)('%s', (runtime) => {
  const api = useFleet(runtime);

  async function exported(query, cursor?) {
    const { text, headers } = await api.admin('GET', `/export?${query}&cursor=${cursor ?? ''}`);
    return { text, cursor: headers.get('holdgate-cursor'), more: headers.get('holdgate-more') === 'true' };
  }

  test('a search wants every word, in any case, and takes each as it is typed', async () => {
    const device = await api.enrol();
    const texts = ['Échec du DÉPLOIEMENT', '100% of "C:\\temp"', "1000 of it's_x", `needle ${'long'.repeat(30)}`];
    await device.push([...texts.map((text) => record('note', { text })), reject({ evidence: 'a needle' })]);
    const find = async (q) =>
      (await api.get(`/records?order=arrival&device=${device.id}&q=${encodeURIComponent(q)}`)).items.map(
        ({ text, evidence }) => text ?? evidence,
      );
    expect(await find('déploiement  échec')).toEqual([texts[0]]);
    expect(await find('100%')).toEqual([texts[1]]);
    expect(await find('"c:\\TEMP"')).toEqual([texts[1]]);
    expect(await find("'s_")).toEqual([texts[2]]);
    expect(await find('long'.repeat(30))).toEqual([texts[3]]);
    expect(await find('NEEDLE')).toEqual([texts[3], 'a needle']);
    expect(await find('needle frozen-migrations')).toEqual(['a needle']);
    expect(await find('evidence')).toEqual([]);
  });

  test('a search finds phrases, any spelling of a letter, devices and ids', async () => {
    const device = await api.enrol('search', { hostname: 'Zoë-mbp', user: 'zed', owner: 'Zoe@Example.com' });
    const session = '7F3a404c-1d2e-4f5a-8b9c-0d1e2f3a4b5c';
    const notes = {
      phrase: record('note', { text: 'Never git push\nto main', session }),
      apart: record('note', { text: 'push, then git --name="a b"', repo: 'git', session: 's1' }),
      dotted: record('note', { text: 'İstanbul ve DİYARBAKIR' }),
      plain: record('note', { text: 'istanbul, Straße, ΟΔΟΣ, 5 µs' }),
      decomposed: record('note', { text: 'CAFÉ ЙОД'.normalize('NFD') }),
    };
    await device.push(Object.values(notes));
    await (await api.enrol('search')).push([record('note', { text: 'Another' })]);
    const all = Object.keys(notes);
    const expected = {
      '"git push"': ['phrase'],
      '“GIT push to” never': ['phrase'],
      'git push': ['phrase', 'apart'],
      '"push git"': [],
      '--name="a b"': ['apart'],
      İstanbul: ['dotted', 'plain'],
      ISTANBUL: ['dotted', 'plain'],
      Diyarbakır: ['dotted'],
      'STRASSE straße οδος µs': ['plain'],
      'café йод': ['decomposed'],
      'ZOË-MBP': all,
      ['zoë'.normalize('NFD')]: all,
      'zoe@example.com main': ['phrase'],
      zed: all,
      [device.id]: all,
      [notes.plain.id]: ['plain'],
      [session]: ['phrase'],
      '7f3a404c': ['phrase'],
      s1: ['apart'],
      404: [],
    };
    for (const [q, names] of Object.entries(expected)) {
      const { items } = await api.get(`/records?order=arrival&team=search&q=${encodeURIComponent(q)}`);
      expect(
        items.map(({ id }) => all.find((name) => notes[name].id === id)),
        q,
      ).toEqual(names);
    }
  });

  test('an export goes on from its cursor, and a late upload is not skipped', async () => {
    const device = await api.enrol();
    const [sent, late] = [times(5, () => reject()), reject({ ts: '2020-01-01T00:00:00.000Z' })];
    const query = `device=${device.id}&limit=3`;
    await device.push(sent);
    const first = await exported(query);
    const second = await exported(query, first.cursor);
    expect(await exported(query, second.cursor)).toEqual({ text: '', cursor: second.cursor, more: false });
    await device.push([late]);
    const parts = [first, second, await exported(query, second.cursor)];
    expect(parts.map(({ more }) => more)).toEqual([true, false, false]);
    const lines = parts.flatMap(({ text }) => text.trimEnd().split('\n'));
    expect(lines.map((line) => JSON.parse(line))).toMatchObject([...sent, late]);
  });

  test('in CSV, every cell stays text and no field is lost', async () => {
    const device = await api.enrol();
    const formulas = ['=1+1', '+1', '-1', '@A1', '\t=1', '  =1'];
    const plain = ['a,"b"\nc', 'a-b=c'];
    await device.push([...formulas, ...plain].map((text) => record('note', { text, extra: { n: 1 } })));
    const first = await exported(`device=${device.id}&format=csv&limit=4`);
    const rest = await exported(`device=${device.id}&format=csv`, first.cursor);
    const [heading, ...rows] = (first.text + rest.text).trimEnd().split('\r\n').map(cellsOf);
    const column = (name) => rows.map((row) => row[heading.indexOf(name)]);
    expect(column('text')).toEqual([...formulas.map((text) => `'${text}`), ...plain]);
    expect(column('other')).toEqual(times(8, () => '{"extra":{"n":1}}'));
  });

  test("an export names each record's host, which a record cannot forge", async () => {
    const device = await api.enrol(undefined, { hostname: '=als-mac' });
    await device.push([reject({ hostname: 'another' })]);
    expect(JSON.parse((await exported(`device=${device.id}`)).text).hostname).toBe('=als-mac');
    const dashboard = await (await signedIn(api)).get(`/rejects/export?device=${device.id}`);
    for (const csv of [(await exported(`device=${device.id}&format=csv`)).text, dashboard.html]) {
      const [heading, row] = csv.trimEnd().split('\r\n').map(cellsOf);
      expect(row[heading.indexOf('hostname')]).toBe("'=als-mac");
    }
  });

  test('a page of large records is cut by size', async () => {
    const device = await api.enrol();
    for (let batch = 0; batch < 3; batch++)
      await device.push(times(15, () => record('big', { pad: 'x'.repeat(60_000) })));
    expect((await api.everyPage(`/records?device=${device.id}`)).map((page) => page.length)).toEqual([33, 12]);
  });
});
