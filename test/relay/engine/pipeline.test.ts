import { describe, expect, test } from 'vitest';
import { compilePolicy } from '../../../relay/cli/policy-file.ts';
import { analyse } from '../../../relay/effects/analyse.ts';
import { joinWithin } from '../../../relay/engine/context-budget.ts';
import { runPipeline } from '../../../relay/engine/pipeline.ts';
import { createWorld } from '../../../relay/host/world.ts';
import { layerOf } from '../../../relay/policy/layers.ts';

const world = createWorld({
  cwd: '/nowhere/project',
  home: '/nowhere',
  holdgateHome: '/nowhere/.h',
  agentHome: '/nowhere/.a',
});
const rule = (action, more) => ({
  id: `${action}-touch`,
  action,
  reason: `${action}!`,
  match: { run: { program: 'touch' } },
  ...more,
});

function layer({ ops = {}, ...fields } = {}, name = 'fleet') {
  const { policy } = compilePolicy(JSON.stringify({ version: 1, mode: 'enforce', ...fields }), 'test');
  return layerOf(name, { ...policy, ops });
}

const base = { agent: 'test', name: 'Event', session: 's', actor: {}, abilities: { ask: true, context: 10_000 } };
const touch = {
  ...base,
  kind: 'tool_call',
  call: { tool: 'Bash', input: {}, actions: [{ kind: 'shell', shell: 'bash', command: 'touch a' }] },
};
const prompt = { ...base, kind: 'prompt', prompt: 'hello' };
const stop = { ...base, kind: 'stop', abilities: { ask: false, context: 0 } };
const fail = () => {
  throw new Error('boom');
};

async function judge(event, layers, { ops = [], state = new Map(), ...more } = {}) {
  const steps = () => analyse(event.call, world);
  const situation = {
    event,
    world,
    layers,
    now: 0,
    unattended: false,
    steps,
    recall: (key) => state.get(key),
    ...more,
  };
  const { outcome, changes } = await runPipeline(situation, ops, 20);
  for (const { key, update } of changes.updates) state.set(key, update(state.get(key)));
  return { ...outcome, action: outcome.verdict?.action, rejects: changes.records.map(({ body }) => body) };
}

describe('rules', () => {
  test('with no policy everything passes', async () => {
    expect(await judge(touch, [])).toEqual({ rejects: [] });
  });

  test('the strictest verdict wins, and every objection is logged', async () => {
    const { action, rejects } = await judge(touch, [
      layer({ rules: [rule('warn'), rule('ask')] }),
      layer({ rules: [rule('deny')] }, 'repo'),
    ]);
    expect(action).toBe('deny');
    expect(rejects.map((reject) => `${reject.layer} ${reject.action}`)).toEqual([
      'fleet warn',
      'fleet ask',
      'repo deny',
    ]);
  });

  test.for([
    [{}, ['fleet']],
    [{ mode: 'observe' }, ['fleet', 'repo']],
  ])("a refusal from above does not wait for a repository's rules (%j)", async ([more, judged]) => {
    const layers = [layer({ rules: [rule('deny', more)] }), layer({ rules: [rule('deny')] }, 'repo')];
    expect((await judge(touch, layers)).rejects.map((reject) => reject.layer)).toEqual(judged);
  });

  test('a warning blocks nothing and reaches the model', async () => {
    expect(await judge(touch, [layer({ rules: [rule('warn')] })])).toMatchObject({
      action: undefined,
      context: expect.stringContaining('warn!'),
    });
  });

  test.for([
    ['the policy', { mode: 'observe', rules: [rule('deny')] }],
    ['the rule', { rules: [rule('deny', { mode: 'observe' })] }],
  ])('observe mode on %s logs and says nothing', async ([, policy]) => {
    expect(await judge(touch, [layer(policy)])).toEqual({
      rejects: [expect.objectContaining({ rule: 'deny-touch', suppressed: true })],
    });
  });

  test('a lower layer cannot loosen a higher one', async () => {
    const loose = layer({ mode: 'observe', on_error: 'allow', executor: 'observe' }, 'user');
    expect((await judge(touch, [layer({ rules: [rule('deny')] }), loose], { unattended: true })).action).toBe('deny');
  });

  test('ask becomes deny when nobody can be asked', async () => {
    const layers = [layer({ rules: [rule('ask')] })];
    expect((await judge(touch, layers)).action).toBe('ask');
    expect((await judge(touch, layers, { unattended: true })).action).toBe('deny');
    expect((await judge({ ...touch, abilities: stop.abilities }, layers)).action).toBe('deny');
  });

  test('`executor: observe` suppresses rules only in unattended runs', async () => {
    const layers = [layer({ executor: 'observe', rules: [rule('deny')] })];
    expect((await judge(touch, layers)).action).toBe('deny');
    expect(await judge(touch, layers, { unattended: true })).toMatchObject({
      action: undefined,
      rejects: [{ suppressed: true }],
    });
  });

  test("a prompt's text is never logged", async () => {
    const { action, rejects } = await judge({ ...prompt, prompt: 'my private plan' }, [
      layer({ rules: [rule('deny', { match: { prompt: 'priv.te' } })] }),
    ]);
    expect(action).toBe('deny');
    expect(JSON.stringify(rejects)).not.toContain('private');
  });
});

