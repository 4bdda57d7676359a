import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { postNote } from '../../../../relay/ops/exit-hold/actions.ts';
import { decayContextOf } from '../../../../relay/ops/knowledge/findings.ts';
import { Findings } from '../../../../relay/ops/knowledge/tables.ts';
import { actionContextOf } from '../../../support/action-context.ts';
import { SUBAGENT, useOps } from '../../../support/ops.ts';

const DAY = 86_400_000;
const said = async (box, prompt, fields = {}) => (await box.prompt(prompt, fields)).context;
const editing = async (box, path, fields = {}) =>
  (await box.before('Write', { file_path: join(box.project, path), content: '' }, fields)).context;

describe('packs', () => {
  const packs = [
    { name: 'db', text: 'Use expand and contract.', keywords: ['migration', 'schema change'], paths: ['db/**'] },
    { name: 'infra', text: 'Plan first.', keywords: ['deploy', 'C++', '部署'], input: ['terraform apply'] },
    { name: 'map', index: { src: 'Sources.', 'src/billing/**': 'Money is in cents.' } },
  ];

  test.for([
    ['Write two MIGRATIONS', 'expand'],
    ['the schema changed', 'expand'],
    ['we are deploying', 'Plan first'],
    ['port it to c++', 'Plan first'],
    ['请部署服务', 'Plan first'],
    ['change the schema for immigration, plan c', undefined],
    ['"unbalanced AND (NEAR * \0', undefined],
  ])('the prompt %j brings up %s', async ([prompt, text]) => {
    const box = useOps({ knowledge: { packs } });
    expect(await said(box, prompt)).toEqual(text && expect.stringContaining(text));
    expect(box.logged).toEqual([]);
  });

  test('tool input and edited paths bring them up, the closest entry of an index first', async () => {
    const box = useOps({ knowledge: { packs } });
    expect((await box.shell('cat db/1.sql')).context).toBeUndefined();
    expect((await box.shell('echo Terraform  apply')).context).toContain('Plan first');
    expect((await box.shell('touch db/1.sql')).context).toContain('expand');
    expect(await editing(box, 'src/billing/tax.ts')).toMatch(/cents.*Sources/s);
  });

  test('each context gets one once, and again after compaction', async () => {
    const box = useOps({ knowledge: { packs } });
    const parallel = await Promise.all([editing(box, 'db/1'), editing(box, 'db/2'), said(box, 'migration')]);
    expect(parallel.filter(Boolean)).toHaveLength(1);
    expect(await editing(box, 'db/1', SUBAGENT)).toContain('expand');
    await box.send('SessionStart.resume');
    expect(await said(box, 'migration')).toBeUndefined();
    await box.send('SessionStart.compact');
    expect(await said(box, 'migration')).toContain('expand');
  });

  test('they rank by priority, then by matches, and the rest wait', async () => {
    const ranked = [
      { name: 'one', text: '.', keywords: ['tax'] },
      { name: 'two', text: '.', keywords: ['tax', 'rate'] },
      { name: 'top', text: '.', keywords: ['tax'], priority: 1 },
    ];
    const box = useOps({ knowledge: { packs: ranked, max_items: 2 } });
    expect((await said(box, 'tax rates')).match(/"\w+"/g)).toEqual(['"top"', '"two"']);
    expect(await said(box, 'tax rates')).toContain('"one"');
  });

  test("a folder's are read however they were saved, a broken one is named, and a link is not followed", async () => {
    const box = useOps({ knowledge: {} });
    const pack = (text) => `\uFEFF---\r\nkeywords: [tax]\r\npaths: ["src/**"]\r\n---\r\n\r\n${text}\r\n`;
    box.write('.holdgate/knowledge/money/Tax.MD', pack('Round half even.'));
    box.write('.holdgate/knowledge/README.md', 'Packs go here.');
    box.write('.holdgate/knowledge/typo.md', '---\nkeyword: [x]\n---\nText');
    symlinkSync(box.write('../private.md', pack('Private')), join(box.project, '.holdgate/knowledge/link.md'));
    expect((await box.send('SessionStart.startup')).notice).toMatch(/^[^\n]*typo\.md is skipped: keyword[^\n]*$/);
    expect(await editing(box, 'src/a.ts')).toBe('Knowledge pack "Tax":\nRound half even.');
    box.write('.holdgate/knowledge/money/Tax.MD', pack('Round up.'));
    expect(await said(box, 'tax')).toContain('Round up.');
  });

  test.for(['keywords: vat, 404,', 'Keywords: [404]\npaths:\npriority: 5', 'keywords: 404\npaths: "{a,b}/**"'])(
    'front matter may be typed as %j',
    async (front) => {
      const box = useOps({ knowledge: {} });
      box.write('.holdgate/knowledge/a.md', `---\n${front}\n---\nSee the router.`);
      expect(await said(box, 'why a 404 here?')).toContain('See the router.');
    },
  );

  test('one that nothing could bring up is an error in the policy', () => {
    expect(() => useOps({ knowledge: { packs: [{ name: 'a', text: 'b' }] } })).toThrow('Nothing brings');
    expect(() => useOps({ knowledge: { packs: [{ name: 'a', index: { '../x': 'b' } }] } })).toThrow('not allowed');
  });
});

