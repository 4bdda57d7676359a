import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { analyse } from '../../../relay/effects/analyse.ts';
import { effectsIn, project, short, stepsOf, stepsOfAction } from './support.ts';

project.write('../outside/deep/file');
symlinkSync('.env', `${project.root}/alias`);
symlinkSync('../outside/deep', `${project.root}/out`);
symlinkSync('loop', `${project.root}/loop`);
symlinkSync('../outside/new', `${project.root}/dangling`);

describe('symlinks', () => {
  test.each([
    ['cat alias', 'alias', '.env'],
    ['touch out/new/a', 'out/new/a', '~/outside/deep/new/a'],
    ['touch dangling', 'dangling', '~/outside/new'],
    ['cat out/../a', 'a', '~/outside/a'],
    ['cd out; cat ../a', '~/outside/a', '~/outside/a'],
    ['cd out; cd ..; cat a', 'a', 'a'],
    ['rm -r out', 'out', 'out'],
    ['rm -r out/', 'out', '~/outside/deep'],
    ['rm -r out/*', 'out', '~/outside/deep'],
    ['ln -sf a alias', 'alias', 'alias'],
    ['ln -s .env new; cat new', 'new', '.env'],
    ['cat loop', 'loop', 'loop'],
  ])('%j is spelt %s and is really %s', (command, path, real) => {
    const effect = stepsOf(command).at(-1).paths.at(-1);
    expect([short(effect.path), short(effect.real)]).toEqual([path, real]);
  });
});

test('a program is found in any letter case where the disk ignores it', () => {
  expect(effectsIn(stepsOf('RM a', { ...project.world(), caseInsensitive: true }))).toBe('delete a');
  expect(effectsIn(stepsOf('RM a'))).toBe('');
});

describe('other tools', () => {
  test.each([
    [{ kind: 'read', path: '~/a' }, 'read ~/a'],
    [{ kind: 'read', path: '$HOME/*' }, 'read $HOME/*'],
    [{ kind: 'write', path: 'src/../a', content: '' }, 'write a'],
    [{ kind: 'delete', path: 'src' }, 'delete -r src'],
    [{ kind: 'search', path: 'src/a.ts' }, 'read src/a.ts'],
    [{ kind: 'search', path: '.', glob: '**/.env*' }, 'read -r ., read ?/.env?, read .env, read .env.example, read ?'],
    [{ kind: 'fetch', url: 'https://good.example@EVIL.example.:8/#@x' }, 'fetch evil.example'],
    [{ kind: 'fetch', url: 'http://ex%61mple.com' }, 'fetch example.com'],
  ])('%j', (action, expected) => {
    expect(effectsIn(stepsOfAction(action))).toBe(expected);
  });

  test('a write carries its content', () => {
    expect(stepsOfAction({ kind: 'write', path: 'a', content: 'text' })[0].content).toEqual(['text']);
  });

  test('a call with no known effect is one empty step', () => {
    const steps = analyse({ tool: 'mcp__demo__echo', input: {}, actions: [] }, project.world());
    expect(steps).toMatchObject([{ text: 'mcp__demo__echo', run: undefined, paths: [] }]);
  });
});

test.each(['*.ts,.env', '*.ts .env', '{*.ts,.env}'])('a search tool reads each glob in %s', (glob) => {
  expect(effectsIn(stepsOfAction({ kind: 'search', path: '.', glob })).split(', ')).toContain('read .env');
});
