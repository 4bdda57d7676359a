import { expect, test } from 'vitest';
import { scorePrompt } from '../../../../relay/ops/prompt-gate/scorer.ts';
import { useOps } from '../../../support/ops.ts';

const COMPLEX = 'Refactor the authentication flow across the codebase';
const VAGUE = 'make it better';
const LOOP = 'Fix src/a.ts and keep going until the tests pass';

test.for([
  [COMPLEX, 'complex'],
  ['Implement billing:\n- a table\n- an API\n- a page', 'complex'],
  ['migrate the database to postgres', 'complex'],
  ['Implement a tiny getter in a.ts', ''],
  ['fix the bug', 'vague'],
  ['fix the bug in src/a.ts', ''],
  [VAGUE, 'vague'],
  ['Can you clean up the dashboard stuff?', 'vague'],
  ['IMPROVE PERFORMANCE', 'vague'],
  ['Rewrite the whole app so things are nicer', 'complex vague'],
  [LOOP, 'loop'],
  ['Don’t stop until it works', 'loop'],
  ["Don't run until done, just try once", ''],
  ['Rename the label to "run until done"', ''],
  ['Fix the typo in README.md', ''],
  ['Improve parseDate in src/date.ts so that date.test.ts passes, without new dependencies', ''],
  ['How does the migration pipeline work across services?', ''],
  ['Look at this:\n```\nrefactor migrate architecture\n```', ''],
  ['yes, do it', ''],
  ['', ''],
])('%j is %j', ([prompt, wanted]) => {
  const { complexity, ambiguity, until_done } = scorePrompt(prompt);
  const found = [complexity >= 0.5 && 'complex', ambiguity >= 0.5 && 'vague', until_done && 'loop'];
  expect(found.filter(Boolean).join(' ')).toBe(wanted);
});

test('the workflow and the brief are injected, for prompts that a person typed', async () => {
  const box = useOps({ prompt_gate: { workflow: 'A design note comes first.' }, intent_brief: {} });
  expect((await box.prompt(COMPLEX)).context).toContain('A design note comes first.');
  expect((await box.prompt(VAGUE)).context).toMatch(/scope.*limits.*verification/);
  for (const prompt of [`<task-notification>${COMPLEX}`, `/plan ${VAGUE}`, 'thanks']) {
    expect((await box.prompt(prompt)).answer).toEqual({});
  }
  await box.prompt(LOOP);
  expect((await box.stop()).answer).toEqual({});
});

test('words and thresholds can be set, and either op sets the words of both', async () => {
  const words = { complex: ['überarbeit*', '重构'] };
  const box = useOps({ prompt_gate: { threshold: 0.45 }, intent_brief: { words } });
  for (const prompt of ['Bitte ÜBERARBEITEN', '请重构代码'])
    expect((await box.prompt(prompt)).context).toContain('workflow');
  expect((await box.prompt(COMPLEX)).context).toBeUndefined();
  expect(() => box.use({ prompt_gate: { words: {} }, intent_brief: { words } })).toThrow('share one scorer');
});

test.for([
  ['prompt_gate', COMPLEX],
  ['intent_brief', VAGUE],
])('strict %s blocks a prompt once, and logs none of its text', async ([op, prompt]) => {
  const box = useOps({ [op]: { strict: true } });
  expect([(await box.prompt(prompt)).verdict, (await box.prompt(prompt)).verdict]).toEqual(['block', 'none']);
  expect(box.records('reject')).toMatchObject([{ op }]);
  expect(JSON.stringify(box.records('reject'))).not.toContain(prompt);
});

test('a judge is asked once for both ops', async () => {
  const scores = JSON.stringify({ complexity: 1, ambiguity: 1, until_done: false, open: ['limits'] });
  const judge = ['sh', '-c', 'cat >> asked; echo "$0"', scores];
  const box = useOps({ prompt_gate: { judge, strict: true }, intent_brief: {} });
  expect((await box.prompt('hello')).context).toMatch(
    /workflow[\s\S]*leaves open its limits \(what must not change\)\./,
  );
  await box.prompt('from the judge', {}, { env: { HOLDGATE_EXECUTOR: 'holdgate-judge' } });
  expect(box.read('asked')).toBe('hello');
});

test.for([[['/nowhere']], [['false']], [['echo', '{"complexity": 7}']], [['sleep', '30']]])(
  'the scorer stands in for the judge %j',
  async ([judge]) => {
    const box = useOps({ prompt_gate: { judge, judge_timeout: '1s' } });
    expect((await box.prompt(COMPLEX)).context).toContain('workflow');
    expect(box.store.get().facts.get('op_failures').judge.count).toBe(1);
  },
);

test('loop mode runs until the indicators hold, the cap is reached or the user moves on', async () => {
  const box = useOps({ prompt_gate: { loop: true, max_loops: 2 } });
  const stops = async (count) => {
    const verdicts = [];
    while (verdicts.length < count) verdicts.push((await box.stop({ stop_hook_active: verdicts.length > 0 })).verdict);
    return verdicts.join(' ');
  };
  expect((await box.prompt(LOOP)).context).toContain('Loop mode is on');
  expect(await stops(4)).toBe('block block none none');
  await box.prompt(LOOP);
  await box.send('UserPromptSubmit.task-notification');
  expect(await stops(1)).toBe('block');
  await box.ran('npm test');
  expect(await stops(1)).toBe('none');
  await box.prompt(LOOP);
  await box.prompt('never mind');
  expect(await stops(1)).toBe('none');
});