describe('findings', () => {
  const NOTE = 'Webhook retries double-charge unless charge.ts sends an idempotency key.';
  const ASK = 'why is the webhook retrying?';
  const note = (box, text = NOTE, session = 'old') => postNote(box.device, box.world(), { text, session });
  const clock = async (box, session?) => decayContextOf(await actionContextOf(box, session), undefined);
  const strength = async (box) =>
    box.store
      .get()
      .tables(Findings)
      .find(await clock(box), 1).strength;

  test('a note reaches the next session that needs it, by prompt or by file, and no other', async () => {
    const box = useOps({ knowledge: {} });
    await note(box);
    expect(await said(box, 'please fix the webhook docs')).toBeUndefined();
    expect(await editing(box, 'src/cart.ts')).toBeUndefined();
    expect(await said(box, ASK, { session_id: 'old' })).toBeUndefined();
    expect(await said(box, ASK)).toContain(`> ${NOTE}`);
    expect(await said(box, ASK)).toBeUndefined();
    expect(await editing(box, 'src/charge.ts', { session_id: 's2' })).toContain(NOTE);
    const cwd = join(box.write('../elsewhere/a'), '..');
    const far = await box.prompt(ASK, { session_id: 'far', cwd }, { env: { CLAUDE_PROJECT_DIR: cwd } });
    expect(far.answer).toEqual({});
  });

  test("a subagent's result is one finding, however many events report it", async () => {
    const box = useOps({ knowledge: {} });
    await box.send('SubagentStop.foreground', { last_assistant_message: NOTE });
    await box.after('Agent', {}, { tool_response: { status: 'completed', content: [{ text: NOTE }] } });
    await box.send('SubagentStop.compaction', { last_assistant_message: 'Summary of webhook retries' });
    expect(
      box.store
        .get()
        .tables(Findings)
        .strongest(await clock(box), 9),
    ).toMatchObject([{ source: 'journal', strength: 0.6 }]);
    expect(await said(box, ASK, { session_id: 's2' })).toContain("a subagent's result");
  });

  test('strength halves with neglect until it no longer surfaces, and each session can raise it once', async () => {
    const box = useOps({ knowledge: {} });
    await note(box);
    box.clock.now += 30 * DAY;
    expect(await strength(box)).toBeCloseTo(0.5);
    box.clock.now += 60 * DAY;
    expect(await said(box, ASK)).toBeUndefined();
    const findings = box.store.get().tables(Findings);
    const by = async (session) => findings.confirm(await clock(box, session), 1);
    expect([await by('old'), await by('s2'), await by('s2')]).toEqual([false, true, false]);
    await note(box, NOTE.toUpperCase(), 's3');
    expect(await strength(box)).toBeCloseTo(1.125);
    expect(await said(box, ASK)).toContain(NOTE);
  });

  test('of two that match alike, the confirmed one ranks first', async () => {
    const box = useOps({ knowledge: {} });
    for (const word of ['alpha', 'gamma']) await note(box, `Webhook retries need ${word}`);
    box.store
      .get()
      .tables(Findings)
      .confirm(await clock(box), 1);
    expect(await said(box, ASK)).toMatch(/alpha.*gamma/s);
  });
});
