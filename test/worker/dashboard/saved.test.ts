import { expect, test } from 'vitest';
import { timestamp } from '../../../schema/common.ts';
import { signedIn } from '../../support/visitor.ts';
import { reject } from '../client.ts';
import { clockedFleet } from '../clocked.ts';

test('the overview counts what was saved beside what was refused, and each count opens its rows', async () => {
  const api = await clockedFleet();
  await api.publish(await api.nextRelease());
  const ts = timestamp(api.clock.now);
  const saved = () => reject({ ts, suppressed: true, lifted: { by: 'undo', id: 'a' } });
  await (await api.enrol()).push([
    saved(),
    saved(),
    reject({ ts, suppressed: true }),
    reject({ ts, after_the_fact: true }),
  ]);
  const visitor = await signedIn(api);
  const overview = await visitor.get('/');
  expect(overview.text).toContain('1 enforced1 suppressed2 saved for undo');
  const lists = await Promise.all(overview.all(/<a class="key \w+" href="([^"]*)"/g).map((href) => visitor.get(href)));
  expect(lists.map(({ html }) => html.match(/>(?:After the fact|Saved(?=<)|Would deny)/g))).toEqual([
    ['>After the fact'],
    ['>Would deny'],
    ['>Saved', '>Saved'],
  ]);
});
