import { expect, test } from 'vitest';
import { useOps } from '../../../support/ops.ts';

test('exact prompts are answered with cards, and others pass', async () => {
  const box = useOps({
    instant_answers: { answers: { 'Who is on call': 'See the rota.' } },
    delegation: {},
    snapshot: { mode: 'observe' },
  });
  await box.shell('touch a');
  await box.send('PreCompact');
  const cards = {
    ' Holdgate  STATS\r\n': /Blocked +1 +1\n/,
    'holdgate features': /delegation +on +user policy[\s\S]*snapshot +observe/,
    'holdgate markers': /main +before compaction/,
    'holdgate health': /user policy +enforce, 0 rules\n +Ops +no failures/,
    'holdgate version': /Holdgate +\d+\.\d+/,
    'who is on call': /^See the rota\.$/,
  };
  for (const [prompt, card] of Object.entries(cards)) expect((await box.prompt(prompt)).reason).toMatch(card);
  for (const prompt of ['what does holdgate stats show?', 'constructor'])
    expect((await box.prompt(prompt)).answer).toEqual({});
  expect(box.records('reject')).toHaveLength(1);
});