describe('failure', () => {
  test.for([
    [{ rules: [rule('deny')] }, 'deny'],
    [{ on_error: 'allow', rules: [rule('deny')] }, undefined],
    [{ on_error: 'allow', rules: [rule('deny', { on_error: 'deny' })] }, 'deny'],
    [{ rules: [rule('deny', { on_error: 'allow' })] }, undefined],
    [{ mode: 'observe', rules: [rule('deny')] }, undefined],
  ])('of the analysis or the event is left to on_error: %j', async ([policy, action]) => {
    const expected = { action, rejects: [{ failure: true, suppressed: action ? undefined : true }] };
    expect(await judge(touch, [layer(policy)], { steps: fail })).toMatchObject(expected);
    expect(await judge({ ...base, kind: 'unreadable', problem: 'x', gated: true }, [layer(policy)])).toMatchObject(
      expected,
    );
  });

  test('never holds a Stop or blocks a prompt', async () => {
    const layers = [{ name: 'user', problem: 'damaged', onError: 'deny' }, layer({ ops: { guard: {} } })];
    const ops = [{ name: 'guard', failsClosed: true, gate: fail }];
    for (const event of [stop, prompt, { ...base, kind: 'unreadable', problem: 'x', gated: false }]) {
      expect((await judge(event, layers, { ops })).action).toBeUndefined();
    }
  });

  test.for([
    ['throws', fail],
    ['hangs', () => new Promise(() => {})],
  ])('of an op that %s', async ([, gate]) => {
    const layers = [layer({ ops: { guard: {} } })];
    expect((await judge(touch, layers, { ops: [{ name: 'guard', failsClosed: true, gate }] })).action).toBe('deny');

    const options = { ops: [{ name: 'guard', gate }], state: new Map() };
    const results = [];
    for (let count = 0; count < 4; count++) results.push(await judge(touch, layers, options));
    expect(results.map(({ action }) => action)).toEqual(Array(4).fill(undefined));
    expect(results.map(({ notice }) => /skipped|off/.exec(notice)?.[0])).toEqual([
      'skipped',
      'skipped',
      'off',
      undefined,
    ]);
  });

  test('of an op leaves none of its changes', async () => {
    const record = (context) => fail(context.record({ kind: 'note', text: 'half done' }));
    expect((await judge(stop, [layer({ ops: { a: {} } })], { ops: [{ name: 'a', record }] })).rejects).toEqual([]);
  });
});

describe('ops', () => {
  const holder = {
    name: 'holder',
    gate: ({ settings }) => ({ action: 'hold', reason: settings.says ?? 'wait', evidence: '' }),
  };

  test('run phase by phase', async () => {
    const order = [];
    const phases = (name) =>
      Object.fromEntries(
        ['record', 'inject', 'respond', 'gate'].map((phase) => [phase, () => void order.push(`${phase} ${name}`)]),
      );
    await judge(prompt, [layer({ ops: { a: {}, b: {} } })], {
      ops: ['a', 'b', 'unnamed'].map((name) => ({ name, ...phases(name) })),
    });
    expect(order.join()).toBe('gate a,gate b,respond a,respond b,inject a,inject b,record a,record b');
  });

  test('a responder answers in place of the model, which then needs no context', async () => {
    const ops = [{ name: 'a', respond: () => 'card', inject: fail }];
    expect(await judge(prompt, [layer({ ops: { a: {} } })], { ops })).toEqual({ answer: 'card', rejects: [] });
  });

  test.for([
    ['in observe mode', { mode: 'observe', ops: { holder: {} } }, false],
    ['when softened', { ops: { holder: { mode: 'observe' } } }, false],
    ['in unattended runs', { ops: { holder: {} } }, true],
  ])('never block %s', async ([, policy, unattended]) => {
    expect(await judge(stop, [layer(policy)], { ops: [holder], unattended })).toMatchObject({
      action: undefined,
      rejects: [{ op: 'holder', suppressed: true }],
    });
  });

  test('take the settings of the highest layer that enforces them', async () => {
    const layers = [
      layer({ mode: 'observe', ops: { holder: { says: 'first' } } }),
      layer({ ops: { holder: { says: 'second' } } }, 'user'),
      layer({ ops: { holder: { enabled: false } } }, 'repo'),
    ];
    expect((await judge(stop, layers, { ops: [holder] })).verdict).toEqual({
      action: 'hold',
      reason: expect.stringContaining('second'),
    });
  });

  test('are off outside the scope', async () => {
    const layers = [layer({ scope: { repos: ['github.com/example/*'] }, ops: { holder: {} } })];
    expect(await judge(stop, layers, { ops: [holder] })).toEqual({ rejects: [] });
  });
});

test('injected text stays within the budget, and a long text does not crowd out a short one', () => {
  const joined = joinWithin(['a'.repeat(20_000), 'short', 'b'.repeat(20_000)], 10_000);
  expect(joined).toHaveLength(10_000);
  expect(joined).toMatch(/^a{4000,}…\n\nshort\n\nb{4000,}…$/);
});
